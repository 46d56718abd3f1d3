"""The paths that spare the engine's general one, at the sizes and layouts where they take over."""

import itertools

import numpy as np
import pytest

import lamina
from lamina import asarray

RNG = np.random.default_rng(5)


def same(actual, expected):
    np.testing.assert_array_equal(np.asarray(actual), expected, strict=True)


@pytest.mark.parametrize("size", [1, 511, 513, 4097, 100_003])
@pytest.mark.parametrize("step", [1, -1, 2, -3])
@pytest.mark.parametrize("dtype", ["u1", ">i2", "i4", "f4", "c16"])
def test_lines_of_any_step_and_type(size, step, dtype):
    a = RNG.integers(0, 100, size * abs(step)).astype(dtype)[::step]
    b = RNG.random(size)
    same(asarray(a) + asarray(b), a + b)
    same(asarray(a) * 2, a * 2)
    same(lamina.where(asarray(a), asarray(b), 0.5), np.where(a, b, 0.5))
    same(asarray(a).astype("complex128"), a.astype("c16"))


@pytest.mark.parametrize("read", [np.s_[:2000:2], np.s_[999::-1], np.s_[1:1001], np.s_[2997::-3]])
def test_a_line_that_overlaps_out_is_read_first(read):
    memory = np.arange(3000.0)
    expected = memory[read] + 1
    x = asarray(memory)
    lamina.add(x[read], 1, out=x[:1000])
    same(memory[:1000], expected)


@pytest.mark.parametrize("shape", [(2, 3), (3, 1, 4), (300, 70), (1500, 1500)])
def test_transposes_give_a_transpose(shape):
    a, b = RNG.random(shape), RNG.integers(1, 9, shape, "i4")
    x, y = asarray(a).T, asarray(b).T
    for actual, expected in [(x + x, a + a), (x * y, a * b), (-x, -a), (y**2, b**2)]:
        same(actual, expected.T)
        assert np.asarray(actual).flags.f_contiguous
    mixed = np.asarray(x + x.copy())
    same(mixed, 2 * a.T)
    assert mixed.flags.c_contiguous


SMALL_SHAPES = [
    (),
    (1,),
    (5,),
    (4, 1),
    (1, 5),
    (4, 5),
    (3, 1, 5),
    (3, 4, 1),
    (205, 1, 1),
    (0, 1, 1),
]


@pytest.mark.parametrize("dtypes", [("f8", "f8"), ("u1", ">f4"), ("c16", "i2"), ("?", "i8")])
def test_small_operands_of_any_shape_and_strides(dtypes):
    def layouts(shape, dtype):
        a = np.asarray(RNG.integers(0, 9, shape)).astype(dtype)
        return [a, a.copy("F"), np.flip(a.copy())] if shape else [a]

    for left in SMALL_SHAPES[:-1]:
        for right in SMALL_SHAPES:
            pairs = itertools.product(layouts(left, dtypes[0]), layouts(right, dtypes[1]))
            for a, b in pairs:
                try:
                    expected = np.asarray(a - b)
                except ValueError:
                    with pytest.raises(ValueError, match="broadcast"):
                        asarray(a) - asarray(b)
                    continue
                same(asarray(a) - asarray(b), expected)
                same(lamina.where(asarray(b), asarray(a), 2), np.where(b, a, 2))


@pytest.mark.parametrize("dtype", ["i4", "f4", "f8"])
def test_one_of_its_own_elements_is_read_before_an_update(dtype):
    a = np.arange(1, 50_000).astype(dtype)
    x = asarray(a.copy())
    x -= x[7]
    same(x, a - a[7])


@pytest.mark.parametrize("sizes", [(1,), (3, 4), (3, 0, 4), (5,) * 9, (20_000, 20_000)])
@pytest.mark.parametrize("last", ["f8", "f4", ">f8"])
def test_joining_lines(sizes, last):
    parts = [RNG.random(size) for size in sizes]
    parts[-1] = parts[-1].astype(last)
    joined = lamina.concat([asarray(part) for part in parts])
    same(joined, np.concatenate(parts))
    assert not np.shares_memory(joined, parts[0])


def test_a_method_is_its_function():
    x = asarray([1, 5, 2])
    bound = x.argmax
    assert lamina.Array.argmax is lamina.argmax
    assert (bound().item(), x.argmax().item(), x.argmax(axis=0).item()) == (1, 1, 1)
    assert bound.__self__ is x
    assert bound.__doc__ == lamina.argmax.__doc__


