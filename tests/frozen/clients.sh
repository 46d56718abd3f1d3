#!/usr/bin/env bash
# Programs of the first release, on today's installed libraries.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"

install_lamina
frozen=$root/tests/frozen
strict=(-std=c11 -pedantic-errors -Wall -Wextra -Werror)
libraries=(-L"$libdir" "-Wl,-rpath,$libdir" -llamina-{kernels,container,types})

# Built then, on the headers as they were.
succeeds "$CC" "${strict[@]}" -I"$frozen/0.1" -shared -fPIC -Wl,-z,defs \
  "$root/docs/examples/example_plugin.c" -lm -o plugin.so
succeeds "$CC" "${strict[@]}" -I"$frozen/0.1" "$frozen/client.c" "${libraries[@]}" -o old
prints 'all is as it was' valgrind --quiet --error-exitcode=1 --leak-check=full ./old plugin.so

# Built again today, when a struct may have members that it does not name.
succeeds "$CC" "${strict[@]}" -Wno-missing-field-initializers -I"$prefix/include" \
  "$frozen/client.c" "${libraries[@]}" -o new
prints 'all is as it was' ./new plugin.so

succeeds python3 "$frozen/plain_ffi.py" "$libdir"

finish
