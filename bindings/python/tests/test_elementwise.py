"""Element-wise functions, masks and unions against NumPy, PyArrow, math and plain lists."""

import itertools
import json
import math
import random
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import lamina
from lamina import array

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "float32", "float64"]
COMPLEX = ["complex64", "complex128"]
DTYPES = ["bool", *INTEGERS, *FLOATS, *COMPLEX]
SPECIAL = [0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 2.5, -2.5, math.inf, -math.inf, math.nan]

STANDARD = """abs acos acosh add asin asinh atan atan2 atanh bitwise_and bitwise_left_shift
    bitwise_invert bitwise_or bitwise_right_shift bitwise_xor ceil clip conj copysign cos cosh
    divide equal exp expm1 floor floor_divide greater greater_equal hypot imag isfinite isinf isnan
    less less_equal log log1p log2 log10 logaddexp logical_and logical_not logical_or logical_xor
    maximum minimum multiply negative nextafter not_equal positive pow real reciprocal remainder
    round sign signbit sin sinh square sqrt subtract tan tanh trunc where"""
XND = "copy fabs invert nearbyint cbrt exp2 logb erf erfc lgamma tgamma divmod power equaln"

EXACT = """ceil floor trunc rint round fabs signbit isinf isfinite real imag conj conjugate copysign
    nextafter logical_xor"""
ROUNDED = """sign square cbrt hypot exp2 expm1 log2 log10 log1p logaddexp cos tan asin acos atan
    atan2 sinh cosh tanh asinh acosh atanh arcsin arccos arctan arctan2 arcsinh arccosh arctanh"""
ANGULAR = "cos tan asin acos atan sinh cosh tanh asinh acosh atanh"


def sample(dtype, seed, count=301):
    rng = np.random.default_rng(seed)
    if dtype == "bool":
        return rng.random(count) < 0.5
    if dtype in INTEGERS:
        info = np.iinfo(dtype)
        values = rng.integers(info.min, info.max, count, dtype, endpoint=True)
        values[4::2] = rng.integers(0, 9, len(values[4::2]))
        values[:4] = info.min, info.max, 0, info.max // 2
        return rng.permutation(values)
    values = rng.normal(0, 2, count)
    if dtype in COMPLEX:
        return (values + 1j * rng.normal(0, 2, count)).astype(dtype)
    values[: len(SPECIAL) * 8] = SPECIAL * 8
    return rng.permutation(values).astype(dtype)


def assert_same(result, expected, ulps=0):
    got = np.asarray(result)
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    if ulps == 0 or got.dtype.kind not in "fc":
        np.testing.assert_array_equal(got, expected)
    else:
        info = np.finfo(got.dtype)
        np.testing.assert_allclose(got, expected, ulps * info.eps, ulps * info.smallest_subnormal)
    if got.dtype.kind == "f":
        numbers = ~np.isnan(expected)
        np.testing.assert_array_equal(np.signbit(got[numbers]), np.signbit(expected[numbers]))


def test_the_names_of_the_standard_and_of_xnd():
    assert [name for name in f"{STANDARD} {XND}".split() if not hasattr(lamina, name)] == []


@pytest.mark.parametrize("name", f"{EXACT} {ROUNDED}".split())
def test_against_numpy(name):
    ours, theirs = getattr(lamina, name), getattr(np, name)
    for dtype in DTYPES:
        operands = [sample(dtype, seed) for seed in range(getattr(theirs, "nin", 1))]
        try:
            expected = np.asarray(theirs(*operands))
        except TypeError:
            with pytest.raises(TypeError, match="no kernel"):
                ours(*operands)
            continue
        if name == "round":
            expected = expected.astype(dtype)  # NumPy makes floats of bools
        if name == "logaddexp":  # it cancels near 0, in NumPy as well
            atol = 4 * np.finfo(expected.dtype).eps
            np.testing.assert_allclose(np.asarray(ours(*operands)), expected, atol, atol)
            continue
        if dtype in COMPLEX and name in ROUNDED.split():
            expected = theirs(operands[0].astype(np.clongdouble)).astype(dtype)
        ulps = 0 if name in EXACT.split() else 8 if dtype in COMPLEX else 4
        assert_same(ours(*operands), expected, ulps)
        swapped = [x.astype(x.dtype.newbyteorder())[::-3] for x in operands]
        assert_same(ours(*swapped), expected[::-3], ulps)