def test_an_error_among_transposes_names_its_place():
    exponents = asarray(np.array([[1, 1, 1], [-1, 1, 1]])).T
    with pytest.raises(ValueError, match=r"negative power -1 at \[0\]\[1\]"):
        exponents**exponents


@pytest.mark.parametrize("size", [1, 47, 48, 97, 10_001, 300_007])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_chain_that_is_the_whole_pass(size, dtype):
    def formula(a, b, c):
        return 2 * a + 3 * b * c - 1 / (a + 4)

    arrays = [RNG.random(size + 1).astype(dtype)[1:] for _ in range(3)]
    same(lamina.fuse(formula)(*arrays), formula(*arrays))


@pytest.mark.parametrize("dtype", ["f4", "f8", "c16"])
@pytest.mark.parametrize("right", [(12,), (12, 17), (2, 12, 128)])
def test_tall_products(dtype, right):
    a, b = RNG.integers(-9, 9, (2563, 12)).astype(dtype), RNG.integers(-9, 9, right).astype(dtype)
    for left in (a, np.asfortranarray(a), a[::-1]):
        same(asarray(left) @ asarray(b), left @ b)


@pytest.mark.parametrize("share", [0, 0.003, 0.1, 0.9])
def test_rows_that_are_mostly_empty(share):
    lengths = np.where(RNG.random(5000) < share, RNG.integers(1, 40, 5000), 0)
    values = RNG.integers(-99, 99, lengths.sum()).astype("f8")
    rows = [row.tolist() for row in np.split(values, np.cumsum(lengths)[:-1])]
    x = lamina.unflatten(asarray(values), asarray(lengths))
    assert x.sum(axis=1).tolist() == [sum(row) for row in rows]
    assert x.max(axis=1).tolist() == [max(row, default=None) for row in rows]


def test_rows_of_one_element():
    a = np.append(RNG.random(3000), [np.nan, np.inf, -np.inf])[:, None]
    for name in ("sum", "min", "max", "sort"):
        same(getattr(lamina, name)(asarray(a), axis=1), getattr(np, name)(a, axis=1))
    assert not np.shares_memory(lamina.sort(asarray(a), axis=1), a)


@pytest.mark.parametrize("dtype", ["i1", "u2", "f4"])
@pytest.mark.parametrize("place", [0, 1023, 8192, 70_000, 100_002])
def test_extremes_of_long_rows(dtype, place):
    a = RNG.integers(0, 100, 100_003).astype(dtype)
    a[place] = 101
    assert (asarray(a).max().item(), asarray(a).argmax().item()) == (101, place)


@pytest.mark.parametrize("place", [None, 0, 1023, 1024, 5002])
@pytest.mark.parametrize("rest", [False, True])
def test_the_first_bool_that_differs(place, rest):
    a = np.full((3, 5003), rest)
    if place is not None:
        a[1, place::700] = not rest
    for name in ("argmax", "argmin", "max", "min", "any", "all"):
        function = getattr(lamina, name)
        for axis in (None, 1):
            expected = np.asarray(getattr(np, name)(a, axis))
            same(function(asarray(a), axis), expected)
            same(function(asarray(a)), np.asarray(getattr(np, name)(a)))
            same(lamina.fuse(lambda x, f=function, k=axis: f(x > 0, k))(a.astype("f4")), expected)


@pytest.mark.parametrize("span", [1, 2, 4095, 4097])
@pytest.mark.parametrize("size", [5000, 200_001])
def test_argsort_of_few_distinct_keys(span, size):
    a = RNG.integers(-9, span - 9, size, "i2")
    same(lamina.argsort(asarray(a)), np.argsort(a, stable=True))
    same(lamina.argsort(asarray(a), descending=True), np.argsort(-a, stable=True))


def same_with_gaps(actual, expected):
    same(lamina.is_missing(actual), np.ma.getmaskarray(expected))
    same(lamina.fill_missing(actual, False), expected.filled(0))


