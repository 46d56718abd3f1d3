"""matmul and its kin, norms and distances, against NumPy and SciPy."""

import itertools
import operator

import numpy as np
import pytest
from matrices import INEXACT, close, layouts, random
from scipy.spatial import distance

import lamina

ALL = [*INEXACT, "bool", "int8", "uint16", "int32", "uint32", "int64", "uint64", "float16"]


@pytest.mark.parametrize("dtype", ALL)
@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((3, 4), (4, 2)),
        ((19, 4, 4), (19, 4, 4)),
        ((11, 3, 3), (11, 3, 1)),
        ((2, 1, 5, 8), (3, 8, 7)),
        ((2, 50, 3), (3, 3)),
        ((2, 9, 140), (2, 140, 37)),
        ((6, 10, 12), (12, 11)),
        ((6, 1, 12), (12, 11)),
        ((6, 12, 1), (1, 11)),
        ((2, 1, 30), (2, 30, 1)),
        ((4, 40, 30), (30,)),
        ((30,), (4, 30, 40)),
        ((3,), (9, 3, 2)),
        ((5,), (5,)),
        ((301,), (301,)),
    ],
)
def test_matmul_in_every_layout(left, right, dtype):
    a, b = random(left, dtype), random(right, dtype, seed=1)
    expected = a @ b
    ulps = 2 if dtype == "float16" else 100
    for x, y in zip(layouts(a), layouts(b), strict=False):
        for pair in [(x, y), (x, b), (a, y)]:
            close(lamina.matmul(*pair), expected, ulps)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "int64"])
def test_every_small_shape(dtype):
    for m, k, n in itertools.product([0, 1, 2, 5, 8, 9], range(10), range(10)):
        a, b = random((9, m, k), dtype), random((9, k, n), dtype, seed=1)
        close(lamina.matmul(a, b), a @ b)


@pytest.mark.parametrize("dtype", [*INEXACT, "int64"])
def test_large_products(dtype):
    a, b = random((270, 150), dtype), random((150, 300), dtype)
    close(lamina.matmul(a, b), a @ b)
    for x in (a, a.T, a[:, ::2]):
        square = np.asarray(lamina.matmul(x, x.T))
        close(square, x @ x.T.copy())
        assert (square == square.T).all()
    points, turn = random((70_001, 3), dtype), random((3, 3), dtype)
    close(lamina.matmul(points, turn.T), points @ turn.T)


def test_extents_that_are_split():
    long = 2**20 + 5
    a, b = np.round(random((2, long))), np.round(random((long, 3)))
    close(lamina.matmul(a, b), a @ b, 0)
    close(lamina.matmul(a, a.T), a @ a.T, 0)
    close(lamina.matmul(a[0], b), a[0] @ b, 0)
    column, row = a[:1].T.astype("complex64"), np.array([[2, 1j]], "complex64")
    close(lamina.matmul(column, row), column * row, 0)
    close(lamina.matmul(row.T, column.T), row.T * column.T, 0)


def test_repeated_rows_and_special_values():
    a, b = np.broadcast_to(random((12,)), (20, 12)), np.broadcast_to(random((12, 1)), (12, 15))
    close(lamina.matmul(a, b), a.copy() @ b.copy())
    for n in (3, 20):
        x, y = np.zeros((n, n)), np.ones((n, n))
        y[1, 2] = np.inf
        assert (np.isnan(lamina.matmul(x, y)) == lamina.asarray(np.arange(n) == 2)).all()


def test_the_operator_and_out():
    a, b = random((12, 12)), random((12, 12), seed=1)
    x, y = lamina.array(a), lamina.array(b)
    for found in (x @ y, a @ y, x @ b, np.matmul(x, y), a.tolist() @ y):
        assert isinstance(found, lamina.Array)
        close(found, a @ b)
    assert operator.imatmul(x, y) is x
    close(x, a @ b)
    for out in (np.full((12, 12), np.nan), np.zeros((12, 12), "float32").T):
        assert lamina.matmul(a, b, out=out) is out
        close(out, (a @ b).astype(out.dtype))
    out = np.full(12, np.nan)
    close(lamina.matmul(a, b[0], out=out), a @ b[0])
    with pytest.raises(ValueError, match=r"out has shape \(12\)"):
        lamina.matmul(a, b, out=out)
    close(out, a @ b[0])


def test_promotion():
    for first, second in itertools.product(ALL, repeat=2):
        a, b = np.eye(2, 3, dtype=first), np.ones((3, 2), second)
        close(lamina.matmul(a, b), a @ b)
        close(lamina.vecdot(a, b.T), np.vecdot(a, b.T))


