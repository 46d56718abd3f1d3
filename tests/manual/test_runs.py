"""Runs the manual's Python and shell, with the package on the path and Lamina at LAMINA_PREFIX."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pages import PAGES, ROOT, blocks, prose

PYTHON = [sys.executable, "-W", "error"]


def chosen(language, needs=None):
    """For each page that has some, the blocks that run together."""
    groups = [[b for b in blocks(p) if (b.language, b.detail) == (language, needs)] for p in PAGES]
    return [pytest.param(group, id=group[0].page) for group in groups if group]


@pytest.fixture
def prefix():
    return Path(os.environ["LAMINA_PREFIX"])


@pytest.fixture
def run(prefix, tmp_path):
    """Runs a command, which must succeed in silence, in what looks like a checkout and a home."""
    links = {".local": prefix, "tools/run": prefix / "bin/lamina"}
    links |= {name: ROOT / name for name in ("docs", "tools/cli")}
    (tmp_path / "tools").mkdir()
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    environment = os.environ | {"HOME": str(tmp_path), "PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    environment.setdefault("LAMINA_CUDA_CACHE", str(ROOT / "build/cuda-cache"))

    def run(*command):
        result = subprocess.run(
            command,
            cwd=tmp_path,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert (result.returncode, result.stderr) == (0, ""), result.stdout + result.stderr
        return result.stdout

    return run


def doctest_command(group, folder):
    """The blocks keep their lines' numbers."""
    text = ""
    for block in group:
        text += "\n" * (block.line - 1 - text.count("\n")) + block.code
    (folder / "page.txt").write_text(text, encoding="utf-8")
    return [*PYTHON, "-m", "doctest", "page.txt"]


@pytest.mark.parametrize("group", chosen("pycon"))
def test_python(group, run, tmp_path):
    assert run(*doctest_command(group, tmp_path)) == ""


@pytest.mark.parametrize("group", chosen("pycon", "gpu"))
def test_python_on_the_emulator(group, run, prefix, tmp_path):
    if not (prefix / "lib/liblamina-cuda.so").exists():
        pytest.skip("Lamina was built without the CUDA toolkit")
    assert run(ROOT / "tests/emulator/run", *doctest_command(group, tmp_path)) == ""


@pytest.mark.parametrize("path", sorted(ROOT.glob("docs/examples/*.py")), ids=lambda p: p.name)
def test_python_program(path, run):
    _, stated = path.read_text(encoding="utf-8").split("# Output:\n")
    assert run(*PYTHON, path).splitlines() == [line[2:] for line in stated.splitlines()]


@pytest.mark.parametrize("group", chosen("console"))
def test_shell(group, run):
    """One shell runs a page's commands. One may fail only where the page shows its complaint."""
    steps = [step for b in group for step in re.split(r"^\$ ", b.code, flags=re.M)[1:]]
    commands, _, outputs = zip(*(step.partition("\n") for step in steps), strict=True)
    script = "".join(f"{command}\nprintf '\\0%s\\0' $?\n" for command in commands)
    parts = run("bash", "-o", "pipefail", "-c", f"exec 2>&1\n{script}").split("\0")
    results = zip(commands, outputs, parts[:-1:2], parts[1::2], strict=True)
    for command, stated, printed, status in results:
        assert printed == stated, command
        assert (status != "0") == stated.startswith("lamina: "), command


def table_rows():
    """The rows under a heading such as | `x` is `[1, 2]` | Result |."""
    heading = r"^\| `(\w+)` is `(.*)` \| Result \|\n.*\n((?:\|.*\n)+)"
    for page in PAGES:
        for name, value, rows in re.findall(heading, prose(page), re.M):
            for row in rows.splitlines():
                text, results = re.match(r"\| `(.*?)` \| (`[^`]*`(?: and `[^`]*`)*)", row).groups()
                stated = [value if r == name else r for r in re.findall("`(.*?)`", results)]
                yield pytest.param(name, value, text, stated, id=f"{page}: {text}")


@pytest.mark.parametrize(("name", "value", "text", "stated"), list(table_rows()))
def test_table_row(name, value, text, stated, run, tmp_path):
    (tmp_path / "value.json").write_text(value.replace("None", "null"))
    results = [json.loads(result.replace("None", "null")) for result in stated]
    printed = json.loads(run("lamina", "eval", "--json", text, f"{name}=value.json"))
    assert printed == (results if len(results) > 1 else results[0])
