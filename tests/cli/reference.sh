#!/usr/bin/env bash
# The function reference is what the registry gives, and names every function.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"

"$build/bin/lamina" functions --markdown >reference.md
capture diff "$root/docs/reference.md" reference.md
verdict "$status" "docs/reference.md is stale. To regenerate it, run
  tools/run functions --markdown > docs/reference.md
$out"

for name in $("$build/bin/lamina" functions | awk '/^  / { print $1 }'); do
  succeeds grep -q -E "\`${name}[(\`]" reference.md
done
fails 2 excludes "$build/bin/lamina" functions --markdown sum

finish
