#!/usr/bin/env bash
# Installing what is missing, against stand-ins for the package tools that only keep a log.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"

mkdir bin
# stand_in NAME BODY
stand_in() {
  printf '#!%s\n%s\n' "$BASH" "$2" >"bin/$1"
  chmod +x "bin/$1"
}
ln -s "$(command -v env)" bin/env
stand_in id 'echo 0'
stand_in dpkg-query 'echo "<installed here><installed second><config-files removed>"; exit 1'
# shellcheck disable=SC2016  # the stand-ins expand these
{
  stand_in apt-cache '[[ $2 == new-name ]] && echo "Candidate: (none)" || echo "Candidate: 1.0"'
  stand_in apt-get 'echo "${*:4}" >>log; read -r _; echo noise'
  script='set -euo pipefail; source "$0"; need_packages "$@"; name_packages; read -r x; echo "$x"'
}

need() {
  : >log
  PATH=$scratch/bin "$BASH" -c "$script" "$root/tools/shell/packages.sh" "$@" <<<input
}

prints input need here 'first|second'
prints '' cat log

# Standard input and output stay the command's.
mentions input need here removed 'new-name|old-name'
prints input echo "$out"
prints $'update\ninstall -y --no-install-recommends removed old-name' cat log
fails 1 'no package new-name' need new-name

stand_in id 'echo 1000'
fails 1 'as root, run: apt-get update; apt-get install removed' need here removed
stand_in sudo 'echo sudo >>log; exec "$@"'
succeeds need removed
prints $'sudo\nupdate\nsudo\ninstall -y --no-install-recommends removed' cat log

rm bin/apt-get
need_quietly() { need "$@" >/dev/null; }
fails 0 'Debian packages: here first' need_quietly here 'first|second'

finish
