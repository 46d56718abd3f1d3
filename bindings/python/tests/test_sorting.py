"""Sorting, searching and grouping, against NumPy and against plain lists."""

import bisect
import math
import operator
import random
import runpy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lamina

ROOT = Path(__file__).parents[3]
REALS = ["?", "i1", "u1", "i2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", ">i4", ">f8"]
LEVELS = ["low", "mid", "high"]


def numbers(dtype, shape, seed=0):
    rng = np.random.default_rng(seed)
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        x = rng.integers(info.min, info.max, shape, dtype.newbyteorder("="), endpoint=True)
        special = np.array([info.min, info.max, 0], x.dtype)
    else:
        x = rng.normal(size=shape)
        special = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0]
    return np.where(rng.random(shape) < 0.1, rng.choice(special, shape), x).astype(dtype)


def same(ours, theirs):
    ours = np.asarray(ours)
    theirs = np.asarray(theirs)
    assert_array_equal(ours, theirs.astype(theirs.dtype.newbyteorder("=")), strict=True)


class Reversed:
    def __init__(self, value):
        self.value = value

    def __eq__(self, other):
        return self.value == other.value

    def __lt__(self, other):
        return self.value > other.value


def key(value, descending=False):
    """The documented order, of plain values."""
    if value is None:
        return (2,)
    if isinstance(value, dict | tuple | list):
        fields = value.values() if isinstance(value, dict) else value
        return (0, tuple(key(field, descending) for field in fields))
    if value != value:
        return (1,)
    if isinstance(value, complex):
        return key((value.real, value.imag), descending)
    value = LEVELS.index(value) if value in LEVELS else value
    return (0, Reversed(value) if descending else value)


def order(values, descending=False):
    return sorted(range(len(values)), key=lambda i: key(values[i], descending))


def word(rng):
    stem = rng.choice(["", "k", "abcdefg", "abcdefghijkl", "é" * 90])
    return stem + "".join(rng.choices("\0az\U0001f600", k=rng.randrange(4)))


def maybe(make):
    return lambda rng: None if rng.random() < 0.15 else make(rng)


def one_of(*values):
    return lambda rng: rng.choice(values)


real = one_of(math.nan, math.inf, -0.0, 0.0, 1.5, 1.5000000000000002, -2.0)
KINDS = {
    "?float64": maybe(real),
    "?float32": maybe(one_of(math.nan, 0.5, -0.0, 0.0)),
    "?bfloat16": maybe(one_of(math.nan, 0.5, -3.0)),
    "?int64": maybe(one_of(-(2**63), 2**63 - 1, 0, 1)),
    "?int32": maybe(one_of(-(2**31), 2**31 - 1, 0, 1)),
    "?uint8": maybe(lambda rng: rng.randrange(256)),
    "?complex128": maybe(lambda rng: complex(real(rng), real(rng))),
    "string": word,
    "?string": maybe(word),
    "?bytes": maybe(lambda rng: word(rng).encode() + rng.choice([b"", b"\xe9"])),
    "bytes(align=16)": one_of(b"", b"a", b"\xff"),
    "?fixed_string(3, 'utf16')": maybe(one_of("", "a", "\uffff", "\U0001f600")),
    "categorical('low', NA, 'mid', 'high')": maybe(one_of(*LEVELS)),
    "(float64, ?string, 2 * int8)": lambda rng: (
        real(rng),
        maybe(word)(rng),
        [rng.randrange(2), rng.randrange(2)],
    ),
    "?{a: ?int64, b: ?float64}": maybe(
        lambda rng: {"a": maybe(one_of(-(2**63), 5))(rng), "b": maybe(real)(rng)}
    ),
}


def items(dtype, count, seed=0):
    rng = random.Random(seed)
    values = [KINDS[dtype](rng) for _ in range(count)]
    return values, lamina.array(values, type=f"{count} * {dtype}")


