"""Lamina's arrays as the chunks of dask.array, against NumPy's masked arrays."""

import pickle
import sys

import dask
import dask.array as da
import numpy as np
import pytest
from dask.base import tokenize
from dask.sizeof import sizeof
from distributed.protocol import deserialize, serialize

import lamina
from lamina import Array, array, asarray

RANDOM = np.random.default_rng(7)
DENSE = RANDOM.normal(3, 2, (9, 7))
HIDDEN = RANDOM.random((9, 7)) < 0.3
HIDDEN[:2, :3] = HIDDEN[4] = HIDDEN[:, 5] = True  # a whole chunk, a whole row, a whole column
HOLED = np.ma.array(DENSE, mask=HIDDEN)
BOTH = pytest.mark.parametrize("data", [DENSE, HOLED], ids=["dense", "missing"])


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="sync"):
        yield


def chunked(data, chunks=(2, 3)):
    return da.from_array(asarray(data), chunks=chunks)


def check(lazy, expected, rtol=1e-12):
    result = lazy.compute()
    assert type(result) is type(lazy._meta) is Array
    actual = result.to_numpy(masked=True)
    assert actual.shape == np.shape(expected)
    assert np.dtype(lazy.dtype) == actual.dtype
    assert np.array_equal(np.ma.getmaskarray(actual), np.ma.getmaskarray(expected))
    if expected is not np.ma.masked:
        assert actual.dtype == expected.dtype
        np.testing.assert_allclose(actual.filled(0), np.ma.filled(expected, 0), rtol=rtol)


STEPS = {
    "arithmetic": lambda x: (2 * x - 1) / (x * x + 1),
    "ufuncs": lambda x: np.exp(-abs(x)) + np.sin(x),
    "comparison": lambda x: x > 3,
    "with NumPy": lambda x: x + DENSE[0],
    "with a reduction": lambda x: x - x.mean(),
    "with a kept axis": lambda x: x / x.std(axis=0, keepdims=True),
    "astype": lambda x: x.astype("float32"),
    "slices": lambda x: x[1::2, ::-1],
    "one row": lambda x: x[3],
    "take": lambda x: x[[8, 0, 3, 3]],
    "transpose": lambda x: x.T + 1,
    "reshape": lambda x: x.reshape(3, 3, 7),
    "ravel": lambda x: x.ravel(),
    "clip": lambda x: x.clip(2, 4),
}


@BOTH
@pytest.mark.parametrize("name", STEPS)
def test_maps_and_views(name, data):
    check(STEPS[name](chunked(data)), STEPS[name](data))


@pytest.mark.parametrize("method", ["linear", "lower", "nearest"])
@pytest.mark.parametrize("q", [50, [0, 25, 90.5, 100]], ids=["one", "several"])
@pytest.mark.parametrize("data", [DENSE, HOLED, HOLED.round().astype(int)], ids=list("dmi"))
def test_percentile(data, q, method):
    # Dask's answer is approximate, and depends on what each chunk holds.
    rows = [np.ma.compressed(row) for row in data]
    present = da.from_array(np.concatenate(rows), chunks=(tuple(map(len, rows)),))
    actual = da.percentile(chunked(data.ravel(), 7), q, method).compute()
    np.testing.assert_array_equal(actual, da.percentile(present, q, method).compute(), strict=True)


def test_lamina_arrays_as_operands():
    row = asarray(HOLED[3])
    check(chunked(DENSE) + row, DENSE + HOLED[3])
    check(row * da.from_array(DENSE, chunks=4), HOLED[3] * DENSE)
    check(np.subtract(row, chunked(DENSE)), HOLED[3] - DENSE)


def test_map_blocks_infers_types_with_lamina_arrays():
    x = chunked(HOLED)
    check(x.map_blocks(lambda block: block.fill_missing(-1)), HOLED.filled(-1))
    check(x.map_blocks(lamina.is_missing), HIDDEN)
    check(x.map_blocks(lamina.fuse(lambda block: block * block + 1)), HOLED * HOLED + 1)


def test_chunks_of_any_size():
    check(da.from_array(asarray(HOLED)), HOLED)
    check(chunked(HOLED).rechunk((5, 2)), HOLED)
    check(chunked(HOLED).persist().rechunk("auto"), HOLED)


def test_a_mask_and_an_assignment():
    x = chunked(HOLED.ravel(), 8)
    assert x[x > 3].compute().value == [v for v in HOLED.compressed() if v > 3]
    assert x[x > 7].max().compute().value == HOLED.max()  # most chunks are empty
    dense = chunked(DENSE.ravel(), 2)
    variance = dense[dense > 5].var(split_every=2).compute()
    assert variance.value == pytest.approx(DENSE[DENSE > 5].var())
    x[2:20] = 0.5
    expected = HOLED.flatten()
    expected[2:20] = 0.5
    check(x, expected)


@BOTH
@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("name", ["min", "max", "mean", "var", "std"])
def test_reductions(name, axis, data):
    for split_every, keepdims in [(2, False), (100, True)]:
        lazy = getattr(chunked(data), name)(axis, keepdims=keepdims, split_every=split_every)
        check(lazy, getattr(data, name)(axis, keepdims=keepdims))


