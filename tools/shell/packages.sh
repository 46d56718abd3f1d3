# shellcheck shell=bash
# The system packages that Lamina needs, and their installation on Debian and Ubuntu.
# `a|b` means either; releases differ in their names, and the first that exists is installed.

# shellcheck disable=SC2034  # the scripts that source this file read the lists
{
  core_packages=(g++ cmake ninja-build 'pkg-config|pkgconf' libcli11-dev libfmt-dev libhwy-dev
    liblapacke-dev libopenblas-dev libsimdjson-dev libsleef-dev libxxhash-dev)
  test_packages=(ccache 'libcatch2-dev|catch2' nlohmann-json3-dev python3 valgrind)
  # The tree is formatted and linted with version 19. Its neighbours may disagree in small ways.
  clang_format='clang-format-19|clang-format-20|clang-format-18'
  clang_tidy='clang-tidy-19|clang-tidy-20|clang-tidy-18'
  clang='clang-19|clang-20|clang-18'
  clang_runtimes='libclang-rt-19-dev|libclang-rt-20-dev|libclang-rt-18-dev'
  llvm='llvm-19|llvm-20|llvm-18'
}

say() { printf 'lamina: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 1
}

has_apt() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }

# missing_packages WANTED...: prints those of which no alternative is installed.
missing_packages() {
  local installed wanted name names
  IFS='| ' read -ra names <<<"$*"
  installed=$(dpkg-query --show --showformat '<${db:Status-Status} ${Package}>' "${names[@]}" \
    2>/dev/null) || true
  for wanted; do
    IFS='|' read -ra names <<<"$wanted"
    for name in "${names[@]}"; do
      [[ $installed == *"<installed $name>"* ]] && continue 2
    done
    printf '%s\n' "$wanted"
  done
}

# available_package 'A|B': prints the first that apt can install.
available_package() {
  local name names
  IFS='|' read -ra names <<<"$1"
  for name in "${names[@]}"; do
    if [[ $(LC_ALL=C apt-cache policy "$name" 2>/dev/null) == *'Candidate: '[0-9]* ]]; then
      printf '%s\n' "$name"
      return
    fi
  done
  return 1
}

# need_packages WANTED...: installs what is missing. Without apt it only remembers the names, for
# name_packages to give if the build then fails.
needed_packages=()
need_packages() {
  needed_packages+=("${@%%|*}")
  has_apt || return 0
  local missing wanted name chosen=() as_root=()
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0

  if (($(id -u) != 0)); then
    command -v sudo >/dev/null ||
      die "packages are missing; as root, run: apt-get update; apt-get install ${missing[*]%%|*}"
    as_root=(sudo)
  fi
  say "installing missing packages with ${as_root[*]:+sudo }apt-get: ${missing[*]%%|*}"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
  # One broken source fails the update, though the others may have all that is needed.
  "${apt[@]}" update </dev/null >&2 || say "apt-get update failed; trying with the lists at hand"
  for wanted in "${missing[@]}"; do
    name=$(available_package "$wanted") ||
      die "this release has no package ${wanted//|/ or }; Debian 12 and Ubuntu 24.04 or later do"
    chosen+=("$name")
  done
  "${apt[@]}" install -y --no-install-recommends "${chosen[@]}" </dev/null >&2 ||
    die "could not install: ${chosen[*]}"
}

name_packages() {
  has_apt || say "install your system's equivalents of these Debian packages: ${needed_packages[*]}"
}

# find_program 'A|B' FALLBACK: prints the first of them that is on the path.
find_program() {
  local name names
  IFS='|' read -ra names <<<"$1|$2"
  for name in "${names[@]}"; do command -v "$name" && return; done
  name_packages
  die "cannot find ${names[0]}"
}
