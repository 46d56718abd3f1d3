# shellcheck shell=bash
# The kernel generator's stage of tools/test. It uses the wheel and the gem that earlier stages
# built, and builds them only if they are absent.
# shellcheck disable=SC2154  # the other scripts here set root, python, venv and ruby_folder

# use_command_and_wheel PREFIX: installs the libraries and commands there, and lets Python find the
# wheel.
use_command_and_wheel() {
  need_packages 'pkg-config|pkgconf'
  python_environment
  [[ -d $root/build/python/site ]] || use_wheel
  export PYTHONPATH=$root/build/python/site
  test_build unit -DCMAKE_BUILD_TYPE=Release
  build "$root/build/unit" lamina
  rm -rf "$1"
  cmake --install "$root/build/unit" --prefix "$1" >/dev/null
}

test_kernelgen() {
  need_packages racket
  local prefix=$root/build/kernelgen status=0
  use_command_and_wheel "$prefix"
  [[ -d $ruby_folder/gems ]] || use_gem

  export GEM_HOME=$ruby_folder/gems
  export PLTCOLLECTS=$root/bindings/racket:
  "$python" -m pytest --quiet tools/kernelgen/tests || status=1
  LAMINA_LIBRARY_DIR=$prefix/lib raco make bindings/racket/lamina/main.rkt
  LAMINA_LIBRARY_DIR=$prefix/lib PATH=$venv/bin:$PATH \
    tools/kernelgen/tests/languages.sh "$prefix" || status=1
  return "$status"
}
