"""Copies a repaired wheel to a folder, adding the licence notices of the others' code in it.

The notices come from the packages that the wheel was built with. Usage: WHEEL FOLDER
"""

import base64
import hashlib
import importlib.metadata
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

DEPENDENCIES = Path(__file__).resolve().parents[3] / "tools/cmake/LaminaDependencies.cmake"


def bundled_packages(wheel: ZipFile, info: str) -> list[str]:
    """The system packages whose libraries auditwheel copied in."""
    components = json.loads(wheel.read(f"{info}/sboms/auditwheel.cdx.json"))["components"]
    packages = [part["name"] for part in components if part["purl"].startswith("pkg:deb/")]
    libraries = [name for name in wheel.namelist() if re.match(r"[^/]+\.libs/.", name)]
    if len(packages) != len(libraries):
        sys.exit(f"of {libraries}, not all come from a system package: found only {packages}")
    return packages


def system_notices(packages: list[str]) -> dict[str, bytes]:
    """Each source package's copyright file, and the common licences to which they refer."""
    notices = {}
    for package in packages:
        fields = "${source:Package} ${source:Version}\n"
        query = ["dpkg-query", "--show", "--showformat", fields, package]
        source, version = subprocess.check_output(query, text=True).split()[:2]
        text = Path("/usr/share/doc", package, "copyright").read_bytes()
        heading = f"From the source package {source}, version {version}.\n\n"
        notices[f"{source}/copyright"] = heading.encode() + text
        for name in re.findall(r"common-licenses/([\w.+-]*\w)", text.decode(errors="replace")):
            path = Path("/usr/share/common-licenses", name)
            notices[f"common-licenses/{name}"] = path.read_bytes()
    return notices


def nanobind_notices() -> dict[str, bytes]:
    """nanobind is linked statically, with a hash map whose only notice heads its source."""
    files = {file.name: file for file in importlib.metadata.files("nanobind") or []}
    comment, end, _ = files["robin_map.h"].read_binary().partition(b"*/")
    return {"nanobind/LICENSE": files["LICENSE"].read_binary(), "robin-map/LICENSE": comment + end}


def record_line(name: str, content: bytes) -> bytes:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return f"{name},sha256={digest.decode()},{len(content)}\n".encode()


def add_notices(source: Path, target: Path) -> None:
    with ZipFile(source) as old:
        (record,) = (name for name in old.namelist() if name.endswith(".dist-info/RECORD"))
        info = record.removesuffix("/RECORD")
        included = re.findall(r"^lamina_need\(\S+ (\S+)\)", DEPENDENCIES.read_text(), re.M)
        notices = system_notices(included + bundled_packages(old, info)) | nanobind_notices()
        added = {f"{info}/licenses/{name}": text for name, text in sorted(notices.items())}
        with ZipFile(target, "w", ZIP_DEFLATED) as new:
            for entry in old.infolist():
                if entry.filename != record:
                    new.writestr(entry, old.read(entry), compresslevel=6)
            for name, text in added.items():
                new.writestr(name, text)
            lines = b"".join(record_line(name, text) for name, text in added.items())
            new.writestr(record, lines + old.read(record))


def main() -> None:
    wheel, folder = map(Path, sys.argv[1:])
    folder.mkdir(parents=True, exist_ok=True)
    if shutil.which("dpkg-query"):
        add_notices(wheel, folder / wheel.name)
    else:
        shutil.copy(wheel, folder)
        print("without dpkg the wheel gets no licence notices: do not pass it on", file=sys.stderr)


if __name__ == "__main__":
    main()