@pytest.mark.parametrize("name", ANGULAR.split())
@pytest.mark.parametrize("dtype", COMPLEX)
def test_special_complex_values(name, dtype):
    x = np.array([complex(*parts) for parts in itertools.product(SPECIAL, repeat=2)], dtype)
    got, expected = np.asarray(getattr(lamina, name)(x)), getattr(np, name)(x)
    if name == "tanh":  # the standard's zero, which is not C's
        expected.imag[np.isinf(x.real)] = np.copysign(0, x.imag[np.isinf(x.real)])
    if name == "tan":
        expected.real[np.isinf(x.imag)] = np.copysign(0, x.real[np.isinf(x.imag)])
    assert_same(got.real, expected.real, 4)
    assert_same(got.imag, expected.imag, 4)


@pytest.mark.parametrize("name", ["erf", "erfc", "gamma", "lgamma"])
def test_against_math(name):
    x = np.random.default_rng(1).uniform(-25, 25, 2000)
    expected = [getattr(math, name)(value) for value in x]
    atol = 1e-14 if name == "lgamma" else 0
    np.testing.assert_allclose(np.asarray(getattr(lamina, name)(x)), expected, 1e-14, atol)


@pytest.mark.parametrize("dtype", FLOATS)
def test_logb(dtype):
    x = np.append(sample(dtype, 1), np.finfo(dtype).smallest_subnormal * np.arange(9, dtype=dtype))
    usual = np.isfinite(x) & (x != 0)
    expected = np.where(usual, np.frexp(x)[1] - 1, np.log2(abs(x))).astype(dtype)
    assert_same(lamina.logb(x), expected)


@pytest.mark.parametrize("dtype", COMPLEX)
def test_complex_magnitude(dtype):
    info = np.finfo(dtype)
    scales = np.exp2(np.random.default_rng(1).uniform(info.minexp - 20, info.maxexp - 4, 50000))
    x = (sample("complex128", 1, len(scales)) * scales).astype(dtype)
    exact = abs(x.astype(np.clongdouble))
    assert max(abs(np.asarray(lamina.abs(x)) - exact) / np.spacing(exact.astype(info.dtype))) < 1.5


@pytest.mark.parametrize("dtype", DTYPES)
def test_reciprocal(dtype):
    x = sample(dtype, 1)
    assert_same(lamina.reciprocal(x), np.divide(1, x), 4 if dtype in COMPLEX else 0)


@pytest.mark.parametrize("dtype", INTEGERS + FLOATS)
def test_divmod(dtype):
    x, y = sample(dtype, 1), sample(dtype, 2)
    for got, expected in zip(lamina.divmod(x, y), np.divmod(x, y), strict=True):
        assert_same(got, expected)