@pytest.mark.parametrize("dtype", [*INEXACT, "int16", "uint64", "bool"])
@pytest.mark.parametrize("length", [0, 1, 3, 8, 9, 67, 20_001])
def test_vecdot(length, dtype):
    a, b = random((3, 1, length), dtype), random((2, length), dtype)
    for x, y in zip(layouts(a), layouts(b), strict=True):
        close(lamina.vecdot(x, y), np.vecdot(a, b), 300)
    close(lamina.vecdot(a[:, 0].T, b[0], axis=0), np.vecdot(a[:, 0], b[0]), 300)


def test_long_sums_keep_their_digits():
    x = np.full((3_000_000, 2), 0.1, "float32")
    exact = 3e6 * float(x[0, 0]) ** 2
    assert lamina.vecdot(x, x, axis=0).tolist() == pytest.approx([exact] * 2, rel=1e-5)
    assert float(lamina.vector_norm(x)) == pytest.approx((2 * exact) ** 0.5, rel=1e-5)


def test_outer_and_trace():
    for a in layouts(random((2, 4, 5), "complex64")):
        close(lamina.outer(a[0, 0], a[1, :, 2]), np.outer(a[0, 0], a[1, :, 2]))
        close(lamina.outer(a, a[0, :, :2]), np.einsum("abi,bj->abij", a, a[0, :, :2]))
        for offset in range(-6, 7):
            expected = np.linalg.trace(a, offset=offset).astype("complex64")
            close(lamina.trace(a, offset=offset), expected)
    small = np.full((3, 3), 100, "int8")
    close(lamina.trace(small), np.trace(small))
    close(lamina.trace(small, dtype="float32"), np.float32(300))
    assert lamina.trace(small, offset=-(2**63)).item() == 0


@pytest.mark.parametrize(
    "axes", [0, 1, (0, 2), (-1, 0), ([1, 2], [1, 0]), ((0, -1), (2, 0)), ([], []), (1, [1])]
)
def test_tensordot(axes):
    a, b = random((3, 4, 5)), random((5, 4, 3))
    for x, y in zip(layouts(a), layouts(b), strict=True):
        close(lamina.tensordot(x, y, axes=axes), np.tensordot(a, b, axes))
    close(lamina.tensordot(a, b.transpose(1, 0, 2)), np.tensordot(a, b.transpose(1, 0, 2)))
    close(lamina.tensordot(a, b, np.array([[2], [0]])), np.tensordot(a, b, 1))
    close(lamina.tensordot(a[..., :0], b[:0], 1), np.zeros((3, 4, 4, 3)))


@pytest.mark.parametrize("dtype", [*INEXACT, "int16"])
def test_cov(dtype):
    a = random((2, 11, 40), dtype)
    for x in layouts(a):
        close(lamina.cov(x), [np.cov(a[0]), np.cov(a[1])])
    for options in [{"rowvar": False}, {"bias": True}, {"ddof": 3}, {"y": a[1]}, {"y": a[1, 0]}]:
        close(lamina.cov(a[0], **options), np.cov(a[0], **options))
    close(lamina.cov(a[0, 0]), np.cov(a[0, 0]))
    close(lamina.cov(a[0, 0], a[0, 1]), np.cov(a[0, 0], a[0, 1]))
    if dtype in INEXACT:
        close(lamina.cov(a[0], dtype=dtype), np.cov(a[0], dtype=dtype))


def test_the_batches_of_cov_broadcast():
    m, y = random((3, 1, 2, 9)), random((4, 1, 9))
    close(lamina.cov(m, y), [[np.cov(a, b) for b in y] for a in m[:, 0]])
    close(lamina.cov(m[:, 0], y[0, 0]), [np.cov(a, y[0, 0]) for a in m[:, 0]])


def test_cov_at_its_edges():
    assert lamina.cov([1e9 + 1, 1e9 + 2, 1e9 + 3]).item() == 1
    for count in (0, 1):
        close(lamina.cov(np.ones((2, count))), np.full((2, 2), np.nan))


# ---- Norms ----


@pytest.mark.parametrize("dtype", [*INEXACT, "int8"])
@pytest.mark.parametrize("order", [2, 1, 0, 3, 0.5, -1, np.inf, -np.inf])
def test_vector_norm(order, dtype):
    a = random((3, 4, 21), dtype)
    a[a == 0] = 1
    for axis, keepdims in itertools.product([None, 0, -1, (1, 2), (2, 0), ()], [False, True]):
        options = {"axis": axis, "keepdims": keepdims, "ord": order}
        for x in itertools.islice(layouts(a), 0, None, 3):
            close(lamina.vector_norm(x, **options), np.linalg.vector_norm(a, **options))


