# shellcheck shell=bash
# The Python environment and the wheel, for the scripts in tools/. Source build.sh first.
# shellcheck disable=SC2154  # build.sh sets root and jobs

venv=$root/build/venv
python=$venv/bin/python

# make_environment FOLDER REQUIREMENTS: with the Python that $PYTHON names, unless it is up to date.
make_environment() {
  local venv=$1 requirements=$2 base=${PYTHON:-python3} wanted
  local python=$venv/bin/python
  # A link leads to an environment that is kept elsewhere, and making it anew would empty that.
  [[ -L $venv ]] && return
  "$base" -c 'import ensurepip, os, sysconfig
os.stat(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null ||
    need_packages python3-dev python3-venv
  # An environment does not survive a move of the checkout.
  wanted=$(echo "$root" && "$base" -VV && cat "$requirements")
  [[ -f $venv/made-from && $(<"$venv/made-from") == "$wanted" ]] && return
  say "installing Python packages into $venv"
  "$base" -m venv --clear "$venv" >&2 || die "could not make $venv"
  "$python" -m pip install --quiet --disable-pip-version-check -r "$requirements" </dev/null >&2 ||
    die "could not install $requirements"
  echo "$wanted" >"$venv/made-from"
}

python_environment() { make_environment "$venv" "$root/bindings/python/requirements-dev.txt"; }

# build_wheel FOLDER [NAME=VALUE...]: puts a repaired wheel there, built with these CMake variables.
build_wheel() {
  local folder=$1 plain=$root/build/wheel/plain settings=() definition
  local repaired=$root/build/wheel/repaired
  shift
  need_packages "${core_packages[@]}"
  python_environment
  if command -v ccache >/dev/null; then set -- CMAKE_CXX_COMPILER_LAUNCHER=ccache "$@"; fi
  for definition; do settings+=("--config-settings=cmake.define.$definition"); done
  if [[ -f $root/build/wheel/CMakeCache.txt ]] && ! belongs_here "$root/build/wheel"; then
    rm -rf "$root/build/wheel"
  fi
  rm -rf "$plain" "$repaired"
  # ccache knows a compiler by its name, and Python would call it g++ where CMake says c++.
  CXX=${CXX:-c++} CMAKE_BUILD_PARALLEL_LEVEL=$jobs \
    "$python" -m pip wheel --quiet --disable-pip-version-check \
    --no-build-isolation --no-deps --wheel-dir "$plain" \
    --config-settings=build-dir="$root/build/wheel" \
    "${settings[@]}" "$root" </dev/null >&2 || die "could not build the wheel"
  PATH=$venv/bin:$PATH "$python" -m auditwheel repair --wheel-dir "$repaired" "$plain"/*.whl >&2 ||
    die "could not repair the wheel"
  "$python" "$root/bindings/python/tools/add_notices.py" "$repaired"/*.whl "$folder" ||
    die "could not add the licence notices to the wheel"
}