@pytest.mark.parametrize("size", [1, 63, 65, 16_385, 200_003])
@pytest.mark.parametrize("cut", [np.s_[:-3], np.s_[3:], np.s_[:2:-1], np.s_[3::2]])
def test_lines_with_missing_values(size, cut):
    a, b = (
        np.ma.array(RNG.integers(1, 99, size + 3).astype(dtype), mask=RNG.random(size + 3) < 0.3)
        for dtype in ("f8", ">i4")
    )
    x, y, a, b = asarray(a)[cut], asarray(b)[cut], a[cut], b[cut]
    same_with_gaps(x + y, a + b)
    same_with_gaps(x < 50, a < 50)
    same_with_gaps(asarray(b.data) * x, b.data * a)
    same_with_gaps(lamina.clip(x, y, x + y), np.ma.maximum(a, b))
    for dtype in ("float32", "float64", "int64"):
        if a.count() and size < 100_000:  # whose sums are exact
            assert x.astype(dtype).sum().item() == a.sum()
            assert x.astype(dtype).max().item() == a.max()


def test_bytes_are_true_as_they_lie():
    a, b = RNG.integers(-2, 3, (2, 1001), "i1")
    for name in ("logical_and", "logical_or", "logical_xor"):
        same(getattr(lamina, name)(asarray(a), asarray(b)), getattr(np, name)(a, b))
    same(lamina.logical_not(asarray(a)), np.logical_not(a))
    assert lamina.count_nonzero(asarray(a)).item() == np.count_nonzero(a)


