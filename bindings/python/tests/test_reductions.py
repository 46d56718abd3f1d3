"""Reductions, scans and folds against NumPy and against plain lists."""

import functools
import itertools
import math
import operator
import random
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

import lamina
from lamina import array

ROOT = Path(__file__).parents[3]
DTYPES = ["?", "i1", "u1", "i2", "u2", ">i4", "u4", "i8", "u8", "f2", "f4", ">f8", "c8", "c16"]
NAMES = ["prod", "var", "std", "argmin", "argmax", "any", "all", "count_nonzero"]
SHAPES = [(), (1,), (37,), (2500,), (300, 3), (3, 1100), (1100, 2), (5, 1, 7), (9, 40, 6)]


def numbers(rng, shape, dtype):
    """Many ties and zeros, and products that stay in range."""
    kind = np.dtype(dtype).kind
    if kind in "biu":
        return np.asarray(rng.integers(-3 * (kind == "i"), 4, shape)).astype(dtype)
    values = np.asarray(rng.choice([-1, 1, 1 + 2**-8, 1 - 2**-8], shape))
    return np.asarray(values * 1j ** rng.integers(0, 4, shape) if kind == "c" else values, dtype)


def layouts(a):
    yield a
    if a.ndim > 0:
        yield np.asfortranarray(a)
        yield np.repeat(a, 2, axis=-1)[..., ::-2]


def all_axes(ndim):
    return [c for n in range(1, ndim + 1) for c in itertools.combinations(range(ndim), n)]


def widened(a):
    return a.astype({"f": "f8", "c": "c16"}.get(a.dtype.kind, a.dtype))


def check(result, expected, dtype=None):
    result, dtype = np.asarray(result), np.dtype(dtype or expected.dtype).newbyteorder("=")
    assert (result.shape, result.dtype) == (np.shape(expected), dtype)
    if dtype.kind in "fc":
        eps = np.finfo(dtype).eps
        np.testing.assert_allclose(result, expected, rtol=max(16 * eps, 1e-13), atol=4 * eps)
    else:
        np.testing.assert_array_equal(result, expected)


def last_and_flat(a, axes):
    kept = [n for dim, n in enumerate(a.shape) if dim not in axes]
    return np.moveaxis(a, axes, range(-len(axes), 0)).reshape(*kept, -1)


@pytest.mark.parametrize("dtype", DTYPES)
def test_dense_reductions(dtype):
    rng = np.random.default_rng(1)
    for shape, name in itertools.product(SHAPES, NAMES):
        if name.startswith("arg") and dtype[0] == "c":
            continue
        for a in layouts(numbers(rng, shape, dtype)):
            typed = np.asarray(getattr(np, name)(a.ravel()[:1])).dtype
            for axes in all_axes(a.ndim) or [()]:
                expected = getattr(np, name)(last_and_flat(widened(a), axes), axis=-1)
                check(getattr(lamina, name)(a, axes), expected, typed)


@pytest.mark.parametrize("dtype", DTYPES)
def test_dense_scans(dtype):
    rng = np.random.default_rng(2)
    for shape in [*SHAPES[1:], (70, 80), (0, 3), (3, 0)]:
        for a in layouts(numbers(rng, shape, dtype)):
            typed = np.cumsum(a[:0]).dtype
            check(lamina.cumsum(a), np.cumsum(widened(a)), typed)
            check(lamina.cumprod(a), np.cumprod(widened(a)), typed)
            for axis, initial in itertools.product(range(a.ndim), [False, True]):
                for name in ["cumulative_sum", "cumulative_prod"]:
                    options = {"axis": axis, "include_initial": initial}
                    expected = getattr(np, name)(widened(a), **options)
                    check(getattr(lamina, name)(a, **options), expected, typed)
                check(lamina.diff(a, 1 + initial, axis), np.diff(a, 1 + initial, axis))