@pytest.mark.parametrize("dtype", REALS)
def test_sorts_match_numpy(dtype):
    for shape in [(0,), (1,), (3, 0), (97,), (40, 33), (9, 513), (4, 5, 6), (40000,)]:
        x = numbers(dtype, shape)[::-1]
        for axis in [None, *range(x.ndim)]:
            expected = np.sort(x, axis, kind="stable")
            ours = lamina.sort(x, axis=axis)
            same(ours, expected)
            same(np.signbit(np.asarray(ours)), np.signbit(expected))
            same(lamina.argsort(x, axis=axis), np.argsort(x, axis, kind="stable"))


def patterns(n):
    rng = np.random.default_rng(1)
    i = np.arange(n)
    yield from (i, i[::-1], i * 0, i % 7 - 3, np.minimum(i, n - i), i << 40)
    yield 1 << (i % 63)
    yield rng.integers(0, 9000, n) * 1_000_003
    yield rng.integers(0, 50, n) + (rng.integers(-1, 2, n) << 62)
    yield np.exp(rng.normal(size=n) * 50)
    yield np.append(1 + rng.permutation(n - 1) * 2.0**-52, -1e300)


@pytest.mark.parametrize("x", list(patterns(70000)))
def test_patterns(x):
    expected = np.argsort(x, kind="stable")
    same(lamina.sort(x), x[expected])
    same(lamina.argsort(x), expected)
    same(lamina.top_k(x, 50, mode="smallest")[1], expected[:50])
    same(lamina.median(x), np.median(x))
    for ours, theirs in zip(lamina.unique_all(x), np.unique(x, True, True, True), strict=True):
        same(ours, theirs)
    same(lamina.unique(x, return_counts=True)[1], np.unique(x, return_counts=True)[1])