@BOTH
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_reductions_with_an_identity(axis, data):
    x = chunked(data)
    check(x.sum(axis), np.ma.filled(data, 0).sum(axis))
    check(x.prod(axis), np.ma.filled(data, 1).prod(axis))
    check((x > 5).any(axis), np.ma.filled(data > 5, False).any(axis))
    check((x > 1).all(axis), np.ma.filled(data > 1, True).all(axis))


@BOTH
@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("name", ["argmin", "argmax"])
def test_positions(name, axis, data):
    expected = np.ma.array(getattr(data, name)(axis), mask=np.ma.getmaskarray(data).all(axis))
    check(getattr(chunked(data), name)(axis, split_every=2), expected)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float32", "complex128"])
@pytest.mark.parametrize("name", ["mean", "var", "std"])
def test_moments_of_other_types(name, dtype):
    data = (abs(HOLED) * (1 + 2j) if dtype == "complex128" else abs(HOLED) // 2).astype(dtype)
    expected = getattr(data, name)(0).astype(getattr(data.data, name)().dtype)
    check(getattr(chunked(data), name)(0, split_every=2), expected, rtol=1e-5)


def test_moments_of_few_values():
    x = da.from_array(array([[None, None, 1.0], [None, 5.0, 2.0], [None, None, 6.0]]), chunks=1)
    variance = x.var(0, ddof=1, split_every=2).compute().value
    assert variance[0] is None and np.isnan(variance[1]) and variance[2] == 7
    assert x[:, 0].mean().compute().value is x[:, 0].std().compute().value is None
    assert da.moment(x, 3, axis=0, split_every=2).compute().value == [None, 0, 6]


def test_a_large_mean_does_not_cancel():
    check(chunked(HOLED + 1e9).var(), (HOLED + 1e9).var(), rtol=1e-6)


@pytest.mark.parametrize("name", ["sum", "min", "max", "mean", "var", "std"])
def test_reductions_that_skip_nan(name):
    data = np.where(RANDOM.random(DENSE.shape) < 0.2, np.nan, DENSE)
    function = getattr(da, f"nan{name}")
    check(function(chunked(data), axis=0), getattr(np, f"nan{name}")(data, axis=0))
    expected = getattr(np.ma.array(data, mask=HIDDEN | np.isnan(data)), name)(0)
    holed = chunked(np.ma.array(data, mask=HIDDEN))
    check(function(holed, axis=0), expected.filled(0) if name == "sum" else expected)


@BOTH
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_scans_go_on_after_a_chunk_that_ends_missing(axis, data):
    check(chunked(data).cumsum(axis), data.cumsum(axis))
    check(chunked(data).cumprod(axis), data.cumprod(axis))


def test_other_chunks_are_left_alone():
    scan = da.from_array(DENSE, chunks=2).cumsum(0)
    assert type(scan._meta) is type(scan.compute()) is np.ndarray
    assert any("extra" in key for key in scan.dask), "it is no longer Dask's sequential scan"


@pytest.mark.parametrize("axis", [0, 1])
def test_concatenation(axis):
    parts = [chunked(DENSE.astype("int32")), chunked(HOLED), da.from_array(DENSE, chunks=4)]
    expected = np.ma.concatenate([DENSE.astype("int32"), HOLED, DENSE], axis)
    check(da.concatenate(parts, axis), expected)
    check(da.concatenate(parts, axis).mean(axis, split_every=2), expected.mean(axis))
    check(da.concatenate(parts, axis).var(axis, split_every=2), expected.var(axis))
    check(da.stack(parts, axis), np.ma.stack([DENSE.astype("int32"), HOLED, DENSE], axis))


def test_text_and_records_concatenate():
    for values in (
        ["a", None, "a long word in a block"],
        [{"a": 1, "b": None}, {"a": 2, "b": "x"}],
    ):
        x = da.from_array(array(values), chunks=1)
        assert da.concatenate([x, x[::-1]]).compute().value == values + values[::-1]


def test_products():
    x = chunked(DENSE)
    check(x @ x.T, DENSE @ DENSE.T)
    check(x @ x[0], DENSE @ DENSE[0])
    check(x.T @ DENSE, DENSE.T @ DENSE)
    check(da.tensordot(x, x, (0, 0)), DENSE.T @ DENSE)
    check(x.dot(x.T), DENSE @ DENSE.T)


def test_products_refuse_missing_values_as_in_one_process():
    x = chunked(HOLED)
    with pytest.raises(ValueError, match="missing"):
        (x @ x.T).compute()
    check(x.map_blocks(lamina.fill_missing, 0) @ chunked(DENSE.T, 3), HOLED.filled(0) @ DENSE.T)
    optional = chunked(np.ma.array(DENSE, mask=False))
    check(optional @ optional.T, DENSE @ DENSE.T)


@pytest.mark.parametrize("first, second", [("lamina", "dask.array"), ("dask.array", "lamina")])
def test_either_order_of_imports_counts_right(first, second, run_python):
    code = f"""
        import sys, {first}
        print("dask" in sys.modules)
        import {second}
        print(dask.array.from_array(lamina.array([1, None, None, 5]), 3).mean().compute())
    """
    assert run_python(code).split() == [str(first != "lamina"), "3.0"]


# ---- Tokens, sizes and travel ----

VALUES = [
    1.5,
    [1, 2],
    [1.0, 2.0],
    [[1, 2]],
    [[1], [2]],
    [0, None],
    [None, 0],
    [[1], [2, 3]],
    [[1, 2], [3]],
    [[1], None, []],
    ["a", "b"],
    ["ab", ""],
    [{"a": 1}],
    [{"b": 1}],
    [{"a": [1], "b": None}, {"a": [], "b": "text that is not in its slot"}],
]


def test_tokens_tell_values_apart_and_agree_between_processes(run_python):
    tokens = [tokenize(array(value), ensure_deterministic=True) for value in VALUES]
    assert len({*tokens, tokenize(array([1, 2], "uint64"))}) == len(VALUES) + 1
    code = (
        f"import dask.base, lamina; print([dask.base.tokenize(lamina.array(v)) for v in {VALUES}])"
    )
    assert run_python(code) == str(tokens)


@BOTH
def test_tokens_ignore_the_layout_and_follow_writes(data):
    x = asarray(data.copy())
    assert tokenize(x) == tokenize(x.copy("F")) == tokenize(array(x.value))
    assert tokenize(x[3::2, ::-1]) == tokenize(x[3::2, ::-1].copy())
    before = tokenize(x)
    x[8, 0] = 0.25
    assert tokenize(x) != before


def test_tokens_ignore_padding():
    clean, dirty = (
        Array.from_buffer_and_type(bytes([1, *[filler] * 3, 2, 0, 0, 0]), "1 * {a: int8, b: int32}")
        for filler in (0, 255)
    )
    assert tokenize(clean) == tokenize(dirty)


N = 80_000


def ragged():
    return lamina.unflatten(lamina.ones(3 * N), lamina.full(N, 3))


SIZES = {
    "dense": (lambda: lamina.ones((N, 2)), 16 * N),
    "strided": (lambda: lamina.ones(2 * N)[::2], 8 * N),
    "broadcast": (lambda: lamina.broadcast_to(lamina.ones(N), (1000, N)), 8 * N),
    "optional": (lambda: array([1, None] * (N // 2), "?int8"), N + N // 8),
    "ragged": (ragged, 8 * N + 24 * N),
    "some lists": (lambda: ragged()[: N // 2], 4 * N + 12 * N),
    "short text": (lambda: array(["word"] * N), 16 * N),
    "long text": (lambda: array(["x" * 100] * N), 116 * N),
    "some text": (lambda: array(["x" * 13, None, "x" * 12, ""] * N)[::-1], 77 * N + N // 2),
    "one long text": (lambda: array(["x" * 100 * N, ""]), 100 * N),
    "structs": (lambda: lamina.empty(N, "{a: int8, b: int64}"), 16 * N),
    "columns": (lambda: lamina.records({"a": lamina.ones(N, "int8"), "b": ragged()}), 33 * N),
}


@pytest.mark.parametrize("name", SIZES)
def test_sizes(name):
    make, expected = SIZES[name]
    x = make()
    assert expected <= sizeof(x) == sys.getsizeof(x) < expected + 500


def numbers(x):
    """NumPy's views of the numbers in an array."""
    if x.dtype.names:
        return [view for name in x.dtype.names for view in numbers(x[name])]
    return [lamina.flatten(x).to_numpy(masked=True).data]


TRAVELLERS = {
    "dense": lambda: asarray(DENSE),
    "missing": lambda: asarray(HOLED),
    "from the middle of a byte": lambda: asarray(HOLED)[3:8],
    "ragged": lambda: array([[1.5, None], [], [3.0]] * 9)[2:],
    "nested": lambda: array([[[1], None], None, [[], [2, 3]]] * 9),
    "table": lambda: lamina.read_json(b'[{"a": 1, "b": [2.5]}, {"a": null, "b": [1, 2]}]'),
}


@pytest.mark.parametrize("name", TRAVELLERS)
def test_numbers_travel_without_a_copy(name):
    x = TRAVELLERS[name]()
    y = deserialize(*serialize(x, on_error="raise"))
    assert (y.value, str(y.type)) == (x.value, str(x.type))
    assert all(np.shares_memory(a, b) for a, b in zip(numbers(x), numbers(y), strict=True))


@pytest.mark.parametrize("shift", [0, 1])
@pytest.mark.parametrize("value", VALUES, ids=str)
def test_frames_may_arrive_at_any_address(value, shift):
    buffers = []
    data = pickle.dumps(array(value), 5, buffer_callback=buffers.append)
    frames = [memoryview(bytearray(shift) + bytes(buffer))[shift:] for buffer in buffers]
    assert pickle.loads(data, buffers=frames).value == value