def test_special_values():
    rng = np.random.default_rng(3)
    values = [0.0, -0.0, np.inf, -np.inf, np.nan, 1.0]
    for shape, share in itertools.product([(50, 4), (3, 5000)], [0, 0.0003, 0.05]):
        a = rng.choice(values, shape, p=[0.4, 0.4, *[share] * 3, 0.2 - 3 * share])
        for name, axis in itertools.product(["argmin", "argmax", "count_nonzero"], [0, 1, None]):
            check(getattr(lamina, name)(a, axis), getattr(np, name)(a, axis))
    assert lamina.prod(np.arange(1000.0)).value == 0
    assert lamina.prod(np.tile(np.float32([2, 0.5]), 4000)).value == 1
    assert lamina.prod([complex(np.inf, 1)]).value == complex(np.inf, 1)
    assert str(lamina.cumsum([-0.0, -0.0]).value) == "[-0.0, -0.0]"
    for n in [3, 5000]:
        x = array([None] * n + [-np.inf] * 2)
        assert lamina.argmax(x).value == lamina.argmax(x[:, None], 0).value[0] == n
    bools = np.array([0, 2, 255, 1], np.uint8).view(bool)
    assert (lamina.argmax(bools).value, lamina.count_nonzero(bools).value) == (1, 3)
    assert lamina.cumsum(bools).value == [0, 1, 2, 3]


def test_options():
    a = np.random.default_rng(4).integers(-9, 9, (4, 5, 6))
    for name in NAMES:
        expected = getattr(np, name)(a, 1, keepdims=True)
        out = np.zeros_like(expected)
        getattr(lamina, name)(a, 1, keepdims=True, out=out)
        check(out, expected)
    check(lamina.var(a, 0, correction=1.5), np.var(a, 0, correction=1.5))
    check(lamina.std(a, ddof=1, dtype="float32"), np.std(a, ddof=1), "f4")
    check(lamina.prod(a, 2, dtype="int8"), np.prod(a, 2, dtype="i1"))
    check(lamina.argmax(a, dtype="uint8"), np.argmax(a), "u1")
    check(lamina.cumsum(a / 2, 1, "int16"), np.cumsum(a / 2, 1, "i2"))
    check(lamina.count(a, (0, 2)), np.full(5, 24))
    check(lamina.diff(a, 2, 1, prepend=0.5, append=a[:, :2]), np.diff(a, 2, 1, 0.5, a[:, :2]))
    assert lamina.diff(a, 2**62, 1).shape == (4, 0, 6)
    assert math.isnan(lamina.var([1, 2], ddof=2).value)
    for function, overlaps in itertools.product([np.cumsum, np.diff], [False, True]):
        out = a.copy()
        source = out if overlaps else a
        expected = function(a, axis=1)
        target = out[::-1, : expected.shape[1]] if overlaps else out[:, : expected.shape[1]]
        getattr(lamina, function.__name__)(source, axis=1, out=target)
        check(target, expected)


def test_count_of_any_type():
    assert lamina.count([["a", None], [], [None, "b", "c"]], 1).value == [1, 0, 2]
    assert lamina.count([{"a": 1}, None, {"a": None}]).value == 2
    assert lamina.count(lamina.read_csv(b"a,b\n1,x\n2,NA\n")).value == 2
    assert lamina.count(array([["a", None], ["b", "c"]]).T, 1).value == [2, 1]


# ---- Missing values and ragged rows, against lists ----

VALUE_OF = {
    "prod": math.prod,
    "var": lambda xs: np.var(xs) if xs else None,
    "any": any,
    "all": all,
    "count": len,
    "count_nonzero": lambda xs: sum(x != 0 for x in xs),
    "subtract": lambda xs: functools.reduce(operator.sub, xs) if xs else None,
}
PATTERNS = [
    "5 * var", "4 * ?var", "3 * array", "3 * var * 2", "2 * 3 * var", "3 * var * var", "3 * 4",
    "3 * ?var * ?var", "2 * var * 2 * var", "3 * 2 * ?var", "2 * var * var * 3",
]  # fmt: skip


def nested(rng, dims, missing):
    if not dims:
        return None if rng.random() < missing else float(rng.randrange(-2, 3))
    if dims[0] == "?var" and rng.random() < 0.25:
        return None
    count = int(dims[0]) if dims[0].isdigit() else rng.choice([0, 1, 2, 3, 5])
    return [nested(rng, dims[1:], missing) for _ in range(count)]


def leaves(value, ndim, index=()):
    if ndim == 0:
        yield index, value
    else:
        for i, item in enumerate(value or []):
            yield from leaves(item, ndim - 1, (*index, i))


