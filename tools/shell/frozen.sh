# shellcheck shell=bash
# The stage of tools/test that compares every public interface with its list in tests/frozen/lists.
# It uses the wheel and the gem that earlier stages built, and builds them only if they are absent.
# shellcheck disable=SC2154  # the other scripts here set root, python and ruby_folder

# compare_list NAME [OPTION...] -- LISTER...
compare_list() {
  local name=$1 switches=() listing
  while shift && [[ $1 != -- ]]; do switches+=("$1"); done
  listing=$("${@:2}") || return
  "$python" tests/frozen/compare.py "${switches[@]}" "tests/frozen/lists/$name.tsv" <<<"$listing"
}

# test_frozen [--record]
test_frozen() {
  need_packages racket
  python_environment
  [[ -d $root/build/python/site ]] || use_wheel
  [[ -d $ruby_folder/gems ]] || use_gem
  local unit=$root/build/unit listers=tests/frozen/listers status=0 name
  test_build unit -DCMAKE_BUILD_TYPE=Release
  build "$unit" lamina

  export PYTHONPATH=$root/build/python/site GEM_HOME=$ruby_folder/gems
  export PLTCOLLECTS=$root/bindings/racket: LAMINA_LIBRARY_DIR=$unit/lib
  # A function's place in lam_api is fixed as soon as it is there, so this list may not lag.
  compare_list c --complete "$@" -- "$python" "$listers/c.py" "$unit/lib" || status=1
  for name in cpp functions python; do
    compare_list "$name" "$@" -- "$python" "$listers/$name.py" || status=1
  done
  compare_list commands "$@" -- "$python" "$listers/commands.py" "$unit/bin/lamina" || status=1
  compare_list ruby "$@" -- ruby "$listers/ruby.rb" || status=1
  raco make bindings/racket/lamina/{main,compat,operators,unsafe}.rkt
  compare_list racket "$@" -- racket "$listers/racket.rkt" || status=1
  return "$status"
}

# Records the additions, from bindings that are built anew.
record_frozen() {
  use_wheel
  use_gem
  find bindings/racket/lamina -name compiled -prune -exec rm -r {} +
  test_frozen --record
}
