# shellcheck shell=bash
# For tests written in shell. Each takes the build folder as its argument, works in a temporary
# folder outside the checkout, and ends with `finish`.
set -uo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
build=$(readlink -f "${1:?give the build folder}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
export root
unset LD_LIBRARY_PATH LAMINA_NUM_THREADS LAMINA_SIMD LAMINA_CACHE_BYTES
: "${CC:=cc}" "${CXX:=c++}"

passed=0 failed=0 skipped=0

# verdict STATUS DETAILS: counts one check, and reports the line of the test that made it.
verdict() {
  if (($1 == 0)); then
    passed=$((passed + 1))
  else
    failed=$((failed + 1))
    printf '%s:%s: FAILED: %s\n\n' "${BASH_SOURCE[-1]}" "${BASH_LINENO[-2]}" "$2"
  fi
}

# capture COMMAND...: sets status, out, err, and what to say if they are wrong.
capture() {
  status=0
  out=$("$@" 2>"$scratch/.stderr") || status=$?
  err=$(<"$scratch/.stderr")
  details="$* (status $status)"$'\n'"--- output"$'\n'"$out"$'\n'"--- errors"$'\n'"$err"
}

# succeeds COMMAND...
succeeds() {
  capture "$@"
  verdict "$status" "$details"
}

# prints TEXT COMMAND...: it succeeds, prints exactly this, and nothing on standard error.
prints() {
  local ok=1
  capture "${@:2}"
  if [[ $status == 0 && $out == "$1" && -z $err ]]; then ok=0; fi
  verdict "$ok" "$details"$'\n'"--- expected"$'\n'"$1"
}

# mentions TEXT COMMAND...: it succeeds, and its output holds this.
mentions() {
  local ok=1
  capture "${@:2}"
  if [[ $status == 0 && $out == *"$1"* ]]; then ok=0; fi
  verdict "$ok" "$details"$'\n'"--- expected in the output"$'\n'"$1"
}

# fails STATUS TEXT COMMAND...: it exits so, with no output and this among its errors.
fails() {
  local ok=1
  capture "${@:3}"
  if [[ $status == "$1" && -z $out && $err == *"$2"* ]]; then ok=0; fi
  verdict "$ok" "$details"$'\n'"--- expected status $1, and among the errors"$'\n'"$2"
}

skip() {
  skipped=$((skipped + 1))
  echo "skipped: $1"
}

# Installs Lamina and moves it to $prefix, where pkg-config then finds it.
install_lamina() {
  succeeds cmake --install "$build" --prefix "$scratch/first"
  prefix=$scratch/prefix
  mv "$scratch/first" "$prefix" || exit
  libdir=$(dirname "$(find "$prefix" -name liblamina-types.so.1)")
  export PKG_CONFIG_PATH=$libdir/pkgconfig
}

finish() {
  echo "$passed passed, $failed failed, $skipped skipped"
  ((failed == 0 && passed > 0))
}