def samples(pattern):
    rng, dims = random.Random(pattern), pattern.split(" * ")
    for missing in [0, 0.3] * 4:
        value = nested(rng, dims, missing)
        x = array(value, type=f"{pattern} * {'?' * (missing > 0)}float64")
        yield x, value, len(dims)
        yield x[::-2], value[::-2], len(dims)


def expected_of(name, slots, axes):
    present = [(i, x) for i, (_, x) in enumerate(slots) if x is not None]
    if not name.startswith("arg"):
        return VALUE_OF[name]([x for _, x in present])
    if not present:
        return None
    rank, _ = (min if name == "argmin" else max)(present, key=lambda pair: pair[1])
    return slots[rank][0][axes[0]] if len(axes) == 1 else rank


@pytest.mark.parametrize("pattern", PATTERNS)
def test_ragged_reductions(pattern):
    for x, value, ndim in samples(pattern):
        for axes in all_axes(ndim):
            slots = {}
            for index, leaf in leaves(value, ndim):
                key = tuple(i for dim, i in enumerate(index) if dim not in axes)
                slots.setdefault(key, []).append((index, leaf))
            # The result has the lists that a sum has, and is missing wherever that is.
            sums = dict(leaves(lamina.sum(x, axes).value, ndim - len(axes)))
            assert slots.keys() <= sums.keys()
            for name in [*VALUE_OF, "argmin", "argmax"]:
                if name == "subtract":
                    result = lamina.reduce(lamina.subtract, x, axes)
                else:
                    result = getattr(lamina, name)(x, axes)
                expected = {
                    key: None if total is None else expected_of(name, slots.get(key, []), axes)
                    for key, total in sums.items()
                }
                found = dict(leaves(result.value, ndim - len(axes)))
                assert found == (pytest.approx(expected) if name == "var" else expected), name


def mapped(value, depth, function, index=()):
    if depth == 0:
        return function(index, value)
    if value is None:
        return None
    return [mapped(item, depth - 1, function, (*index, i)) for i, item in enumerate(value)]


def running_sums(value, ndim, axis):
    totals = {}

    def add(index, leaf):
        if leaf is None:
            return None
        key = index[:axis] + index[axis + 1 :]
        totals[key] = totals.get(key, 0) + leaf
        return totals[key]

    return mapped(value, ndim, add)


def blank(dims):
    if not dims:
        return 0.0
    return [blank(dims[1:])] * int(dims[0]) if dims[0].isdigit() else []


def minus(later, earlier):
    if later is None or earlier is None:
        return None
    if isinstance(later, float):
        return later - earlier
    return [minus(a, b) for a, b in zip(later, earlier, strict=True)]


def along(value, axis, function):
    return mapped(value, axis, lambda _, items: None if items is None else function(items))


def differences(items):
    return [minus(b, a) for a, b in itertools.pairwise(items)]


@pytest.mark.parametrize("pattern", PATTERNS)
def test_ragged_scans(pattern):
    dims = pattern.split(" * ")
    for x, value, ndim in samples(pattern):
        flat = [leaf for _, leaf in leaves(value, ndim)]
        assert lamina.cumsum(x).value == running_sums(flat, 1, 0)
        for axis in range(ndim):
            sums, zero = running_sums(value, ndim, axis), blank(dims[axis + 1 :])
            assert lamina.cumulative_sum(x, axis).value == sums
            result = lamina.cumulative_sum(x, axis, include_initial=True)
            assert result.value == along(sums, axis, functools.partial(operator.add, [zero]))
            try:
                expected = along(value, axis, differences)
            except ValueError:
                with pytest.raises(ValueError, match="has lengths"):
                    lamina.diff(x, axis=axis)
                continue
            assert lamina.diff(x, axis=axis).value == expected
            if all(dim.isdigit() for dim in dims[axis + 1 :]):
                padded = along(value, axis, functools.partial(operator.add, [zero]))
                assert lamina.diff(x, 1, axis, 0).value == along(padded, axis, differences)


def test_outer_differences_with_edges():
    x = array([[1, 2], [4, 8]], type="2 * var * int64")
    assert lamina.diff(x, 1, 0, 0, 10).value == [[1, 2], [3, 6], [6, 2]]


