"""What generated plug-ins compute, against NumPy, SciPy and plain Python."""

import math
from pathlib import Path

import numpy as np
import pytest
import scipy.special

import lamina
from lamina_kernelgen.command import main

HERE = Path(__file__).parent
random = np.random.default_rng(11)


@pytest.fixture(scope="module", autouse=True)
def plugins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CFLAGS", "-Wall -Wextra -Wshadow -Werror")
        for file in (HERE.parents[2] / "docs/examples/kernelgen.toml", HERE / "library.toml"):
            assert main(["build", str(file), "-o", str(folder / f"{file.stem}.so")]) == 0
            lamina.load_plugin(folder / f"{file.stem}.so")


def layouts(a):
    """The same values with other strides: dense, spread, reversed, by columns, misaligned."""
    spread = np.repeat(a, 3, axis=-1)[..., ::3]
    padded = np.concatenate([a, a], axis=-1)[..., : a.shape[-1]]
    packed = np.zeros(a.shape, [("gap", "u1"), ("x", a.dtype)])
    aligned = np.zeros(a.shape, [("gap", "f8"), ("x", a.dtype)])
    packed["x"] = aligned["x"] = a
    reversed = np.flip(np.flip(a).copy())
    return [a, spread, padded, reversed, np.asfortranarray(a), packed["x"], aligned["x"]]


def test_scalar_functions_broadcast_and_take_missing_and_ragged_data():
    x = random.uniform(-30, 30, 100_000)
    np.testing.assert_allclose(lamina.j0(x), scipy.special.j0(x), atol=1e-14)
    assert lamina.j0(x.astype("f4")).dtype == lamina.float32
    assert lamina.j0([[0, None], [], [0]]).tolist() == [[1, None], [], [1]]
    assert lamina.ldexp([[1.5], [None]], [1, 3]).tolist() == [[3, 12], [None, None]]
    assert lamina.ldexp(lamina.array([1.5], "float32"), 2).strict_equal(
        lamina.array([6], "float32")
    )
    for ours, theirs in zip(lamina.frexp(x), np.frexp(x), strict=True):
        np.testing.assert_array_equal(np.asarray(ours), theirs, strict=True)


def test_scalar_functions_fuse():
    def formula(x):
        return lamina.sum(lamina.ldexp(lamina.j0(x * 2), 1))

    x = random.uniform(size=1000)
    assert float(lamina.fuse(formula)(x)) == pytest.approx(2 * scipy.special.j0(2 * x).sum())
    assert "1 pass" in lamina.explain(formula, x)


def test_integers_must_fit():
    with pytest.raises(lamina.RangeError, match="exponent does not fit the C function's int32"):
        lamina.ldexp([1.0], [2**32 + 1])
    assert lamina.t_shifted([1, 8], [63, 2], [True, False]).tolist() == [2**63, 2]
    assert lamina.t_shifted(np.array([2**64 - 1]), [1], False).tolist() == [2**63 - 1]
    assert lamina.t_shifted(np.uint8([1]), np.int8([2]), True).tolist() == [4]
    for x, by in ([-1], [1]), ([1], [256]), ([1], [-1]):
        with pytest.raises(lamina.RangeError):
            lamina.t_shifted(x, by, True)


def test_complex_numbers():
    assert lamina.t_turned([1 + 2j], np.float32(2)).tolist() == [2 * (1 + 2j) ** 2]
    x = random.normal(size=(3, 5)) + 1j * random.normal(size=(3, 5))
    for view in layouts(x):
        np.testing.assert_allclose(lamina.t_dotu(view, x[0]), x @ x[0])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_vectors(dtype):
    x, y = random.integers(-9, 9, (2, 4, 37)).astype(dtype)
    for view in layouts(x):
        np.testing.assert_array_equal(
            lamina.blas_dot(view, y).to_numpy(), (x * y).sum(1), strict=True
        )
        np.testing.assert_allclose(lamina.blas_nrm2(view), np.linalg.norm(x, axis=1), rtol=1e-6)
    assert float(lamina.blas_nrm2(np.broadcast_to(np.array(3, dtype), 4))) == 6
    assert lamina.blas_nrm2([[3, 4], [], None, [-2]]).tolist() == [5, 0, None, 2]


def test_strided_vectors_are_not_copied():
    x = np.zeros(30)
    assert int(lamina.t_address(x[::3])) == x.ctypes.data + 3


@pytest.mark.parametrize("shape", [(3, 5), (1, 4), (4, 1), (0, 3), (3, 0)])
def test_matrices_and_in_out(shape):
    a = random.integers(-9, 9, (2, *shape)).astype("f8")
    x, y = np.arange(shape[1], dtype="f8"), np.ones(2 * shape[0])[::2]
    for view in layouts(a):
        np.testing.assert_array_equal(lamina.t_gemv(2.0, view, x, y), 2 * a @ x + 1)
    for view in layouts(a.astype("f4")):
        np.testing.assert_array_equal(lamina.t_transposed(view), a.mT)
    assert (y == 1).all()
    lamina.t_gemv(1.0, a[0], x, y, out=y)
    np.testing.assert_array_equal(y, a[0] @ x + 1)


def test_fixed_extents():
    a, b = random.integers(-9, 9, (2, 6, 3)).astype("f8")
    for view in layouts(a):
        np.testing.assert_array_equal(lamina.t_cross(view, b), np.cross(a, b))
    assert float(lamina.t_trace2(np.array([[1.0, 3], [2, 4]]).T)) == 25
    with pytest.raises(TypeError, match="no kernel"):
        lamina.t_cross([1.0, 2], [3.0, 4])