@pytest.mark.parametrize("size", [1, 2, 33, 1024, 1025, 8192, 8193, 16_384, 32_768, 131_072])
@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f2", "f4", "f8", ">f8", "c16"])
@pytest.mark.parametrize("step", [1, -1, 3])
def test_a_whole_line_reduces_as_a_row_does(size, dtype, step):
    a = (RNG.random(size * abs(step)) * 100).astype(dtype)[::step]
    x = asarray(a)
    names = ["sum", "count_nonzero"] + ([] if dtype == "c16" else ["min", "argmin", "argmax"])
    for name in names:
        whole = getattr(lamina, name)(x)
        same(whole, np.asarray(getattr(lamina, name)(x, axis=0)))
        assert name == "sum" or whole.item() == getattr(np, name)(a)
    if a.dtype.kind == "f":
        a[size * 2 // 3 :: 5] = np.nan
        assert x.argmax().item() == x.argmin().item() == size * 2 // 3


@pytest.mark.parametrize("length", [8, 16, 32, 64])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_rows_of_negative_zeros_sum_to_zero(length, dtype):
    assert not np.signbit(asarray(np.full((11, length), -0.0, dtype)).sum(axis=1)).any()


@pytest.mark.parametrize("size", [1, 63, 64, 200, 16_384, 16_385])
@pytest.mark.parametrize("dtype", ["u1", ">i2", "f4", "f8", "c16"])
def test_selections_from_short_lines(size, dtype):
    a = RNG.integers(0, 100, 2 * size).astype(dtype)
    for source in (a[:size], a[::-2]):
        for share in (0, 0.5, 1):
            mask = RNG.random(size) < share
            same(asarray(source)[asarray(mask)], source[mask])
            same(lamina.nonzero(asarray(mask))[0], np.nonzero(mask)[0])
        for least in (0, -size):
            indices = RNG.integers(least, size, 77)
            same(asarray(source)[asarray(indices)], source[indices])
            same(lamina.take(asarray(source), asarray(indices)), source[indices])
        with pytest.raises(IndexError, match=f"index {size} is out of range"):
            asarray(source)[asarray([0, size])]


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
def test_integer_powers_wrap(dtype):
    info = np.iinfo(dtype)
    bases = RNG.integers(info.min, info.max, 777, dtype, endpoint=True)
    for most in (0, 3, info.max):
        exponents = RNG.integers(0, most, 777, dtype, endpoint=True)
        same(asarray(bases) ** asarray(exponents), bases**exponents)


def test_signs_of_every_float16():
    a = np.arange(2**16, dtype="u2").view("f2")
    same(np.asarray(abs(asarray(a))).view("u2"), abs(a).view("u2"))
    same(np.asarray(-asarray(a)).view("u2"), (-a).view("u2"))
    for unchanged in (+asarray(a), lamina.conj(asarray(a))):
        same(np.asarray(unchanged).view("u2"), a.view("u2"))


FORMULAS = [
    lambda a, b, p, q: p * a + q * a - b,
    lambda a, b, p, q: (a * p - b * b) * (q - a * b) + b * q,
    lambda a, b, p, q: p * b - (a + q) + (abs(a) - a * b),
    lambda a, b, p, q: (a > p) * b + (b > q),
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_graph_is_replayed_on_other_operands(formula):
    a, b = RNG.random((2, 202))
    arrays = [a[:101], b[:101], a[::-2], a[:101].astype("f4"), (b[101:] * 9).astype(">i2")]
    arrays += [np.array(0.25), a[:1]]
    fused = lamina.fuse(formula)
    for _ in range(2):
        for x in arrays:
            for y in arrays:
                own = asarray(x)
                other = own if y is x else asarray(y)
                for p, q in [(2, 2), (2, 3), (0.5, 0.5), (0.0, -0.0)]:
                    same(fused(own, other, p, q), np.asarray(formula(x, y, p, q)))
    assert lamina.explain(formula, a, b, 2, 3) == lamina.explain(formula, b, a, 4, 5)


def test_a_replay_names_the_functions_that_were_called():
    a = asarray(RNG.random(9))
    assert "pow, add" in lamina.explain(lambda x: x**2 + 1, a)
    assert "square, add" in lamina.explain(lambda x: lamina.square(x) + 1, a)


@pytest.mark.parametrize("size", [5, 70_000])
def test_a_copy_of_bools_has_only_zeros_and_ones(size):
    copy = asarray(np.full(size, 2, "u1").view("?")).copy()
    same(np.asarray(copy).view("u1"), np.ones(size, "u1"))


def test_lines_beyond_the_caches():
    a = np.ma.array(RNG.integers(0, 1000, 6_400_003).astype("f8"))
    a[::7] = np.ma.masked
    a[4_000_001] = 1001
    for x, expected in [(asarray(a.data), a.data), (asarray(a), a)]:
        assert (x.sum().item(), x.max().item()) == (expected.sum(), 1001)
    rows = a.data[:-3].reshape(-1, 8)
    same(asarray(rows).sum(axis=1), rows.sum(axis=1))


@pytest.mark.parametrize("dtype", ["i4", "f8"])
@pytest.mark.parametrize("kind", ["random", "narrow", "mostly one", "misleading"])
def test_rows_too_long_for_a_second_buffer(dtype, kind):
    a = RNG.integers(-(2**31), 2**31, 5_000_011).astype(dtype)
    if kind == "narrow":
        a %= 100
    elif kind == "mostly one":
        a[RNG.random(len(a)) < 0.95] = 7
    elif kind == "misleading":  # the least keys lie where they are sampled
        parts = np.arange(255)
        a[(len(a) - 1) // 255 * parts + np.minimum(parts, (len(a) - 1) % 255)] = -(2**31)
    same(lamina.sort(asarray(a)), np.sort(a))


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "u2", ">i2"])
@pytest.mark.parametrize("size", [255, 256, 65_536, 200_001])
def test_narrow_integers_are_sorted_by_counting(dtype, size):
    a = RNG.integers(-40_000, 40_000, 2 * size).astype(dtype)[::-2]
    expected = np.sort(a).astype(a.dtype.newbyteorder("="))
    same(lamina.sort(asarray(a)), expected)
    same(lamina.sort(asarray(a), descending=True), expected[::-1])


@pytest.mark.parametrize("shape", [(1201, 1000), (1, 3, 700, 900)])
@pytest.mark.parametrize("axis", [0, -2, -1])
def test_lanes_are_ordered_a_slab_at_a_time(shape, axis):
    a = RNG.integers(0, 500, shape).astype("f4")
    x = asarray(a)
    order = np.argsort(a, axis, stable=True)
    same(lamina.argsort(x, axis=axis), order)
    same(lamina.sort(x, axis=axis), np.sort(a, axis))
    values, positions = lamina.top_k(x, 1, axis=axis, mode="smallest")
    same(values, a.min(axis, keepdims=True))
    same(positions, order.take([0], axis))
    for keepdims in (False, True):
        same(lamina.median(x, axis, keepdims=keepdims), np.median(a, axis, keepdims=keepdims))
    gaps = np.ma.array(a, mask=a < 5)
    same_with_gaps(lamina.sort(asarray(gaps), axis=axis), np.ma.sort(gaps, axis))


def test_ties_in_the_leading_bits_span_threads():
    a = np.append(RNG.integers(0, 3, 300_000) * 2**40 + RNG.integers(0, 9, 300_000), 2**62)
    same(lamina.argsort(asarray(a)), np.argsort(a, stable=True))
    same(lamina.unique(asarray(a)), np.unique(a))


@pytest.mark.parametrize("size", [1, 70, 5000])
@pytest.mark.parametrize("cut", [np.s_[:], np.s_[::-1], np.s_[::3]])
def test_filling_a_line(size, cut):
    a, keep = RNG.integers(0, 100, size, "i2"), RNG.random(size) < 0.5
    x = lamina.mask(a, keep)[cut]
    same(lamina.fill_missing(x, -1), np.where(keep, a, -1)[cut])
    same(lamina.fill_missing(x, 0.5), np.where(keep, a, 0.5)[cut])
    same(lamina.fill_missing(x, -1, copy=False), np.where(keep, a, -1)[cut])


@pytest.mark.parametrize("dtype", ["float64", "?float64"])
def test_filling_nothing_gives_a_view_only_on_request(dtype):
    x = lamina.array([1.0, 2.0], dtype=dtype)
    copy, view = lamina.fill_missing(x, 0), lamina.fill_missing(x, 0, copy=False)
    promoted = lamina.fill_missing(x, 1j, copy=False)
    x[0] = 5
    assert (copy.value, view.value, promoted.value) == ([1, 2], [5, 2], [1, 2])
    assert (str(view.type), str(promoted.type)) == ("2 * float64", "2 * complex128")


@pytest.mark.parametrize("size", [1, 31, 32, 33, 1000])
def test_loops_of_bytes_truths_and_complex_numbers(size):
    for dtype in "i1", "u1":
        a, b = RNG.integers(0, 256, (2, size)).astype(dtype)
        same(asarray(a) * b, a * b)
    for dtype in "i2", "u4", "i8", "f4", "f8", "c8":
        a = RNG.choice([0, 1, 256], size).astype(dtype)
        same(lamina.logical_not(a), np.logical_not(a))
    for dtype in "c8", "c16":
        a = (RNG.integers(-99, 99, size) + 1j * RNG.integers(-99, 99, size)).astype(dtype)
        same(lamina.square(a), np.square(a))
        same(lamina.conj(a), np.conj(a))
    a = RNG.choice([0, -0.0, 1, np.nan, np.inf, -np.inf], size).astype("f4")
    for name in "isnan", "isinf", "isfinite", "signbit", "logical_not":
        same(getattr(lamina, name)(a), getattr(np, name)(a))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("size", [40, 3000, 200_000])
def test_extremes_among_infinities_and_nan(dtype, size):
    for specials in [np.inf], [np.inf, -np.inf], [np.nan], [np.inf, np.nan, np.nan]:
        a = RNG.standard_normal(size).astype(dtype)
        a[RNG.choice(size, len(specials), replace=False)] = specials
        for name in "min", "max", "argmin", "argmax":
            same(getattr(asarray(a), name)(), getattr(a, name)())
            columns = a.reshape(-1, 20)
            same(getattr(asarray(columns), name)(axis=0), getattr(columns, name)(axis=0))


@pytest.mark.parametrize("size", [0, 1, 100, 70_001])
@pytest.mark.parametrize("step", [1, -1, 9])
@pytest.mark.parametrize("dtype", ["i1", "i8", "u8", "f4", "f8"])
def test_running_sums_and_products_of_a_line(size, step, dtype):
    a = RNG.choice([1, -1], size * abs(step)).astype(dtype)[::step]
    same(lamina.cumsum(a), np.cumsum(a))
    same(lamina.cumprod(a), np.cumprod(a))


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
def test_division_by_one_integer(dtype):
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    powers = [2**bit + step for bit in range(1, most.bit_length()) for step in (-1, 0, 1)]
    for divisor in [*powers, 7, 10, 100, most - 1, most, least or 3]:
        edges = [0, 1, least, least + 1, most, divisor, most // divisor * divisor, -divisor]
        near = [edge + step for edge in edges for step in (-1, 0, 1)]
        a = RNG.integers(least, most, 300, dtype, endpoint=True)
        a[: len(near)] = [min(max(number, least), most) for number in near]
        x = asarray(a)
        same(x // divisor, a // divisor)
        same(x % divisor, a % divisor)
        for actual, expected in zip(divmod(x, divisor), divmod(a, divisor), strict=True):
            same(actual, expected)
    divisors = np.full(300, 7, dtype)
    divisors[150] = 5
    same(asarray(a) // divisors, a // divisors)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_common_powers_are_exact_whatever_their_neighbours(dtype):
    a = np.append(RNG.standard_normal(58), [0, -0.0, np.inf, -np.inf, np.nan, 1e-40]).astype(dtype)
    with np.errstate(all="ignore"):
        roots = np.sqrt(np.where(a == -np.inf, np.inf, a + 0))
        for exponent, expected in (2, a * a), (0.5, roots), (-1, 1 / a):
            mixed = np.tile(np.array([exponent, 1.5], dtype), len(a))
            for actual in asarray(a) ** exponent, (asarray(np.repeat(a, 2)) ** mixed)[::2]:
                same(actual, expected)
                is_zero = expected == 0
                same(np.signbit(np.asarray(actual))[is_zero], np.signbit(expected)[is_zero])


@pytest.mark.parametrize("dtype", ["?", "i1", ">i2", "f2", "u8", "c16"])
@pytest.mark.parametrize("shape", [(), 0, 5, (300, 301)])
def test_filled_arrays_and_their_counts(dtype, shape):
    same(lamina.full(shape, 3, dtype=np.dtype(dtype)), np.full(shape, 3, dtype))
    a = np.array(RNG.integers(0, 3, shape), dtype)
    for line in a, a.ravel()[::-7]:
        assert lamina.count_nonzero(line).value == np.count_nonzero(line)


def test_methods_need_no_builtins_of_their_caller():
    names = {"__builtins__": {}, "x": lamina.arange(2)}
    assert eval("x.reshape([2, 1]).copy('F')", names).value == [[0], [1]]


def test_the_method_reshape_is_the_function():
    class Own(lamina.Array):
        pass

    x = Own(np.arange(6).reshape(2, 3))
    for view in x, x.T:
        for shape in (6,), (3, -1), (np.int8(1), 6):
            for actual in view.reshape(shape), view.reshape(*shape), view.reshape(list(shape)):
                assert type(actual) is Own
                same(actual, np.asarray(view).reshape(shape))
    x.reshape(6)[4] = -1
    assert x[1, 1].value == -1
    with pytest.raises(ValueError, match=r"^reshape: "):
        x.reshape(4)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "i8", "f2", "f8", "c8"])
def test_powers_with_one_exponent(dtype):
    a = RNG.integers(0, 12, 2500).astype(dtype)
    for exponent in (0, 1, 2, 3, 6, 45, 127) if a.dtype.kind in "biu" else (2,):
        same(asarray(a) ** exponent, np.power(a, np.full(1, exponent, np.result_type(a, 1))))
    same(asarray(a) ** 2.0, np.square(a.astype(np.result_type(a, 2.0))))
    same(asarray(np.array([-4, 3 + 4j])) ** 0.5, np.array([2j, 2 + 1j]))


@pytest.mark.parametrize("dtype", ["u1", ">i2", "f8", "c16"])
@pytest.mark.parametrize("step", [1, -2])
def test_assigning_to_a_line_by_indices(dtype, step):
    expected = np.zeros(200, dtype)[::step]
    x = asarray(np.zeros(200, dtype))[::step]
    values = RNG.integers(1, 100, 600).astype(dtype)[::step]
    for least in 0, -100:
        indices = RNG.integers(least, 100, len(values))
        expected[indices] = values
        x[indices] = values
        same(x, expected)
    order = RNG.permutation(len(expected))
    expected[order] = expected.copy()
    x[order] = x
    with pytest.raises(IndexError, match=str(len(x))):
        x[np.array([0, len(x)])] = np.zeros(2, dtype)
    same(x, expected)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("width", [8, 16, 32, 64, 65])
def test_rows_that_meet_one_row(dtype, width):
    rows, one = asarray(RNG.random((203, width), dtype)), asarray(RNG.random(width, dtype))
    for term in (lambda x, y: x * y), (lambda x, y: abs(x - y)), (lambda x, y: (x - y) ** 2):
        fused = lamina.fuse(lambda x, y, term=term: term(x, y).sum(axis=-1))
        for x, y in (rows, one), (one, rows[::-1]):
            same(fused(x, y), np.asarray(term(x, y).sum(axis=-1)))
            expected = term(np.asarray(x), np.asarray(y)).sum(axis=-1)
            np.testing.assert_allclose(fused(x, y), expected, rtol=1e-5)