@pytest.mark.parametrize("decimals", [-3, -1, 1, 4])
def test_round_to_a_place(decimals):
    x = sample("float64", 1) * 1000
    assert_same(lamina.round(x, decimals), np.round(x, decimals))
    assert_same(
        lamina.round(x[np.isfinite(x)] * 1j, decimals), np.round(x[np.isfinite(x)] * 1j, decimals)
    )
    whole = (sample("int64", 1) // 2).tolist()
    assert lamina.round(whole, decimals).value == [round(value, decimals) for value in whole]


@pytest.mark.parametrize(("left", "right"), [*itertools.product(DTYPES, repeat=2)])
def test_where_clip_and_casts(left, right):
    condition, x, y = sample("float32", 0), sample(left, 1), sample(right, 2)
    assert_same(lamina.where(condition, x, y[::-1]), np.where(condition, x, y[::-1]))
    assert_same(lamina.where(condition[:5, None], x, 1), np.where(condition[:5, None], x, 1))
    if left not in COMPLEX and right not in COMPLEX:
        for bounds in [(y, y[::-1]), (None, y), (y, None)]:
            got, expected = np.asarray(lamina.clip(x, *bounds)), np.clip(x, *bounds)
            np.testing.assert_array_equal(got, expected, strict=True)  # zeros may have either sign
    if left in COMPLEX and right not in COMPLEX:
        return
    # NumPy leaves open what a float becomes in an integer type that cannot hold it.
    defined = abs(x[np.isfinite(x)]) if left in FLOATS and right in INTEGERS else x
    assert_same(lamina.astype(defined, right), defined.astype(right))


@pytest.mark.parametrize(("source", "target"), [*itertools.product(INTEGERS + FLOATS, INTEGERS)])
def test_checked_casts(source, target):
    info = np.iinfo(target)
    for value in sample(source, 3)[:25]:
        number = value.item()
        if math.isfinite(number) and number == int(number) and info.min <= number <= info.max:
            assert lamina.astype(np.array([value]), target, checked=True).value == [number]
        else:
            with pytest.raises((ValueError, OverflowError), match=r"cannot hold .* at \[0\]"):
                lamina.astype(np.array([value]), target, checked=True)


@pytest.mark.parametrize("name", ["cos", "tanh", "log1p", "sign", "round", "real", "isfinite"])
@pytest.mark.parametrize(("narrow", "wide"), [("bfloat16", "float32"), ("complex32", "complex64")])
def test_types_that_numpy_lacks(name, narrow, wide):
    x = lamina.astype(sample(wide, 1), narrow)
    got = getattr(lamina, name)(x)
    expected = getattr(np, name)(np.asarray(lamina.astype(x, wide)))
    got = np.asarray(lamina.astype(got, expected.dtype.name))
    np.testing.assert_allclose(got.astype(complex), expected.astype(complex), 2**-8)


# ---- Missing and ragged data ----

ELEMENTS = {
    "int16": lambda rng: rng.randrange(-3, 3),
    "string": lambda rng: rng.choice(["", "a", "é" * 20, str(rng.random())]),
    "bytes": lambda rng: rng.randbytes(rng.choice([0, 3, 30])),
    "fixed_string(5)": lambda rng: rng.choice(["", "ab", "cdefg"]),
    "categorical('a', 'b', 'c')": lambda rng: rng.choice("abc"),
    "{a: int8, b: float64}": lambda rng: {"a": rng.randrange(9), "b": rng.random()},
    "(string, 2 * int8)": lambda rng: (str(rng.random()), [rng.randrange(9), 1]),
    "{v: var * int64}": lambda rng: {"v": list(range(rng.randrange(3)))},
    "[n of int8 | s of string]": lambda rng: rng.choice([("n", 1), ("s", str(rng.random()))]),
}


def ragged(seed, draw, lengths, gaps=0.3):
    rng = random.Random(seed)
    return [
        None if n is None else [None if rng.random() < gaps else draw(rng) for _ in range(n)]
        for n in lengths
    ]


def each(function, *operands):
    return [
        None if None in rows else list(map(function, *rows)) for rows in zip(*operands, strict=True)
    ]


LENGTHS = [3, 0, None, 1100, 1, None, 70]


@pytest.mark.parametrize("dtype", ELEMENTS)
def test_choices_of_any_type(dtype):
    draw = ELEMENTS[dtype]
    a, b = ragged(1, draw, LENGTHS), ragged(2, draw, LENGTHS)
    full = ragged(3, draw, LENGTHS, gaps=0)
    truth = ragged(4, lambda rng: rng.random() < 0.5, LENGTHS)
    x, y = (array(value, type=f"var * ?var * ?{dtype}") for value in (a, b))
    z = array(full, type=f"var * ?var * {dtype}")

    chosen = each(lambda c, p, q: None if c is None else p if c else q, truth, a, b)
    assert lamina.where(truth, x, y).value == chosen
    assert (
        lamina.where(array(truth)[::-1, ::-1], x[::-1, ::-1], y[::-1, ::-1])[::-1, ::-1].value
        == chosen
    )
    assert lamina.mask(z, truth).value == each(lambda p, c: p if c else None, full, truth)
    assert lamina.mask(x, [1, 1, 1, 0, 1, 0, 1], axis=0).value == [*a[:3], None, *a[4:]]

    filled = lamina.fill_missing(x, z, axis=1)
    assert filled.value == each(lambda p, q: q if p is None else p, a, full)
    assert str(filled.dtype) == str(z.dtype)
    assert lamina.fill_missing(x, z[0, 0], axis=1).value == each(
        lambda p: full[0][0] if p is None else p, a
    )
    assert lamina.fill_missing(x, z[0], axis=0).value == [full[0] if r is None else r for r in a]


@pytest.mark.parametrize("dtype", list(ELEMENTS)[:5])
def test_equaln(dtype):
    a, b = (ragged(seed, ELEMENTS[dtype], LENGTHS) for seed in (1, 2))
    x, y = (array(value, type=f"var * ?var * ?{dtype}") for value in (a, b))
    assert lamina.equaln(x, y).value == each(lambda p, q: p == q, a, b)
    assert lamina.equaln(None, y).value == each(lambda q: q is None, b)
    assert str(lamina.equaln(x, y).dtype) == "bool"


def test_against_pyarrow():
    draw = ELEMENTS["string"]
    x, y = (pa.array(ragged(seed, draw, [40000])[0])[5:] for seed in (1, 2))
    truth = pa.array(ragged(3, lambda rng: rng.random() < 0.5, [39995])[0])
    assert lamina.where(truth, x, y).value == pc.if_else(truth, x, y).to_pylist()
    assert lamina.fill_missing(x, y).value == pc.coalesce(x, y).to_pylist()
    assert lamina.fill_missing(x, "none").value == pc.fill_null(x, "none").to_pylist()
    table = lamina.fill_missing(pa.table({"x": x, "keep": truth}), {"keep": True})
    assert table["keep"].value == pc.fill_null(truth, True).to_pylist()
    assert table["x"].value == x.to_pylist()


def test_ragged_numbers():
    rows = ragged(1, lambda rng: rng.uniform(-9, 9), LENGTHS)
    for function, plain in [
        (lamina.floor, math.floor),
        (lambda x: lamina.clip(x, -1, 2), lambda v: min(max(v, -1), 2)),
        (lambda x: lamina.divmod(x, 2)[1], lambda v: v % 2),
        (lambda x: lamina.round(x, 1), lambda v: np.round(v, 1)),
    ]:
        assert function(rows).value == each(lambda v, f=plain: None if v is None else f(v), rows)


def test_unions():
    members = {
        "n": ("int64", lambda rng: rng.randrange(9)),
        "s": ("string", lambda rng: str(rng.random())),
        "r": ("{a: ?bool}", lambda rng: {"a": rng.choice([None, True])}),
        "v": ("array * float64", lambda rng: [0.5] * rng.randrange(3)),
    }

    def draw(rng):
        tag = rng.choice(list(members))
        return tag, members[tag][1](rng)

    rows = ragged(1, draw, LENGTHS)
    union = " | ".join(f"{tag} of {dtype}" for tag, (dtype, _) in members.items())
    x = array(rows, type=f"var * ?var * ?[{union}]")
    assert lamina.tags(x).value == each(lambda u: u and u[0], rows)
    for tag in members:
        expected = each(lambda u, tag=tag: u[1] if u and u[0] == tag else None, rows)
        assert lamina.member(x, tag).value == expected
        assert lamina.member(x[::-2], tag).value == expected[::-2]


def test_the_polygons_of_geojson():
    path = Path(__file__).parents[4] / "shared" / "data" / "us_states.geojson"
    if not path.exists():
        pytest.skip("the sample data are absent")
    shapes = [feature["geometry"] for feature in json.loads(path.read_bytes())["features"]]
    coordinates = lamina.load(path)["features"]["geometry"]["coordinates"]
    polygons = lamina.member(coordinates, "list3_of_number")
    assert polygons.value == [s["coordinates"] if s["type"] == "Polygon" else None for s in shapes]
    points = [point for rings in polygons.value if rings for ring in rings for point in ring]
    assert lamina.max(polygons[..., 1]).value == max(point[1] for point in points)


@pytest.mark.parametrize("second", [np.s_[:, 1], np.s_[:, -1]])
def test_several_results_reach_items_of_ragged_rows(second):
    def rows_after(function, *arguments):
        rows = lamina.array([[0, 0, 0], [0, 0]])
        outs = (rows[:, 0], rows[second])
        function(*arguments, out=outs)
        return [rows[:, 0].tolist(), rows[second].tolist()]

    assert rows_after(lamina.divmod, lamina.array([17, 29]), 6) == [[2, 4], [5, 5]]
    assert rows_after(lamina.top_k, lamina.array([3, 9, 7]), 2) == [[9, 7], [1, 2]]


def test_optional_results_go_into_plain_outs_unless_one_is_missing():
    outs = (lamina.array([0, 0]), lamina.array([0, 0]))
    with pytest.raises(TypeError):
        lamina.divmod(lamina.array([17, None]), 6, out=outs)
    assert [out.tolist() for out in outs] == [[0, 0], [0, 0]]
    lamina.divmod(lamina.array([17, 29], dtype="?int64"), 6, out=outs)
    assert [out.tolist() for out in outs] == [[2, 4], [5, 5]]