def test_computed_extents_and_inputs_that_are_not_const():
    rows = [[1, 4, 9], [], [5], [7, 2]]
    x = lamina.array(rows, "int32")
    assert lamina.t_differences(x).tolist() == [[3, 5], [], [], [-5]]
    assert x.tolist() == rows
    with pytest.raises(lamina.RangeError, match="n does not fit the C function's int8"):
        lamina.t_differences(np.zeros(128, "i4"))


def test_status_codes():
    assert lamina.t_root([4.0, None, 2.0]).tolist() == [2, None, math.sqrt(2)]
    with pytest.raises(ValueError) as caught:
        lamina.t_root([4.0, -0.5])
    assert 'root failed with status -1: a little negative: 100%s "??/" é' in str(caught.value)
    with pytest.raises(ValueError, match="status 7"):
        lamina.t_root(-2.0)
    with pytest.raises(ValueError, match="transposed_ failed with status 1"):
        lamina.t_transposed(np.zeros((5, 2), "f4"))


def test_a_condition_keeps_a_function_from_trapping():
    assert lamina.t_modulo([7, 7, 9], [4, None, 5]).tolist() == [3, None, 4]
    with pytest.raises(ValueError, match="it requires b != 0"):
        lamina.t_modulo([7], [0])


def test_all_of_math_h_needs_no_configuration(kernelgen):
    report = kernelgen("build", "math.h", "--prefix", "m_", "-o", "m.so").err
    assert "not wrapped: frexp: exponent is a pointer" in report
    assert "not wrapped: j0l: it returns long double" in report
    lamina.load_plugin("m.so")
    np.testing.assert_allclose(
        lamina.m_jn([[0], [3]], [1.5, 2]), scipy.special.jv([[0], [3]], [1.5, 2])
    )
    assert lamina.m_fma(2.0, [3, None], 1).tolist() == [7, None]


def test_a_draft_builds_as_it_is(kernelgen):
    only = "frexp*,cblas_?dot,cblas_dnrm2,cblas_daxpy,cblas_dgemv"
    kernelgen("draft", "math.h", "cblas.h", "--only", only, "-lopenblas", "--prefix=d_", "-od.toml")
    assert 'cblas_dgemv: its table still has a "?"' in kernelgen("build", "d.toml", "-od.so").err
    lamina.load_plugin("d.so")
    assert [part.tolist() for part in lamina.d_frexp([12.0])] == [[0.75], [4]]
    assert len(lamina.d_cblas_dot.kernels) == 2
    assert float(lamina.d_cblas_dot([1, 2], [3, 4])) == 11
    assert float(lamina.d_cblas_dnrm2([3, 4])) == 5
    assert lamina.d_cblas_daxpy(2, [1, 2], [10, 20]).tolist() == [12, 24]


def test_own_sources_and_names_that_the_c_library_has(kernelgen):
    files = {
        "my lib/own.h": """
            #include <ctype.h>
            #include "more.h"
            /** Adds "one", ??/ and 100%n. */
            double step(double x);
            int error(int count);
            #define error(x) 0
            double fabs(double x);
        """,
        "my lib/more.h": "long count(long i);",
        "my lib/own.c": """
            double step(double x) { return x + STEP; }
            int error(int count) { return 2 * count; }
            double fabs(double x) { return -x; }
            long count(long i) { return i + 2; }
        """,
        "out/.keep": "",
    }
    inputs = ["my lib/own.h", "my lib/own.c", "-DSTEP=1", "--prefix", "own_"]
    kernelgen("draft", *inputs, "-o", "out/own.toml", files=files)
    listed = kernelgen("build", "out/own.toml", "-o", "own.so").out
    assert "isalpha" not in listed
    lamina.load_plugin("own.so")
    calls = [lamina.own_step, lamina.own_error, lamina.own_fabs, lamina.own_count]
    assert [function(5).value for function in calls] == [6, 10, -5, 7]
    assert lamina.own_step.description == 'Adds "one", ??/ and 100%n.'


def test_a_name_that_is_taken_adds_nothing(kernelgen, monkeypatch):
    monkeypatch.setattr("lamina_kernelgen.toolchain.lamina_functions", lambda command: set())
    kernelgen("build", "math.h", "--only", "sin,y1", "-o", "taken.so")
    with pytest.raises(ValueError, match="there is a function sin already"):
        lamina.load_plugin("taken.so")
    assert not hasattr(lamina, "y1")


def test_expressions_compute_as_in_python(kernelgen):
    texts = [
        "a // b",
        "a % b",
        "-a * b - 3",
        "min(a, b) < 0 <= max(a, b) or not a",
        "a * a * a * b",
        "(a or 5) + 10 * (a > 0 and b and 3)",
        "a and b // a or a == 0 or 2 // a",
    ]
    table = """
        [[function]]
        name = "e{}"
        c = "third"
        arguments = [{{ name = "a" }}, {{ name = "b" }}, {{ name = "c", value = "{}" }}]
    """
    files = {
        "e.h": "static long third(long a, long b, long c) { return c; }",
        "e.toml": 'headers = ["e.h"]' + "".join(table.format(*pair) for pair in enumerate(texts)),
    }
    kernelgen("build", "e.toml", "-o", "e.so", files=files)
    lamina.load_plugin("e.so")
    pairs = [(a, b) for a in range(-7, 8) for b in (-3, -1, 1, 2)]
    for number, text in enumerate(texts):
        function = getattr(lamina, f"e{number}")
        expected = [eval(text, {"a": a, "b": b}) for a, b in pairs]
        assert function(*zip(*pairs, strict=True)).tolist() == expected
    for function, a, b in (lamina.e0, 1, 0), (lamina.e4, 2**62, 1), (lamina.e4, 2**30, 1):
        with pytest.raises(ValueError, match=r"divides by zero|does not fit"):
            function(a, b)
