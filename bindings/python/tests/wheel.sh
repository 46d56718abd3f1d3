#!/usr/bin/env bash
# The repaired wheel in the folder given, as a user gets it: in a fresh environment without NumPy.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../../../tests/support/check.sh"

unset PYTHONPATH
succeeds "${PYTHON:-python3}" -m venv fresh
succeeds fresh/bin/python -m pip install --no-index --disable-pip-version-check "$build"/*.whl
fails 1 "No module named 'numpy'" fresh/bin/python -c 'import numpy'
sed -n "/^>>> /,/^\`/ { s/^\`.*//; p }" "$root/README.md" >readme.txt
mentions 'Test passed' fresh/bin/python -m doctest -v readme.txt
[[ $out == *'import lamina'* ]]
verdict $? 'the README has no example'

# Whatever the process loads comes from the wheel, or belongs to the C and C++ runtimes or
# to the driver.
prints '' fresh/bin/python -c '
import re, sys
def loaded():
    return set(re.findall(r"/\S+\.so[.\d]*$", open("/proc/self/maps").read(), re.M))
before = loaded()
import lamina
lamina.exp(lamina.read_json(b"[1.5]"))
lamina.svd(lamina.eye(2))
lamina.devices()
runtime = r"/lib(cuda|nvidia-[\w-]+|c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so|/lib-dynload/"
for path in loaded() - before:
    if not path.startswith(sys.prefix) and not re.search(runtime, path):
        print(path)'

# Without the CUDA back end the rest works, and asking for a GPU says what is missing.
find fresh -name liblamina-cuda.so -delete
fails 1 'DeviceError: cannot use cuda: there is no' fresh/bin/python -c '
import lamina
assert lamina.devices() == ["cpu"] and lamina.arange(3).sum().value == 3
lamina.arange(3, device="cuda")'

# Each library that is bundled or compiled in has its notice, with the licences that it refers to.
if command -v dpkg-query >/dev/null; then
  prints '' fresh/bin/python -c '
import importlib.metadata, re
files = importlib.metadata.files("lamina")
notices = {"/".join(f.parts[2:]): f.read_text() for f in files if f.parts[1] == "licenses"}
bundled = [re.match("lib([a-z]+)", f.name)[1] for f in files if f.parts[0] == "lamina.libs"]
assert bundled
sources = {"gfortran": "gcc", "quadmath": "gcc", "openblasp": "openblas", "hwy": "highway"}
for library in [*bundled, "hwy", "lapack", "nanobind", "robin-map", "xxhash"]:
    source = sources.get(library, library)
    if not any(name.startswith(source) and "Copyright" in notices[name] for name in notices):
        print("no notice for", library)
for name in set(re.findall(r"common-licenses/[\w.+-]*\w", " ".join(notices.values()))):
    if name not in notices:
        print("no text of", name)'
else
  skip "licence notices come from Debian's packages"
fi

# A build from source says what to install. Here it may look for headers only in an empty folder.
mkdir nothing
fails 1 'sudo apt-get install libfmt-dev libhwy-dev' bash -c 'cmake "$@" >/dev/null' - \
  -S "$root" -B bare -G Ninja -DCMAKE_FIND_ROOT_PATH="$scratch/nothing" \
  -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY

finish
