# shellcheck shell=bash
# Configuring and building, for tools/run and tools/test. All output goes to standard error, and
# standard input is left unread.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
# Python sets a locale where there is none, and a wheel would then find nothing in ccache.
export CCACHE_SLOPPINESS=${CCACHE_SLOPPINESS:+$CCACHE_SLOPPINESS,}locale
# shellcheck source=tools/shell/packages.sh
source "$root/tools/shell/packages.sh"

# configure FOLDER CMAKE-ARGUMENT...
configure() {
  local folder=$1 launcher=()
  shift
  # A build folder does not survive a move of the checkout.
  if [[ -f $folder/CMakeCache.txt ]] && ! belongs_here "$folder"; then
    rm -rf "$folder/CMakeCache.txt" "$folder/CMakeFiles"
  fi
  if command -v ccache >/dev/null; then launcher=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  if ! cmake -S "$root" -B "$folder" -G Ninja --log-level=WARNING "${launcher[@]}" "$@" \
    </dev/null >&2; then
    rm -f "$folder/build.ninja"
    name_packages
    die "could not configure $folder"
  fi
}

# belongs_here FOLDER: whether it was configured for this checkout.
belongs_here() {
  local source
  source=$(sed -n 's/^CMAKE_HOME_DIRECTORY:INTERNAL=//p' "$1/CMakeCache.txt")
  [[ $source -ef $root ]]
}

is_configured() { [[ -f $1/build.ninja && -f $1/CMakeCache.txt ]] && belongs_here "$1"; }

# build FOLDER [TARGET...]: silent when there is nothing to do.
build() {
  local folder=$1
  shift
  ninja -C "$folder" -j "$jobs" "$@" </dev/null 2>&1 |
    sed -u '/^ninja: Entering directory/d; /^ninja: no work to do/d; /Re-checking globbed/d' >&2 ||
    die "the build in $folder failed"
}

# install_libraries PREFIX: those of the unit stage, with their headers. Only for tools/test.
install_libraries() {
  test_build unit -DCMAKE_BUILD_TYPE=Release
  build "$root/build/unit" lamina-kernels
  rm -rf "$1"
  local component
  for component in runtime development; do
    cmake --install "$root/build/unit" --prefix "$1" --component "$component" >/dev/null
  done
}
