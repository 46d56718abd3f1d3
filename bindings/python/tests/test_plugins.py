"""A plug-in changes the default table for good, so it is loaded in a process of its own."""

import os
import subprocess
from pathlib import Path

import pytest

import lamina

ROOT = Path(__file__).parents[3]


def compile_plugin(source, folder):
    includes = [f"-I{include}" for include in ROOT.glob("lib*/include")]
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
    subprocess.run(command, cwd=folder, check=True)


def test_example_plugin(tmp_path, run_python):
    compile_plugin(ROOT / "docs/examples/example_plugin.c", tmp_path)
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


# Adds a kernel for each letter of NAMES, which gives the number of the load that added it.
LETTERS = """
#include <lamina/plugin.h>
#include <stdlib.h>

static lam_error* fill(void* context, void* const* tiles, int64_t count) {
  for (int64_t i = 0; i < count; ++i) ((int64_t*)tiles[1])[i] = (intptr_t)context;
  return NULL;
}

LAM_API lam_error* lam_plugin_init(const lam_api* api, lam_table* table) {
  static intptr_t loads = 0;
  lam_error* error = NULL;
  ++loads;
  for (const char* letter = getenv("NAMES"); *letter && !error; ++letter) {
    const char name[] = {*letter, 0};
    const lam_kernel kernel = {.struct_size = sizeof kernel, .name = name, .element = fill,
                               .signature = "... * int64 -> ... * int64", .context = (void*)loads};
    error = api->lam_table_add_kernel(table, &kernel);
  }
  return error;
}
"""


def test_a_load_that_failed_can_be_made_again(tmp_path, run_python):
    (tmp_path / "p.c").write_text(LETTERS)
    compile_plugin("p.c", tmp_path)
    (tmp_path / "other.so").write_bytes((tmp_path / "p.so").read_bytes())
    code = """
        import os, lamina
        def load(names, path="p.so"):
            os.environ["NAMES"] = names
            try:
                lamina.load_plugin(path)
            except ValueError as error:
                return str(error)
        assert "ASCII letters" in load("a-c")
        assert "cannot add to a" in load("aba")  # twice in one load
        assert load("abc") is None and load("-") is None
        assert "cannot add to a" in load("a", "other.so")
        print([(f(0).value, len(f.kernels)) for f in (lamina.a, lamina.b, lamina.c)])
    """
    assert run_python(code, cwd=tmp_path) == "[(1, 1), (2, 1), (3, 1)]"


def test_absent_plugin(tmp_path):
    with pytest.raises(FileNotFoundError, match="cannot load the plug-in"):
        lamina.load_plugin(tmp_path / "absent.so")
