"""Calls that spare memory on large operands: that their values are right, and that they do."""

import numpy as np
import pytest

import lamina
from lamina import asarray

RNG = np.random.default_rng(12)
SIZE = 1_100_003  # more than two slabs on two threads


@pytest.fixture(autouse=True)
def _two_threads():
    lamina.set_max_threads(2)
    yield
    lamina.set_max_threads(0)


def same(actual, expected):
    np.testing.assert_array_equal(np.asarray(actual), expected, strict=True)


def close(actual, expected):
    np.testing.assert_allclose(np.asarray(actual), expected, rtol=1e-9, atol=1e-12, strict=True)


def line_of(kind):
    match kind:
        case "distinct":
            return RNG.standard_normal(SIZE)
        case "ties":
            return RNG.integers(-50_000, 50_000, SIZE) * 1_000_003
        case "close":  # they differ only in bits that a key has no room for
            return np.append(1 + RNG.integers(0, 5000, SIZE - 1) * 2.0**-52, -1e300)
        case "specials":
            a = RNG.standard_normal(SIZE).astype("f4")
            a[::3] = RNG.choice([np.nan, 0.0, -0.0, np.inf, -np.inf], len(a[::3]))
            return a
        case "falling":
            return np.arange(2 * SIZE, dtype="i4")[::-2]
    return np.full(SIZE, 7.5)


KINDS = ["distinct", "ties", "close", "specials", "falling", "constant"]


@pytest.mark.parametrize("kind", KINDS)
def test_positions_in_one_long_lane(kind):
    a = line_of(kind)
    rising, falling = np.argsort(a, kind="stable"), np.argsort(-a, kind="stable")
    same(lamina.argsort(a), rising)
    same(lamina.argsort(a, descending=True), falling)
    for k in 1, 1000:
        values, positions = lamina.top_k(a, k, mode="smallest")
        same(positions, rising[:k])
        same(values, a[rising[:k]])
        same(lamina.top_k(a, k)[1], falling[:k])


@pytest.mark.parametrize("kind", KINDS)
def test_quantiles_of_one_long_lane(kind):
    a = line_of(kind).astype("f8")
    for shares in [0.5], [0, 0.01, 0.3, 0.3, 0.99, 1], np.linspace(0, 1, 20):
        same(lamina.quantile(a, shares, method="lower"), np.quantile(a, shares, method="lower"))


def test_a_long_lane_with_missing_values():
    a, keep = line_of("ties"), RNG.random(SIZE) < 0.8
    x = lamina.mask(a, keep)
    order = np.argsort(np.where(keep, a, 2**62), kind="stable")
    same(lamina.argsort(x), order)
    same(lamina.top_k(x, 50, mode="smallest")[1], order[:50])
    assert lamina.median(x).value == np.median(a[keep])


@pytest.mark.parametrize("descending", [False, True])
def test_every_float16_is_sorted_by_counting(descending):
    a = RNG.integers(0, 1 << 16, SIZE, "u2").view("f2")
    with np.errstate(invalid="ignore"):
        wide = a.astype("f4")
    expected = a[np.argsort(-wide if descending else wide, kind="stable")]
    actual = np.asarray(lamina.sort(a, descending=descending))
    same(actual, expected)
    same(np.signbit(actual[actual == 0]), np.signbit(expected[expected == 0]))


def test_counting_puts_missing_values_last():
    a, keep = RNG.integers(-128, 128, SIZE, "i1"), RNG.random(SIZE) < 0.8
    result = lamina.sort(lamina.mask(a, keep))
    same(result[: keep.sum()], np.sort(a[keep]))
    assert lamina.is_missing(result[keep.sum() :]).all().value


@pytest.mark.parametrize("kind", ["distinct", "ties", "specials"])
def test_searches_among_many(kind):
    a = line_of(kind)
    wanted = np.concatenate([a[:3000], a[:3000] + 1])
    sorter = np.argsort(a, kind="stable")
    for side in "left", "right":
        expected = np.searchsorted(a[sorter], wanted, side)
        same(lamina.searchsorted(a[sorter], wanted, side), expected)
        same(lamina.searchsorted(a, wanted, side, sorter), expected)
    same(lamina.isin(a, wanted), np.isin(a, wanted))
    same(lamina.isin(wanted, a), np.isin(wanted, a))


