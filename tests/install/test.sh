#!/usr/bin/env bash
# An install that has been moved, used from outside the checkout as its users would.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"

install_lamina
prints '' find "$prefix" -type f \( -name '*.pc' -o -name '*.cmake' \) \
  -exec grep -lF -e "$root" -e "$scratch" {} \;
prints '' sed -n "\|$build|p" <(readelf -d "$libdir"/*.so.1 "$prefix/bin/lamina")
prints 6 "$prefix/bin/lamina" eval --json 'sum([1, 2, 3])'
prints '[[6.0]]' "$prefix/bin/lamina" eval --json 'cholesky([[4]] @ [[9]])'

version=$("$prefix/bin/lamina" --version)
for package in lamina lamina-types lamina-container lamina-kernels; do
  prints "${version#lamina }" pkg-config --modversion "$package"
done

# link PROGRAM PACKAGE: builds one of the manual's examples as the manual says to.
link() {
  cp "$root/docs/examples/$1.c" prog.c
  # shellcheck disable=SC2046  # the flags are several words
  succeeds "$CC" prog.c $(pkg-config --cflags --libs "$2") -o "$1"
}
link first_array lamina
mentions '[[2.0, 4.0, 6.0, 8.0], [null, 20.0, null, 20.0]]' ./first_array

cp -r "$root/tests/install/consumer" .
succeeds cmake -S consumer -B consumer/build -G Ninja -DCMAKE_PREFIX_PATH="$prefix"
succeeds cmake --build consumer/build
prints '[3.0, 0.0, 24.0]' consumer/build/consumer
prints "${version#lamina }" consumer/build/version

# The lowest layer needs nothing of the others, not even their presence.
rm "$libdir"/liblamina-{container,kernels}.so* "$libdir"/pkgconfig/lamina{,-container,-kernels}.pc
link types lamina-types
mentions '160 bytes' ./types

finish