@pytest.mark.parametrize("dtype", KINDS)
@pytest.mark.parametrize("count", [0, 30, 1500])
def test_every_kind_of_key(dtype, count):
    values, x = items(dtype, count)
    for descending in [False, True]:
        expected = order(values, descending)
        assert lamina.argsort(x, descending=descending).tolist() == expected
        assert repr(lamina.sort(x, descending=descending).tolist()) == repr(
            [values[i] for i in expected]
        )
        mode = "largest" if descending else "smallest"
        assert lamina.top_k(x, count // 10, mode=mode)[1].tolist() == expected[: count // 10]

    groups = {}
    for i in order(values):
        groups.setdefault(key(values[i]), []).append(i)
    groups = list(groups.values())
    keys, grouped = lamina.group_by(np.arange(count), x)
    assert grouped.tolist() == groups
    assert repr(keys.tolist()) == repr([values[group[0]] for group in groups])
    _, firsts, inverse, counts = lamina.unique(x, True, True, True)
    assert firsts.tolist() == [group[0] for group in groups]
    assert counts.tolist() == [len(group) for group in groups]
    assert inverse.tolist() == [
        g for _, g in sorted((i, g) for g, m in enumerate(groups) for i in m)
    ]

    stock = sorted(map(key, values))
    for sought, y in [items(dtype, 3, seed=1), items(dtype, 60, seed=2)]:
        for side, find in [("left", bisect.bisect_left), ("right", bisect.bisect_right)]:
            expected = [None if v is None else find(stock, key(v)) for v in sought]
            assert lamina.searchsorted(lamina.sort(x), y, side=side).tolist() == expected
            assert lamina.searchsorted(x, y, side, lamina.argsort(x)).tolist() == expected
        expected = [None if v is None else key(v) in stock and "nan" not in repr(v) for v in sought]
        assert lamina.isin(y, x).tolist() == expected


@pytest.mark.parametrize("dtype", KINDS)
def test_every_kind_of_value(dtype):
    values, x = items(dtype, 400)
    _, groups = lamina.group_by(x[::-1], np.arange(400) % 3)
    assert repr(groups.tolist()) == repr([values[::-1][i::3] for i in range(3)])


def test_many_distinct_strings():
    rng = random.Random(0)
    values = [word(rng) + str(rng.randrange(10**5)) + word(rng) for _ in range(20000)] * 2
    assert lamina.sort(values).tolist() == sorted(values)
    assert lamina.unique(values).tolist() == sorted(set(values))


@pytest.mark.parametrize("dtype", ["?float64", "?int32", "?string"])
def test_ragged_rows(dtype):
    rng = random.Random(0)
    rows = [[KINDS[dtype](rng) for _ in range(rng.choice([0, 1, 5, 9, 40]))] for _ in range(60)]
    rows[7] = None
    x = lamina.array(rows, type=f"var * ?var * {dtype}")[1:]
    rows = rows[1:]
    assert lamina.argsort(x).tolist() == [row and order(row) for row in rows]
    assert repr(lamina.sort(x).tolist()) == repr([row and sorted(row, key=key) for row in rows])
    best, places = lamina.top_k(x, 3)
    assert places.tolist() == [row and order(row, True)[:3] for row in rows]
    assert repr(best.tolist()) == repr([r and [r[i] for i in order(r, True)[:3]] for r in rows])

    down, lists = lamina.sort(x, axis=0).tolist(), lamina.argsort(x, axis=0).tolist()
    for j in range(40):
        long = [i for i, row in enumerate(rows) if row and len(row) > j]
        expected = [long[i] for i in order([rows[i][j] for i in long])]
        assert [lists[i][j] for i in long] == expected
        assert repr([down[i][j] for i in long]) == repr([rows[i][j] for i in expected])


def test_fixed_dimensions_under_lists():
    rows = [numbers("i4", (n, 3), n) for n in (4, 1, 7)]
    x = lamina.array([row.tolist() for row in rows], type="var * var * 3 * int32")
    for axis in [1, 2]:
        assert lamina.sort(x, axis).tolist() == [np.sort(r, axis - 1).tolist() for r in rows]
        assert lamina.median(x, axis).tolist() == [np.median(r, axis - 1).tolist() for r in rows]
    assert lamina.top_k(x, 2, 1)[0].tolist() == [np.sort(r, 0)[::-1][:2].tolist() for r in rows]
    assert lamina.median(x, (0, 1)).tolist() == np.median(np.concatenate(rows), 0).tolist()
    columns = [[r[j] for r in rows if len(r) > j] for j in range(7)]
    assert lamina.median(x, 0).tolist() == [np.median(c, 0).tolist() for c in columns]
    assert lamina.median(x, (0, 2)).tolist() == [np.median(c) for c in columns]


@pytest.mark.parametrize("dtype", REALS)
def test_sets_and_searches_match_numpy(dtype):
    x = numbers(dtype, (30, 40))
    for ours, theirs in zip(lamina.unique(x, True, True, True), np.unique(x, 1, 1, 1), strict=True):
        same(np.asarray(ours).astype(theirs.dtype.newbyteorder("=")), theirs)
    assert len(lamina.unique_values(x)) == len(np.unique_values(x))
    same(lamina.unique_counts(x)[1], np.unique(x, return_counts=True, equal_nan=False)[1])
    for other in [x[::7, :3], numbers("i1", 50), numbers("f4", 50)]:
        same(lamina.isin(x, other, invert=True), np.isin(x, other, invert=True))
        stock = np.sort(other, axis=None)
        same(lamina.searchsorted(stock, x, side="right"), np.searchsorted(stock, x, side="right"))


def test_unique_along_an_axis():
    x = np.random.default_rng(0).integers(0, 2, (2, 2, 40))
    for axis in range(3):
        expected = np.unique(x, True, True, True, axis)
        for ours, theirs in zip(lamina.unique(x, True, True, True, axis), expected, strict=True):
            same(ours, theirs)


def test_integers_of_mixed_sign_are_compared_exactly():
    signed, unsigned = (
        np.array([-1, 2**53 + 1, 2**63 - 1]),
        np.array([2**53, 2**63, 2**64 - 1], "u8"),
    )
    assert lamina.isin(signed, unsigned).tolist() == [False] * 3
    assert lamina.searchsorted(unsigned, signed).tolist() == [0, 1, 1]
    assert lamina.searchsorted(np.array([1, 2], "u1"), -1).tolist() == 0
    assert lamina.isin(["a"], []).tolist() == [False]


@pytest.mark.parametrize("method", ["linear", "lower", "higher", "nearest", "midpoint"])
@pytest.mark.parametrize("dtype", ["i2", "u8", "f4", "f8"])
def test_quantiles_match_numpy(method, dtype):
    x = (np.random.default_rng(0).random((3, 4, 1101)) * 1000).astype(dtype)
    if x.dtype.kind == "f":
        x[1, 2, 3] = np.nan
    for axis in [None, 0, 2, (0, 2)]:
        for q in [0.0, 0.37, 1.0, [0.5, 0.1], [0, 0.25, 0.5, 0.75, 1], []]:
            expected = np.quantile(x, q, axis, method=method, keepdims=axis == 0)
            ours = np.asarray(lamina.quantile(x, q, axis, method=method, keepdims=axis == 0))
            assert ours.shape == expected.shape
            assert_allclose(ours, expected, rtol=1e-6 if dtype == "f4" else 1e-14)
        same(lamina.median(x, axis), np.median(x, axis))


def test_median_of_missing_and_ragged():
    x = lamina.array([[4, None, 1], None, [], [None], [7, 2, 3]])
    assert lamina.median(x, axis=1).tolist() == [2.5, None, None, None, 3]
    assert lamina.median(x, axis=1, skip_missing=False).tolist() == [None] * 4 + [3]
    assert lamina.median(x, axis=0).tolist() == [5.5, 2, 2]
    assert lamina.median(x).tolist() == 3
    assert lamina.quantile(x, [0, 1], 1).tolist() == [
        [n, None, None, None, m] for n, m in [(1, 2), (4, 7)]
    ]
    assert lamina.median([None, 9.0, 1.0] * 1000).tolist() == 5
    assert math.isnan(lamina.median(np.zeros(0)).tolist())
    assert lamina.median([1e308, 1.5e308]).tolist() == 1.25e308
    assert lamina.quantile([-math.inf, 1], 0.25).tolist() == -math.inf


def test_histograms_match_numpy():
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=50000).round(2), rng.random(50000)
    for options in [
        {},
        {"bins": 300, "range": (-1.5, 1.5)},
        {"bins": [-1, 0, 0, 0.07, 2]},
        {"weights": weights},
        {"bins": 7, "range": [0, 1.0], "density": True},
    ]:
        (sums, edges), expected = lamina.histogram(x, **options), np.histogram(x, **options)
        assert_allclose(np.asarray(sums), expected[0], rtol=1e-11, strict=True)
        same(edges, expected[1].astype("f8"))
    for edge_case in [np.zeros(0), np.full(3, 5)]:
        for ours, theirs in zip(lamina.histogram(edge_case), np.histogram(edge_case), strict=True):
            same(ours, theirs)
    for dtype in ["?", "u1", "i8"]:
        k = rng.integers(0, 200, 50000).astype(dtype)
        same(lamina.bincount(k, minlength=9), np.bincount(k, minlength=9))
        assert_allclose(np.asarray(lamina.bincount(k, weights)), np.bincount(k, weights))


