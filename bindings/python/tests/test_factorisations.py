"""Solvers and factorisations: against NumPy, or by residuals where they are not unique."""

import itertools
import math
import os

import numpy as np
import pytest
from matrices import INEXACT, adjoint, close, layouts, random

import lamina
from lamina import LinAlgError

RECTANGLES = [(1, 1), (5, 3), (3, 5), (40, 12), (12, 40), (0, 3), (3, 0)]


def invertible(shape, dtype="float64"):
    """Well conditioned, but with a zero where elimination without pivoting would begin."""
    n = shape[-1]
    a = random(shape, dtype) + np.roll(np.eye(n, dtype=dtype), 1, axis=0) * (4 * math.sqrt(n) + 2)
    if n > 1:
        a[..., 0, 0] = 0
    return a


def identities(a):
    n = a.shape[-1]
    return np.broadcast_to(np.eye(n, dtype=a.dtype), (*a.shape[:-2], n, n))


def arrays(results):
    return [np.asarray(result) for result in results]


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("n", [0, 1, 2, 3, 4, 5, 7, 8, 9, 20])
def test_elimination(n, dtype):
    a = invertible((2, 11, n, n), dtype)
    for x in layouts(a):
        close(lamina.inv(x), np.linalg.inv(a))
        close(lamina.det(x), np.linalg.det(a), 500)
        for found, expected in zip(lamina.slogdet(x), np.linalg.slogdet(a), strict=True):
            close(found, expected)
    for shape in [(n,), (11, n, 1), (2, 1, n, n), (n, 3), (11, n, 9), (n, 0)]:
        b = random(shape, dtype)
        for x, y in zip(layouts(a), layouts(b), strict=False):
            close(lamina.solve(x, y), np.linalg.solve(a, b))
    close(lamina.inv(a[0, 0]), np.linalg.inv(a[0, 0]))
    close(lamina.inv(a[:, :0]), a[:, :0])


@pytest.mark.parametrize("dtype", ["float64", "complex64"])
def test_every_order_of_pivots(dtype):
    for n in (2, 3, 4, 5):
        a = np.eye(n, dtype=dtype)[list(itertools.permutations(range(n)))]
        close(lamina.inv(a), a.mT, 0)
        close(lamina.det(a), np.linalg.det(a), 0)
    close(
        lamina.solve(np.array([[1e-20, 1], [1, 1]], dtype), np.array([1, 2], dtype)),
        np.ones(2, dtype),
    )


@pytest.mark.parametrize("shape", [(30_001, 3, 3), (300, 12, 12), (250, 250)])
def test_work_for_several_threads(shape):
    a = invertible(shape)
    close(lamina.solve(a, a[..., :1]), identities(a)[..., :1])
    close(lamina.inv(a), np.linalg.inv(a))
    close(lamina.slogdet(a)[1], np.linalg.slogdet(a)[1])


def test_types_that_lapack_lacks():
    a = np.array([[2, 1], [1, 1]])
    for given, computed in [("int8", "float64"), ("uint64", "float64"), ("float16", "float32")]:
        close(lamina.inv(a.astype(given)), np.array([[1, -1], [-1, 2]], computed))
    close(lamina.solve(a.astype("float32"), [1j, 0]), [1j, -1j])


