# shellcheck shell=bash
# The Racket package's stage of tools/test. Source build.sh first.
# shellcheck disable=SC2154  # build.sh sets root

racket_folder=$root/build/racket

# quietly COMMAND...: shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) && return
  printf '%s\n' "$output" >&2
  return 1
}

# Installs a copy into $PLTADDONDIR, which runs the examples of the Scribble manual too. Only
# pkg-config knows where the libraries are, and only during the install.
install_racket_package() {
  local source=$PLTADDONDIR/source
  mkdir "$source"
  tar -C bindings/racket --exclude compiled --exclude doc -c lamina | tar -C "$source" -x
  PKG_CONFIG_PATH=$racket_prefix/lib/pkgconfig quietly raco pkg install --batch --deps fail \
    --scope user --jobs 1 --copy "$source/lamina"
  rm -r "$source"
}

check_missing_libraries() {
  local output
  if output=$(LAMINA_LIBRARY_DIR=$PLTADDONDIR racket -l lamina 2>&1) ||
    [[ $output != *'cmake --install'* ]]; then
    die "without its libraries, the Racket package must say how to get them; it said: $output"
  fi
}

# It reads the installed copy of the package, which is compiled.
lint_racket() {
  export LAMINA_LIBRARY_DIR=$racket_prefix/lib
  quietly raco setup --no-docs --check-pkg-deps --pkgs lamina &&
    raco make bindings/racket/bench/main.rkt &&
    racket bindings/racket/tests/lint.rkt "$PLTADDONDIR"/*/pkgs/lamina bindings/racket/{bench,tests}
}

run_racket_tests() {
  local suite=(raco test --quiet --direct bindings/racket/tests/*-test.rkt) status=0
  export LAMINA_EXAMPLE_PLUGIN=$racket_folder/example_plugin.so
  cc -shared -fPIC -I"$racket_prefix/include" docs/examples/example_plugin.c -lm \
    -o "$LAMINA_EXAMPLE_PLUGIN" || return
  CUDA_VISIBLE_DEVICES='' "${suite[@]}" </dev/null || status=1
  if [[ -e $racket_prefix/lib/liblamina-cuda.so ]]; then
    LAMINA_TEST_GPU=1 EMULATOR_MEMORY_MB=256 \
      LAMINA_CUDA_CACHE=${LAMINA_CUDA_CACHE-$root/build/cuda-cache} \
      tests/emulator/run "${suite[@]}" </dev/null || status=1
  else
    say "skipping Racket's tests on the emulated GPU: Lamina was built without the CUDA toolkit"
  fi
  return "$status"
}

test_racket() {
  need_packages racket 'pkg-config|pkgconf'
  rm -rf "$racket_folder"
  mkdir -p "$racket_folder"
  racket_prefix=${LAMINA_PREFIX:-$racket_folder/prefix}
  [[ -n ${LAMINA_PREFIX:-} ]] || install_libraries "$racket_prefix"
  unset LAMINA_LIBRARY_DIR
  PLTADDONDIR=$(mktemp -d)
  export PLTADDONDIR
  trap 'rm -rf "$PLTADDONDIR"' EXIT
  install_racket_package
  check_missing_libraries
  raco make bindings/racket/tests/*.rkt
  local status=0 linter
  lint_racket &
  linter=$!
  run_racket_tests || status=1
  wait "$linter" || status=1
  return "$status"
}