def test_histograms_of_missing_and_ragged():
    x = lamina.array([[0, None, 2], [], [2], [1]])
    assert lamina.bincount(x).tolist() == [1, 1, 2]
    assert lamina.bincount(x, [[0.5], [1], [2], [None]]).tolist() == [0.5, 0, 2.5]
    assert lamina.bincount([]).tolist() == []
    assert lamina.histogram(x, 2)[0].tolist() == [1, 3]
    assert lamina.histogram([math.nan, 1, math.inf], 2, (0, 2))[0].tolist() == [0, 1]


@pytest.mark.parametrize("name", ["eq", "ne", "lt", "le", "gt", "ge"])
@pytest.mark.parametrize(
    "dtype",
    [d for d in KINDS if d.lstrip("?").startswith(("s", "b", "fi", "ca")) and "float" not in d],
)
def test_comparisons(name, dtype):
    relation = getattr(operator, name)

    def expected(a, b):
        return None if a is None or b is None else relation(key(a), key(b))

    (left, x), (right, y) = items(dtype, 70), items(dtype, 20, seed=1)
    assert relation(x[:, None], y).tolist() == [[expected(a, b) for b in right] for a in left]
    for b in right[:5]:
        if b is not None:
            assert relation(x, b).tolist() == [expected(a, b) for a in left]
    rows = [left[:3], [], left[3:9]]
    ragged = lamina.array(rows, type=f"var * var * {dtype}")
    assert relation(ragged, y[:3, None]).tolist() == [
        [expected(a, b) for a in row] for row, b in zip(rows, right, strict=False)
    ]