@pytest.mark.parametrize("dtype", [*INEXACT, "int8"])
@pytest.mark.parametrize("order", ["fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf])
def test_matrix_norm(order, dtype):
    a = random((3, 4, 12), dtype)
    for x in layouts(a):
        close(lamina.matrix_norm(x, ord=order), np.linalg.matrix_norm(a, ord=order))
    for axis, keepdims in itertools.product([(0, 2), (2, 1)], [False, True]):
        close(lamina.norm(a, order, axis, keepdims), np.linalg.norm(a, order, axis, keepdims))
    close(lamina.norm(a[0], order), np.linalg.norm(a[0], order))


def test_norms_at_their_edges():
    for order in (2, 3):
        assert lamina.vector_norm([complex(np.inf, 1), 1], ord=order).item() == np.inf
    a = random((3, 4, 5))
    close(lamina.norm(a), np.linalg.norm(a))
    close(lamina.norm(a, 3, 1), np.linalg.norm(a, 3, 1))
    rows = [[3e200, 4e200], [3e-200, 4e-200], [0, 0], [3, 4], [np.inf, 1], [np.nan, 1]]
    expected = [5e200, 5e-200, 0, 5, np.inf, np.nan]
    np.testing.assert_allclose(lamina.vector_norm(rows, axis=1), expected, rtol=1e-15)
    np.testing.assert_allclose(lamina.norm(np.array([3e30j, 4e30], "complex64")), 5e30, rtol=1e-6)
    close(lamina.norm(np.array([3000, 4000], "float16")), np.float16(5000))
    for order in (0, 1, 2, 3, np.inf):
        assert lamina.vector_norm(np.ones((2, 0)), axis=1, ord=order).tolist() == [0, 0]
        assert lamina.vector_norm(np.ones((0, 2)), axis=1, ord=order).tolist() == []
    for order in ("fro", "nuc", 1, 2, np.inf):
        assert lamina.matrix_norm(np.ones((2, 0)), ord=order).item() == 0
        assert lamina.matrix_norm(np.ones((0, 2)), ord=order).item() == 0


# ---- Distances ----


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16"])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock", "cosine"])
def test_cdist(metric, dtype):
    def expected(a, b):
        return distance.cdist(a, b, metric).astype("float32" if dtype == "float32" else "float64")

    for m, n, k in [(1, 2, 3), (5, 33, 2), (300, 3, 5), (131, 270, 7), (9, 40, 300), (0, 3, 2)]:
        a, b = random((m, k), dtype), random((n, k), dtype, seed=1)
        for x, y in zip(layouts(a), layouts(b), strict=True):
            close(lamina.cdist(x, y, metric), expected(a, b))
    a, b = random((2, 1, 6, 4), dtype), random((3, 5, 4), dtype)
    close(lamina.cdist(a, b, metric), [[expected(x, y) for y in b] for x in a[:, 0]])


def test_distances_of_near_and_odd_points():
    a = 1e8 + random((20, 3))
    for metric in ("l1", "l2", "cosine"):
        assert (np.diagonal(np.asarray(lamina.cdist(a, a, metric))) == 0).all()
    close(lamina.cdist(a, a, "l2"), distance.cdist(a, a))
    close(lamina.cdist(a, a, "l1"), distance.cdist(a, a, "cityblock"))
    found = lamina.cdist([[1e200, 0]], [[0, 0], [-1e-200, 0], [0, 3], [np.nan, 1]], "cosine")
    close(found, [[np.nan, 2, 1, np.nan]])
    close(lamina.cdist(np.ones((1, 0)), np.ones((2, 0))), [[0.0, 0.0]])
    close(lamina.cdist(np.ones((1, 0)), np.ones((1, 0)), "cosine"), [[np.nan]])


# ---- Ragged and missing data, and refusals ----


@pytest.mark.parametrize("scale", [1e-36, 1e-25, 1e-19, 1e19, 1e30])
def test_single_precision_distances_of_any_size(scale):
    a, b = (random((rows, 5), "float32") * np.float32(scale) for rows in (3, 4))
    differences = a[:, None].astype("float64") - b
    expected = np.linalg.norm(differences, axis=2).astype("float32")
    close(lamina.cdist(a, b), expected, 4)
    close(lamina.cdist(a, b, out=np.empty((3, 4))), expected.astype("float64"), 2**31)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_cosine_distances_of_any_size(dtype):
    directions = np.array([[1, 1], [1, -1], [-1, -1]], dtype)
    for size in (np.finfo(dtype).max, np.finfo(dtype).smallest_subnormal):
        found = lamina.cdist(np.full((1, 2), size), directions, "cosine")
        close(found, np.array([[0, 1, 2]], dtype), 4)