@pytest.mark.parametrize("n", [4, 12])
def test_determinants_at_their_edges(n):
    wide = np.diag([1e200] * (n // 2) + [-1e-200] * (n // 2))
    assert lamina.det(wide).item() == pytest.approx(1)
    assert lamina.det(wide[::-1, ::-1] * 1j).item() == pytest.approx(1)
    assert lamina.det(np.eye(n) * 1e200).item() == math.inf
    assert lamina.det(np.eye(n) * 1e-200).item() == 0
    sign, logarithm = lamina.slogdet(np.eye(n) * 1e-200)
    assert (sign.item(), logarithm.item()) == (1, pytest.approx(n * math.log(1e-200)))
    for singular in (np.zeros((n, n)), np.ones((n, n)), np.ones((n, n), complex)):
        assert repr(lamina.det(singular).item().real) == "0.0"
        assert [part.item() for part in lamina.slogdet(singular)] == [0, -math.inf]


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_complex_pivots_of_any_size(scale):
    a = invertible((5, 3, 3), "complex128")
    close(np.asarray(lamina.inv(a * scale)) * scale, np.linalg.inv(a))


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("n", [3, 12])
def test_subnormal_pivots(n, dtype):
    info = np.finfo(dtype)
    for tiny in (float(info.smallest_normal) / 256, float(info.smallest_subnormal) * 4):
        a = np.diag([tiny] + [1] * (n - 1)).astype(dtype)
        close(lamina.det(a), a[0, 0], 0)
        close(lamina.slogdet(a)[1], info.dtype.type(math.log(tiny)))
        close(lamina.solve(a, a), identities(a), 0)
    a, x = invertible((n, n), dtype), random((n, 2), dtype)
    tiny = info.smallest_normal / 256
    close(lamina.solve(a * tiny, a @ x * tiny), x, 1000)
    sign, logarithm = np.linalg.slogdet(a)
    close(lamina.slogdet(a * tiny)[0], sign, 1000)
    close(lamina.slogdet(a * tiny)[1], logarithm + n * np.log(tiny))
    a[:, -1] = 0
    with pytest.raises(LinAlgError, match="singular"):
        lamina.inv(a * tiny)


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("n", [0, 1, 4, 30])
def test_hermitian_matrices(n, dtype):
    root = invertible((3, n, n), dtype)
    a = root @ adjoint(root)
    for upper in (False, True):
        # The other triangle is never read.
        half = np.where(np.tri(n, dtype=bool).T if upper else np.tri(n, dtype=bool), a, np.nan)
        for x in layouts(half):
            close(lamina.cholesky(x, upper=upper), np.linalg.cholesky(a, upper=upper))
            close(lamina.eigvalsh(x, upper=upper), np.linalg.eigvalsh(a))
            values, vectors = arrays(lamina.eigh(x, upper=upper))
            close(values, np.linalg.eigvalsh(a))
            close(vectors * values[:, None] @ adjoint(vectors), a)
            close(adjoint(vectors) @ vectors, identities(a))


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("n", [0, 1, 4, 21])
def test_eig(n, dtype):
    a = random((3, n, n), dtype)
    for x in layouts(a):
        values, vectors = arrays(lamina.eig(x))
        assert values.dtype == np.result_type(dtype, "complex64")
        close(a @ vectors, vectors * values[:, None])
        close(np.linalg.norm(vectors, axis=1), np.ones((3, n), values.real.dtype))
        for found in (values, np.asarray(lamina.eigvals(x))):
            gaps = np.abs(found[:, None] - np.linalg.eigvals(a)[..., None])
            assert (gaps.min(axis=2, initial=1) < 3000 * np.finfo(dtype).eps).all()


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("shape", RECTANGLES)
def test_qr_and_svd(shape, dtype):
    a = random((2, *shape), dtype)
    k = min(shape)
    for x, full in itertools.product(layouts(a), [False, True]):
        mode = "complete" if full else "reduced"
        q, r = arrays(lamina.qr(x, mode=mode))
        assert [q.shape, r.shape] == [part.shape for part in np.linalg.qr(a, mode)]
        close(q @ r, a)
        close(r, np.triu(r), 0)
        u, s, vh = arrays(lamina.svd(x, full_matrices=full))
        assert [u.shape, s.shape, vh.shape] == [part.shape for part in np.linalg.svd(a, full)]
        close(s, np.linalg.svdvals(a))
        close(lamina.svdvals(x), s)
        close(u[..., :k] * s[:, None] @ vh[:, :k], a)
        for columns in (q, u, adjoint(vh)):
            close(adjoint(columns) @ columns, identities(columns))


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("shape", RECTANGLES)
def test_least_squares(shape, dtype):
    a = random((2, *shape), dtype)
    for x in layouts(a):
        close(lamina.pinv(x), np.linalg.pinv(a))
    for sides in [(), (3,), (0,)]:
        b = random((shape[0], *sides), dtype)
        for x, y in zip(layouts(a), layouts(b), strict=False):
            solutions, residuals, ranks, values = arrays(lamina.lstsq(x, y))
            for i in range(2):
                expected = np.linalg.lstsq(a[i], b)
                close(solutions[i], expected[0])
                errors = (np.abs(a[i] @ expected[0] - b) ** 2).sum(axis=0)
                close(1 + residuals[i], 1 + errors)
                assert ranks[i] == expected[2]
                close(values[i], expected[3])


def test_matrices_of_lower_rank():
    a, b = random((9, 2)) @ random((2, 5)), random((9,))
    solution, _, rank, _ = lamina.lstsq(a, b)
    close(solution, np.linalg.lstsq(a, b)[0])
    assert rank.item() == 2
    close(lamina.pinv(a), np.linalg.pinv(a, rtol=None))
    close(lamina.pinv(np.zeros((2, 3))), np.zeros((3, 2)))
    d = np.diag([1, 0.1, 0.01])
    assert lamina.lstsq(d, np.ones(3), rcond=0.05)[2].item() == 2
    close(lamina.pinv(d, rtol=0.05), np.diag([1.0, 10, 0]))
    close(lamina.pinv([d, d], rtol=[0, 0.5]), [np.diag([1.0, 10, 100]), np.diag([1.0, 0, 0])])


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_long_tables_keep_their_rank_in_single_precision(dtype):
    x = random((200_000,)) + 10
    a, b = np.stack([x, np.ones_like(x)], axis=1).astype(dtype), (2 * x + 3).astype(dtype)
    solution, _, rank, _ = lamina.lstsq(a, b)
    close(solution, np.array([2, 3], dtype))
    assert rank.item() == 2
    # A column that differs from a multiple of another only by rounding adds nothing.
    a[:, 1] = x / 3
    assert lamina.lstsq(a, b)[2].item() == 1


def test_rcond_at_its_ends():
    close(lamina.lstsq(np.diag([1, 1e-20, 0]), np.ones(3), rcond=0)[0], [1, 1e20, 0])
    d = np.diag([1, 0.5]).astype("float32")
    assert lamina.lstsq(d, d[0], rcond=1 - 1e-12)[2].item() == 1


def test_calls_of_numpys_functions():
    a, b = invertible((2, 3, 3)), random((3, 3))
    x, y = lamina.array(a), lamina.array(b)
    calls = [
        lambda a, b: np.linalg.solve(a, b),
        lambda a, b: np.linalg.solve(a, b[0]),
        lambda a, b: np.linalg.inv(a),
        lambda a, b: np.linalg.det(a),
        lambda a, b: np.linalg.matmul(a, b),
        lambda a, b: np.linalg.vecdot(a, b, axis=-2),
        lambda a, b: np.linalg.tensordot(a, b, axes=1),
        lambda a, b: np.tensordot(a, b, ([2, 1], [0, 1])),
        lambda a, b: np.linalg.trace(a, offset=1, dtype="f4"),
        lambda a, b: np.linalg.vector_norm(a, axis=(0, 2), ord=3, keepdims=True),
    ]
    for call in calls:
        assert isinstance(call(x, y), lamina.Array)
        close(call(x, y), call(a, b))
    assert np.linalg.vector_norm(lamina.array([[3, 4], [1]]), axis=1).tolist() == [5, 1]
    # These mean something else in Lamina, so they stay NumPy's.
    close(np.trace(x), np.trace(a), 0)
    close(np.outer(x, y), np.outer(a, b), 0)
    close(np.linalg.svd(x).S, np.linalg.svd(a).S)
    close(np.linalg.eigvals(y @ y.T), np.linalg.eigvals(b @ b.T))
    for error in (LinAlgError, np.linalg.LinAlgError):
        with pytest.raises(error, match=r"at \[0\] is singular"):
            np.linalg.solve(x * 0, y)
    with pytest.raises(np.linalg.LinAlgError, match="square"):
        np.linalg.inv(y[:2])


# ---- Failures ----


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("n", [2, 3, 6, 10])
def test_the_first_bad_matrix_is_named(n, dtype):
    a = np.tile(np.eye(n, dtype=dtype), (3, 700, 1, 1))
    a[1, 42] = a[1, 43] = a[2, 699] = 1
    out = np.ones(a.shape, dtype)
    with pytest.raises(LinAlgError, match=r"^inv: the matrix at \[1\]\[42\] is singular$"):
        lamina.inv(a, out=out)
    assert (out == 1).all()
    with pytest.raises(LinAlgError, match=r"at \[0\]\[699\] is singular"):
        lamina.solve(a[::-1], np.ones(n))
    with pytest.raises(LinAlgError, match=r"at \[1\]\[42\] is not positive definite"):
        lamina.cholesky(a)
    with pytest.raises(LinAlgError, match="the matrix is singular"):
        lamina.inv(a[1, 42])


def test_equal_rows_are_singular():
    for dtype in INEXACT:
        for a in random((50, 3, 3), dtype):
            a[2] = a[0]
            assert lamina.det(a).item() == 0


def test_ragged_batches():
    x = lamina.array([[[[2.0]], [[4.0]]], [], [[[8.0]], [[0.0]]]], "3 * var * 1 * 1 * float64")
    assert lamina.det(x).tolist() == [[2, 4], [], [8, 0]]
    assert lamina.svd(x)[1].tolist() == [[[2], [4]], [], [[8], [0]]]
    assert lamina.solve(x[:2], [1]).tolist() == [[[0.5], [0.25]], []]
    with pytest.raises(LinAlgError, match=r"at \[2\]\[1\] is singular"):
        lamina.inv(x)


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("n", [3, 30])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_values_that_are_not_finite(bad, n, dtype, capfd):
    a = np.tile(np.eye(n, dtype=dtype), (2, 1, 1))
    a[1, 2, 0] = bad
    names = ["cholesky", "svd", "svdvals", "eigh", "eigvalsh", "eig", "eigvals", "pinv"]
    for function in [getattr(lamina, name) for name in names] + [lambda x: lamina.lstsq(x, a[0])]:
        with pytest.raises(LinAlgError, match=r"at \[1\] holds a NaN or an infinity"):
            function(a)
    with pytest.raises(LinAlgError, match="right-hand side"):
        lamina.lstsq(a[0], a[1])
    a[1] = invertible((n, n), dtype)
    a[1, 2, 0] = bad
    assert lamina.all(lamina.isfinite(lamina.qr(a)[1]), axis=(1, 2)).tolist() == [True, False]
    assert lamina.isfinite(lamina.det(a)).tolist() == [True, False]
    if np.isnan(bad):
        assert lamina.any(lamina.isnan(lamina.inv(a)), axis=(1, 2)).tolist() == [False, True]
    assert capfd.readouterr() == ("", "")


def test_matrices_that_do_not_converge(capfd):
    # Their elements span so many magnitudes that LAPACK's iterations stall.
    cases = [
        (lamina.eig, [[1e-64, 1e168, -1e168], [1e168, 1e-64, 0], [0, -1e39, 1e39]]),
        (lamina.eigvals, [[1e-64, 1e168, -1e168], [1e168, 1e-64, 0], [0, -1e39, 1e39]]),
        (lamina.eigh, [[-(10.0**191), 0, 0], [1e-65, 0, 0], [0, 1e-65, 10.0**191]]),
    ]
    for function, a in cases:
        with pytest.raises(LinAlgError, match=r"the matrix at \[1\] does not converge$"):
            function([np.eye(3), a])
    assert capfd.readouterr() == ("", "")


def test_a_workspace_past_lapacks_integers():
    wide = lamina.broadcast_to(np.float32(1), (1, 2**25))
    with pytest.raises(ValueError, match="workspace is past LAPACK's limit"):
        lamina.qr(wide)


def test_refusals():
    a = np.ones((2, 3))
    for function in (lamina.inv, lamina.det, lamina.cholesky, lamina.eig, lamina.eigh):
        with pytest.raises(ValueError, match="square matrices, not ones of 2 by 3"):
            function(a)
    with pytest.raises(ValueError, match=r"two dimensions, but has the shape \(3\)"):
        lamina.svd(a[0])
    with pytest.raises(ValueError, match=r"for a batch of vectors, pass x2\[\.\.\., None\]"):
        lamina.solve(np.ones((2, 3, 3)), a)
    with pytest.raises(ValueError, match="'reduced' or 'complete', not 'r'"):
        lamina.qr(a, mode="r")
    with pytest.raises(ValueError, match="rcond"):
        lamina.lstsq(a, [1, 2], math.nan)
    with pytest.raises(ValueError, match="rtol"):
        lamina.pinv(a, rtol=[0, math.nan])
    tall = lamina.broadcast_to(1.0, (2**31, 1))
    for function in (lamina.svdvals, lamina.qr, lamina.pinv):
        with pytest.raises(ValueError, match="extent 2147483648 is past LAPACK's limit"):
            function(tall)
    with pytest.raises(ValueError, match="past LAPACK's limit"):
        lamina.solve([[1.0]], tall.T)


# ---- The process ----

PRELUDE = """
import os, threading, warnings, lamina
warnings.simplefilter("ignore", DeprecationWarning)
x = lamina.random_normal((300, 300), seed=1)
def works():
    return bool(lamina.max(abs(lamina.inv(x) @ x - lamina.eye(300))) < 1e-8)
"""


def test_openblas_loads_late_and_leaves_the_environment_alone(run_python):
    code = """
import ctypes
def is_loaded():
    return "openblas" in open("/proc/self/maps").read()
lamina.inv(x[:4, :4] @ x[:4, :4])
print(is_loaded(), works(), is_loaded(), ctypes.CDLL(None).getenv(b"OPENBLAS_THREAD_TIMEOUT"))
"""
    variables = {name: text for name, text in os.environ.items() if "OPENBLAS" not in name}
    assert run_python(PRELUDE + code, env=variables) == "False True True 0"


def test_changes_to_the_environment_while_openblas_loads(run_python):
    code = """
import ctypes
getenv = ctypes.CDLL(None).getenv
getenv.restype = ctypes.c_char_p
loader = threading.Thread(target=works)
loader.start()
while loader.is_alive() and getenv(b"OPENBLAS_THREAD_TIMEOUT") is None:
    pass
os.putenv("CHANGED", "new")
os.unsetenv("REMOVED")
if os.environ["ADDS"]:
    os.putenv("ADDED", "new")
loader.join()
print([getenv(name) for name in (b"CHANGED", b"REMOVED", b"ADDED", b"OPENBLAS_THREAD_TIMEOUT")])
"""
    variables = {name: text for name, text in os.environ.items() if "OPENBLAS" not in name}
    for adds in ("", "yes"):
        given = {**variables, "CHANGED": "old", "REMOVED": "old", "ADDS": adds}
        expected = [b"new", None, b"new" if adds else None, None]
        assert run_python(PRELUDE + code, env=given) == str(expected)


def test_one_setting_governs_openblas_too(run_python):
    code = """
def threads_after(limit, operand):
    lamina.set_max_threads(limit)
    operand @ operand
    tasks = [open(f"/proc/self/task/{n}/comm").read() for n in os.listdir("/proc/self/task")]
    return len(tasks) - tasks.count("lamina\\n")
print(threads_after(1, x), threads_after(3, lamina.stack([x] * 6)), threads_after(3, x))
"""
    # OpenBLAS then starts with no workers, and adds them as it is told to use them.
    assert run_python(PRELUDE + code, env={**os.environ, "OPENBLAS_NUM_THREADS": "1"}) == "1 1 3"


def test_threads_forks_and_exit(run_python):
    code = """
lamina.set_max_threads(2)
def work():
    while True:
        assert works()
        lamina.det(x.reshape(100, 30, 30))
for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
for _ in range(3):
    assert works()
    if (child := os.fork()) == 0:
        os._exit(0 if works() else 1)
    print(os.waitpid(child, 0)[1])
"""
    assert run_python(PRELUDE + code).split() == ["0"] * 3
