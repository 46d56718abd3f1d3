"""lamina.add_c_function, which needs no generator but changes the default table as plug-ins do."""

import ctypes
import math
import subprocess
import sys
from ctypes import (
    CFUNCTYPE,
    c_bool,
    c_double,
    c_float,
    c_int,
    c_int8,
    c_int64,
    c_uint16,
    c_uint64,
    c_void_p,
)

import numpy as np
import pytest

import lamina

libm = ctypes.CDLL("libm.so.6")


def test_a_library_function():
    ldexp = lamina.add_c_function("p_ldexp", CFUNCTYPE(c_double, c_double, c_int)(("ldexp", libm)))
    lamina.add_c_function("p_ldexp", CFUNCTYPE(c_float, c_float, c_int)(("ldexpf", libm)))
    assert ldexp is lamina.p_ldexp
    assert ldexp([[1.5, None], []], -1).tolist() == [[0.75, None], []]
    x, by = np.linspace(-9, 9, 50_000, dtype="f4"), np.arange(50_000) % 7 - 3
    np.testing.assert_array_equal(np.asarray(ldexp(x, by)), np.ldexp(x, by), strict=True)
    assert "1 pass" in lamina.explain(lambda x: ldexp(x + 1, 2).sum(), x)
    with pytest.raises(lamina.RangeError, match="does not fit"):
        ldexp(1.0, 2**31)


def test_an_integer_past_int64_finds_the_kernel_that_holds_it():
    for first in (c_int64, c_uint64):
        shift = lamina.add_c_function("p_shift", CFUNCTYPE(first, first, c_int)(lambda x, n: x + n))
    small = lamina.array([-1, 5])
    assert shift(2**63, small).tolist() == [2**63 - 1, 2**63 + 5]
    assert [shift(2**64 - 9, n).item() for n in (-1, 1)] == [2**64 - 10, 2**64 - 8]
    assert shift(7, small).dtype == lamina.int64
    signed = lamina.add_c_function("p_signed", CFUNCTYPE(c_int64, c_int64, c_int)(max))
    with pytest.raises(lamina.RangeError, match="does not fit"):
        signed(2**63, small)


@pytest.mark.parametrize(
    ("result", "types"),
    [
        (c_double, [c_int8, c_float, c_bool, c_double, c_uint16, c_float, c_int64]),
        (c_float, [c_float] * 7),
        (c_int64, [c_int] * 7),
        (c_int8, [c_int8, c_double]),
    ],
)
def test_every_argument_arrives(result, types):
    def weighted(*values):
        total = sum(value * 2**i for i, value in enumerate(values))
        return total if result in (c_float, c_double) else int(total)

    function = lamina.add_c_function(f"p_{result.__name__}", CFUNCTYPE(result, *types)(weighted))
    columns = [
        np.array([i + 1, 0 if np.dtype(c).kind in "ub" else -i - 3]).astype(c)
        for i, c in enumerate(types)
    ]
    rows = zip(*(column.tolist() for column in columns), strict=True)
    assert function(*columns).tolist() == [weighted(*row) for row in rows]


def test_loops(tmp_path):
    (tmp_path / "loops.c").write_text("""
        #include <lamina/kernel.h>
        lam_error* twice(void* context, void* const* tiles, int64_t count) {
          for (int64_t i = 0; i < count; ++i) ((int*)tiles[1])[i] = 2 * ((int*)tiles[0])[i];
          return NULL;
        }
        lam_error* length(void* context, const lam_core_operand* x, int64_t count) {
          for (int64_t i = 0; i < count; ++i) *(int*)(x[1].data + i * x[1].step) = x[0].shape[0];
          return NULL;
        }
    """)
    command = ["cc", "-shared", "-fPIC", f"-I{lamina.get_include()}", "loops.c", "-o", "loops.so"]
    subprocess.run(command, cwd=tmp_path, check=True)
    loops = ctypes.CDLL(tmp_path / "loops.so")
    twice = lamina.add_c_function(
        "p_twice", loops.twice, form="element", signature="... * int32 -> ... * int32"
    )
    length = lamina.add_c_function(
        "p_length", loops.length, form="core", signature="... * N * int32 -> ... * int32"
    )
    x = lamina.array([[1, 2], [], [3]], "int32")
    assert (twice(x).tolist(), length(x).tolist()) == ([[2, 4], [], [6]], [2, 0, 1])


def test_numba():
    numba = pytest.importorskip("numba")

    @numba.cfunc("float64(float64, int32)")
    def damped(x, k):
        return math.exp(-k * x)

    function = lamina.add_c_function("p_damped", damped, thread_safe=True)
    x = np.linspace(0, 3, 200_000)
    np.testing.assert_allclose(function(x, 2), np.exp(-2 * x))
    assert function([0.0, None], 2).tolist() == [1, None]


def test_callbacks_from_several_threads_do_not_deadlock():
    code = """if True:
        import ctypes, time, lamina
        from concurrent.futures import ThreadPoolExecutor
        slow = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(lambda x: time.sleep(1e-4) or x)
        same = lamina.add_c_function("same", slow)
        fused = lamina.fuse(lambda x: same(lamina.array([x, 1.0]) + 0).sum())
        assert sum(map(float, ThreadPoolExecutor(4).map(fused, range(40)))) == 820
    """
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (math.sin, {}, "needs a ctypes function"),
        (libm["cos"], {}, "set the function's restype"),
        (CFUNCTYPE(c_double, c_double)(), {}, "null"),
        (CFUNCTYPE(c_double, c_void_p)(("cos", libm)), {}, "not c_void_p"),
        (CFUNCTYPE(None, c_double)(("cos", libm)), {}, "not void"),
        (libm["cos"], {"form": "core"}, "need a signature"),
        (libm["cos"], {"form": "loop"}, "form must be"),
        (libm["cos"], {"form": "core", "signature": "int8"}, "not a signature"),
    ],
)
def test_refusals(function, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lamina.add_c_function("p_refused", function, **options)
    assert not hasattr(lamina, "p_refused")
