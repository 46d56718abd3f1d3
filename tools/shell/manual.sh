# shellcheck shell=bash
# The manual's stage of tools/test. Source kernelgen.sh first.
# shellcheck disable=SC2154  # the other scripts here set root, python and venv

test_manual() {
  local prefix=$root/build/manual
  use_command_and_wheel "$prefix"
  LAMINA_PREFIX=$prefix PATH=$venv/bin:$PATH "$python" -m pytest --quiet tests/manual
}