def test_equaln_and_categoricals():
    x = lamina.array(["mid", None, "high"], type="3 * categorical('low', NA, 'mid', 'high')")
    other = lamina.array(["mid", None, "x"], type="3 * ?categorical('x', 'mid')")
    assert (x == other).tolist() == [True, None, False]
    assert lamina.equaln(x, other).tolist() == [True, True, False]
    assert lamina.equaln(["a", None, None], ["a", None, "a"]).tolist() == [True, True, False]
    assert (x == "absent").tolist() == [False, None, False]
    assert lamina.isin(x, ["high", "absent"]).tolist() == [False, None, True]
    assert (lamina.array([2, 1], type="2 * categorical(2, 1)") < 1.0).tolist() == [True, False]
    with pytest.raises(ValueError, match="is not a level"):
        lamina.less(x, "absent")
    with pytest.raises(TypeError, match="different levels"):
        lamina.less(x, other)


def test_out():
    x = np.array([3.0, 1, 3])
    lamina.sort(x, out=x)
    assert x.tolist() == [1, 3, 3]
    values, counts = np.zeros(2), np.zeros(2, "i8")
    with pytest.raises(ValueError, match="out has shape"):
        lamina.unique_counts(x, out=(values, counts[:1]))
    assert values.tolist() == [0, 0]
    lamina.unique_counts(x, out=(values, counts))
    assert (values.tolist(), counts.tolist()) == ([1, 3], [1, 2])


def summarise(name, *columns):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"{name} is not here")
    example = runpy.run_path(str(ROOT / "docs/examples/group_statistics.py"))
    keys, *results = example["summarise"](path, "species", *columns)
    table = np.genfromtxt(path, delimiter=",", names=True, usecols=columns)
    x = np.stack([table[column] for column in columns], axis=1)
    complete = x[~np.isnan(x).any(axis=1)]
    means, covariance, standardised = (np.array(result.tolist()) for result in results)
    assert_allclose(covariance, np.cov(complete.T))
    assert_allclose(standardised, np.corrcoef(complete.T))
    return keys.tolist(), means, covariance


def test_example_on_penguins():
    keys, means, _ = summarise("penguins.csv", "bill_length_mm", "body_mass_g")
    assert keys == ["Adelie", "Chinstrap", "Gentoo"]
    assert_allclose(means[:, 1], [3700.6623, 3733.0882, 5076.0163], atol=5e-5, rtol=0)


def test_example_on_iris():
    columns = ["sepal_length", "sepal_width", "petal_length", "petal_width"]
    _, means, covariance = summarise("iris.csv", *columns)
    assert_allclose(means.mean(axis=0), [5.843333, 3.057333, 3.758, 1.199333], atol=5e-7, rtol=0)
    assert_allclose(covariance[0], [0.6856935, -0.0424340, 1.2743154, 0.5162707], atol=5e-8, rtol=0)


def test_searchsorted_never_reads_under_missing_values():
    # With a gap before the end x1 is out of order, but equal arrays still give equal places.
    for gap in range(7):
        places = []
        for hidden in -9, 99:
            is_gap = np.arange(7) == gap
            x = np.ma.array(np.where(is_gap, hidden, np.arange(7)), mask=is_gap)
            places.append(lamina.searchsorted(x, list(range(8))).value)
        assert places[0] == places[1]