def test_ragged_operands():
    lists = [[[1, 2], [3, 4], [5, 6]], [], [[3, 4]]]
    points = lamina.array(lists, "var * var * 2 * float64")
    assert (points @ [[0, 1], [1, 0]]).tolist() == [[[2, 1], [4, 3], [6, 5]], [], [[4, 3]]]
    assert (points @ [1, 10]).tolist() == [[21, 43, 65], [], [43]]
    assert lamina.cdist(points, [[3, 4]], "l1").tolist() == [[[4], [0], [4]], [], [[0]]]
    assert lamina.vecdot(points, points).tolist() == [[5, 25, 61], [], [25]]
    assert lamina.vector_norm(points, axis=2, ord=1).tolist() == [[3, 7, 11], [], [7]]
    assert lamina.outer(points, points)[2].tolist() == [[[9, 12], [12, 16]]]
    rows = lamina.array([[3.0, -4.0], [], [2.0]])
    assert lamina.vector_norm(rows, axis=1).tolist() == [5, 0, 2]
    assert lamina.vector_norm(rows, axis=1, ord=np.inf).tolist() == [4, 0, 2]
    assert lamina.vector_norm(rows, ord=1).item() == 9
    assert lamina.vecdot(rows, rows).tolist() == [25, 0, 4]
    with pytest.raises(ValueError, match="ragged where it must be fixed; use pad"):
        rows @ [1, 2]
    with pytest.raises(ValueError, match="does not stretch"):
        lamina.vecdot(rows, [1])
    with pytest.raises(ValueError, match="across the ragged lists"):
        lamina.vector_norm(rows, axis=0)
    with pytest.raises(ValueError, match="same lists"):
        lamina.outer(points, points[::-1])


def test_missing_values():
    x = lamina.array([[1, 2], [3, None]], "?float64")
    assert (x[:1] @ x[0]).tolist() == [5]
    for function in (lamina.matmul, lamina.vecdot, lamina.cdist, lamina.solve, lamina.convolve):
        with pytest.raises(ValueError, match=r"x2\[1\]\[1\] is missing; use fill_missing"):
            function(np.eye(2), x)
    with pytest.raises(ValueError, match=r"x\[0\]\[1\] is missing"):
        lamina.det(x.T[::-1])
    with pytest.raises(ValueError, match=r"x\[1\] is missing"):
        lamina.vector_norm(lamina.array([[1.0], None]), axis=1)


A = np.ones((2, 3))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: lamina.matmul(A, A), ValueError, r"matmul: the shapes \(2, 3\) and \(2, 3\)"),
        (lambda: lamina.matmul(A, 2), ValueError, "x2 must have at least one dimension"),
        (lambda: lamina.matmul([A, A], [A.T] * 3), ValueError, r"\(2\) and \(3\) do not broadcast"),
        (lambda: lamina.matmul(["a"], [1]), TypeError, "x1 must hold numbers, not string"),
        (lambda: lamina.vecdot(A, [1]), ValueError, "over 3 and 1"),
        (lambda: lamina.vecdot(A, A, axis=2), IndexError, "axis 2"),
        (lambda: lamina.tensordot(A, A, 3), ValueError, "between 0 and 2"),
        (lambda: lamina.tensordot(A, A, ([0, 0], [0, 0])), ValueError, "repeated"),
        (lambda: lamina.tensordot(A, A, ([0, 1], [0])), ValueError, "same length"),
        (lambda: lamina.tensordot(A, A, ([0.5], [0])), TypeError, "lists of integers"),
        (lambda: lamina.trace([1]), ValueError, "two dimensions"),
        (lambda: lamina.cov(A, dtype="int8"), TypeError, "int8 cannot hold"),
        (lambda: lamina.matrix_norm(A, ord=3), ValueError, "ord of a matrix"),
        (lambda: lamina.norm(A[0], "fro"), ValueError, "ord of a vector"),
        (lambda: lamina.norm([A], 1), ValueError, "one axis or of two"),
        (lambda: lamina.cdist(A, A.T), ValueError, "have 3 elements, but those of x2 have 2"),
        (lambda: lamina.cdist(A, A, "l3"), ValueError, "'l1' or 'l2', not 'l3'"),
        (lambda: lamina.cdist(A, A * 1j), TypeError, "must be real"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
