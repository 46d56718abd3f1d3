#!/usr/bin/env bash
# The installed headers and libraries: each header stands alone, the exports are the declared
# functions, and each layer knows only those below it.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"

install_lamina
strict=(-pedantic-errors -Wall -Wextra -Werror -fsyntax-only)

# The functions that the headers in a folder declare.
declared() {
  for header in "$1"/lamina/*.h; do printf '#include "%s"\n' "$header"; done |
    "$CC" -E -P -I"$prefix/include" - | tr '\n;' ' \n' |
    sed -n 's/.*visibility("default")))[^(]*[ *]\([A-Za-z0-9_]\+\) *(.*/\1/p' | sort -u
}

exported() {
  nm -D --defined-only --without-symbol-versions "$1" | awk '$2 != "A" { print $3 }' | sort
}

needed() { readelf -d "$1" | sed -n 's/.*(NEEDED).*\[liblamina-\([a-z]*\)\.so\.1\]/\1/p' | sort; }

layers=() includes=()
touch below.txt
for layer in types container kernels; do
  library=$libdir/liblamina-$layer.so.1
  # Only this layer's headers and those below are on the path.
  includes+=("-I$root/lib$layer/include")
  for header in "$root/lib$layer"/include/lamina/*.h; do
    name=lamina/${header##*/}
    succeeds cmp "$header" "$prefix/include/$name"
    printf '#include <%s>\n#include <%s>\nextern int more;\n' "$name" "$name" >"${header##*/}.c"
    succeeds "$CC" -std=c99 -Wstrict-prototypes "${strict[@]}" "${includes[@]}" "${header##*/}.c"
    succeeds "$CXX" -std=c++11 "${strict[@]}" "${includes[@]}" -x c++ "${header##*/}.c"
  done

  declared "$root/lib$layer/include" >all.txt
  exported "$library" >exported.txt
  succeeds test -s exported.txt
  # What is named lam_private_* is for the libraries above, and in no public header.
  prints '' diff <(comm -23 all.txt below.txt) <(grep -v ^lam_private_ exported.txt)
  prints '' sed '/^lam_/d' exported.txt
  mv all.txt below.txt

  prints "$(printf '%s\n' "${layers[@]}" | sort)" needed "$library"
  mentions "soname: [liblamina-$layer.so.1]" readelf -d "$library"
  # With the layers above out of reach, every symbol still resolves.
  mkdir -p alone && cp "$library" alone/
  prints '' sed -n '/not found\|undefined symbol/p' <(ldd -r "alone/${library##*/}" 2>&1)
  layers+=("$layer")
done

prints '' python3 "$root/tests/abi/comments.py" "$prefix"/include/lamina/*.h

# Plug-ins are given every function.
printf '#include <lamina/plugin_functions.h>\n#define NAME(name) name\nLAM_API_FUNCTIONS(NAME)\n' |
  "$CC" -E -P -I"$prefix/include" - | grep -o 'lam_[a-z0-9_]*' >listed.txt
prints '' diff below.txt <(sort listed.txt)

printf '#include <lamina/lamina.hpp>\n' | "$CXX" -std=c++20 -M -I"$prefix/include" -x c++ - >whole.txt
for header in "$prefix"/include/lamina/*.hpp; do
  succeeds grep -qF "$header" whole.txt
  printf '#include <lamina/%s>\n' "${header##*/}" >header.cpp
  succeeds "$CXX" -std=c++20 "${strict[@]}" -I"$prefix/include" header.cpp
done

finish