def test_missing_values_that_are_not_skipped():
    x = array([[1, None, 0], [1, None], [0, None], [2, 4], []])
    options = {"axis": 1, "skip_missing": False}
    assert lamina.any(x, **options).value == [True, True, None, True, False]
    assert lamina.all(x, **options).value == [False, None, False, True, True]
    assert lamina.reduce(lamina.logical_or, x, **options).value == [True, True, None, True, False]
    for name, last in [("prod", [8, 1]), ("var", [1, None]), ("argmax", [1, None])]:
        assert getattr(lamina, name)(x, **options).value == [None] * 3 + last
    assert lamina.count(x, **options).value == [None] * 3 + [2, 0]


# ---- reduce and fold ----

FOLDED = ["add", "multiply", "minimum", "maximum", "subtract", "floor_divide", "divide"]
FOLDED += ["bitwise_and", "bitwise_or", "bitwise_xor", "logical_and", "logical_or"]


@pytest.mark.parametrize("name", FOLDED)
def test_reduce_and_fold(name):
    rng = np.random.default_rng(5)
    ours, theirs = getattr(lamina, name), getattr(np, name)
    for dtype, shape in itertools.product(["i1", "u2", "f4"], [(7,), (9, 1100), (1100, 2)]):
        if "bitwise" in name and dtype == "f4":
            continue
        for a, axis in itertools.product(layouts(numbers(rng, shape, dtype)), [0, -1]):
            wide = a.astype(dtype[0] + "8")
            with warnings.catch_warnings(action="ignore"):
                expected = theirs.reduce(wide, axis)
                started = theirs.reduce(wide, axis, initial=3)
            check(lamina.reduce(ours, a, axis), expected)
            check(lamina.fold(ours, 3, a, axis=axis), started)


def test_reduce_and_fold_options():
    x = array([[1, 2, 3], [4, 5, 6]], dtype="int8")
    assert lamina.reduce(lamina.subtract, x, axes=None).value == -19
    assert lamina.reduce(lamina.multiply, x, None, "int8").value == 720 - 3 * 256
    assert lamina.reduce(lamina.add, x > 1, 1, keepdims=True).value == [[2], [3]]
    assert lamina.reduce(lamina.bitwise_and, x[:0]).value == [-1] * 3
    assert lamina.reduce(lamina.add, 5).value == 5
    assert lamina.reduce(lamina.fill_missing, [[None, 2], [3, 4]]).value == [3, 2]
    assert lamina.fold(lamina.subtract, [10, 20, 30], x).value == [5, 13, 21]
    assert lamina.fold(lamina.maximum, [9, 0], x, axis=1).value == [9, 6]
    assert lamina.fold(lamina.maximum, 2, [[1, 5], [], [None]], axis=1).value == [5, 2, 2]
    assert lamina.fold(lamina.subtract, 0.5, [[1, 5], [], [2]], axis=0).value == [-2.5, -4.5]
    assert lamina.vfold(x, f=lamina.add, acc=100).value == 121
    assert lamina.vfold([0, 2, 1], [9, 3, 8], f=lamina.clip, acc=5).value == 3
    for narrow, wide in lamina.maxcast.items():
        assert lamina.reduce(lamina.add, array([1], dtype=narrow), skip_missing=False).dtype == wide


def test_the_number_of_threads_changes_nothing():
    rng = np.random.default_rng(6)
    a = rng.normal(1, 0.01, (300, 1500))
    ragged = array([[*rng.normal(1, 0.01, n)] for n in [0, 70000, *rng.integers(0, 9, 9000)]])
    names = ["prod", "var", "argmin", "cumsum", "cumprod", "count_nonzero"]
    cases = list(itertools.product(names, [a, ragged], [0, 1, None]))
    results = []
    try:
        for threads in [1, 3]:
            lamina.set_max_threads(threads)
            results.append([getattr(lamina, name)(x, axis) for name, x, axis in cases])
    finally:
        lamina.set_max_threads(0)
    for one, three in zip(*results, strict=True):
        assert one.equals(three, equal_missing=True)


def test_kmeans_example():
    path = ROOT.parent / "shared/data/iris.csv"
    if not path.exists():
        pytest.skip("the sample data are absent")
    points = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(4))
    centres = points[::50]
    for _ in range(100):
        nearest = ((points[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
        centres = np.stack([points[nearest == i].mean(axis=0) for i in range(3)])
    command = [sys.executable, ROOT / "docs/examples/kmeans.py", path]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert lines == [str(np.bincount(nearest).tolist()), str(centres.round(4).tolist())]
