"""A plug-in changes the default table for good, so it is loaded in a process of its own."""

import os
import subprocess
from pathlib import Path

import pytest

import lamina

ROOT = Path(__file__).parents[3]


def test_example_plugin(tmp_path, run_python):
    includes = [f"-I{folder}" for folder in ROOT.glob("lib*/include")]
    source = ROOT / "docs/examples/example_plugin.c"
    command = [
        os.environ.get("CC", "cc"),
        "-shared",
        "-fPIC",
        *includes,
        source,
        "-lm",
        "-o",
        "p.so",
    ]
    subprocess.run(command, cwd=tmp_path, check=True)
    code = """
        import pathlib, lamina
        before = len(lamina.multiply.kernels)
        lamina.load_plugin(pathlib.Path("p.so"))
        lamina.load_plugin("p.so")
        assert "divmod10" in dir(lamina) and len(lamina.multiply.kernels) == before + 1
        assert lamina.divmod10.kernels == ["... * int64 -> ... * int64, ... * int64"]
        assert lamina.divmod10.identity is None
        assert [x.tolist() for x in lamina.divmod10([233, None])] == [[23, None], [3, None]]
        i, j, k = [[1j, 0], [0, -1j]], [[0, 1], [-1, 0]], [[0, 1j], [1j, 0]]
        q = lamina.array([i, j], dtypedef="quaternion128")
        assert (q * q[::-1]).tolist() == [k, [[0, -1j], [-1j, 0]]]
        graph = lamina.array([[(1, 1), (2, 5)], [(2, 1)], []], typedef="graph")
        print(lamina.single_source_shortest_paths(graph, 0).tolist(), len(lamina.randtuple()))
    """
    assert run_python(code, cwd=tmp_path) == "[[0], [0, 1], [0, 1, 2]] 3"


def test_absent_plugin(tmp_path):
    with pytest.raises(FileNotFoundError, match="cannot load the plug-in"):
        lamina.load_plugin(tmp_path / "absent.so")