@pytest.mark.parametrize("distinct", [3, 20_000, 500_000])
def test_distinct_elements_of_many(distinct):
    a = RNG.integers(0, distinct, SIZE) * 0.5
    a[[5, SIZE - 2, SIZE - 1]] = np.nan, np.nan, -1
    same(lamina.unique(a), np.unique(a))
    options = {"return_index": True, "return_counts": True}
    for actual, expected in zip(lamina.unique(a, **options), np.unique(a, **options), strict=True):
        same(actual, expected)


@pytest.mark.parametrize(("shape", "axis"), [(SIZE, 0), ((1100, 1001), 0), ((3, 400_000), 1)])
def test_differences_across_slabs(shape, axis):
    a = RNG.integers(-999, 999, shape)
    for options in {"n": 3}, {"prepend": 7}, {"n": 2, "prepend": 1, "append": 2}:
        same(lamina.diff(a, axis=axis, **options), np.diff(a, axis=axis, **options))


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_running_sums_of_a_transpose(axis):
    a = RNG.integers(-999, 999, (50, 110, 201))
    same(lamina.cumsum(asarray(a).T, axis=axis), np.cumsum(a.T, axis=axis))


@pytest.mark.parametrize("dtype", ["i4", "i8", ">i8", "u4"])
def test_many_indices_of_any_type(dtype):
    a = RNG.random(SIZE)
    indices = RNG.integers(0 if dtype == "u4" else -SIZE, SIZE, SIZE).astype(dtype)
    same(asarray(a)[indices], a[indices])
    same(lamina.take_along_axis(a, indices[::-1]), a[indices[::-1]])
    indices[SIZE - 3] = SIZE + 5
    for select in lamina.take, lamina.take_along_axis:
        with pytest.raises(IndexError, match=str(SIZE + 5)):
            select(a, indices)


def test_algebra_of_large_operands():
    a, b = RNG.standard_normal((400_000, 3)), RNG.integers(-9, 9, (400_000, 3), "i4")
    close(lamina.cov(a + 100, rowvar=False), np.cov(a + 100, rowvar=False))
    close(lamina.cross(a, b), np.cross(a, b))
    close(lamina.vecdot(a, b), np.vecdot(a, b))
    for order in 1, 2, 3, np.inf:
        close(lamina.vector_norm(a, ord=order), np.linalg.vector_norm(a, ord=order))


MEASURING = """
    from pathlib import Path
    import lamina as lm

    def status(field):
        return 1024 * int(Path("/proc/self/status").read_text().partition(field)[2].split()[0])

    def size(x):
        return lm.flatten(x).nbytes + 8 * len(x) if None in x.shape else x.nbytes

    lm.set_max_threads(2)
    lm.set_cache_limit(0)
    a = lm.random_uniform(8_000_000, seed=1)
    k = (a * 100).astype("int32")
    matrix = a.reshape((8000, 1000))
    rows = lm.unflatten(a, lm.full(800_000, 10))
    for line in LINES:
        Path("/proc/self/clear_refs").write_text("5")
        before = status("VmRSS:")
        result = eval(line)
        extra = status("VmHWM:") - before - size(result)
        assert extra < a.nbytes / 2, (line, extra)
        del result
        print(line)
"""


def test_no_call_holds_a_copy_of_its_operand(run_python):
    lines = [
        "lm.argsort(a)",
        "lm.top_k(a, 5)[0]",
        "lm.median(a)",
        "lm.median(rows, axis=1)",
        "lm.searchsorted(a, a[:10])",
        "lm.isin(a, [0.5])",
        "lm.unique(k)",
        "lm.diff(a, n=2)",
        "lm.cumsum(matrix.T, axis=1)",
        "a[k]",
        "lm.vecdot(a, k)",
        "lm.vector_norm(a, ord=3)",
        "rows[:, 1:] * 2",
        "rows[:, 1:].sum(axis=1)",
    ]
    assert run_python(MEASURING.replace("LINES", repr(lines))).splitlines() == lines
