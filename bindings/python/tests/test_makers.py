"""linspace, eye, tril, triu, meshgrid and the _like forms, against NumPy."""

import itertools

import numpy as np
import pytest

import lamina

DTYPES = ["bool", "int8", "uint64", "float16", "float32", "complex128"]


def same(found, expected):
    np.testing.assert_array_equal(np.asarray(found), expected, strict=True)


@pytest.mark.parametrize("ends", [(0, 1), (5.5, -3), (2, 2), (0, 5e-324), (-100, 100)])
@pytest.mark.parametrize("dtype", [None, "float32", "int16", "complex64"])
def test_linspace(ends, dtype):
    for num, endpoint in itertools.product([0, 1, 2, 7, 40_001], [True, False]):
        found = lamina.linspace(*ends, num, endpoint, dtype=dtype)
        same(found, np.linspace(*ends, num, endpoint, dtype=dtype))


def test_complex_linspace():
    np.testing.assert_allclose(lamina.linspace(1 + 2j, -3, 2000), np.linspace(1 + 2j, -3, 2000))


@pytest.mark.parametrize("dtype", DTYPES)
def test_matrices(dtype):
    for rows, columns, k in itertools.product([0, 1, 4], [0, 1, 3], range(-5, 6)):
        same(lamina.eye(rows, columns, k, dtype=dtype), np.eye(rows, columns, k, dtype))
        x = np.arange(1, 1 + 2 * rows * columns).reshape(columns, rows, 2).astype(dtype).T
        same(lamina.tril(x, k), np.tril(x, k))
        same(lamina.triu(x, k=k), np.triu(x, k))


def test_large_and_unusual_triangles():
    x = np.random.default_rng(1).random((300, 500))
    x[5, 400] = np.nan
    same(lamina.tril(x, 7), np.tril(x, 7))
    expected = np.triu(x)
    lamina.triu(x, out=x)
    same(x, expected)
    ragged = lamina.array([[[[1, 2], [3, 4]]], []], type="2 * var * 2 * 2 * int8")
    assert lamina.triu(ragged).tolist() == [[[[1, 2], [0, 4]]], []]


@pytest.mark.parametrize("indexing", ["xy", "ij"])
def test_meshgrid(indexing):
    lines = [np.arange(6)[::-2], np.array([0.5, 1.5]), np.array([True]), np.arange(4), np.array(3)]
    for count in range(6):
        found = lamina.meshgrid(*lines[:count], indexing=indexing)
        for grid, expected in zip(
            found, np.meshgrid(*lines[:count], indexing=indexing), strict=True
        ):
            same(grid, expected)
    assert lamina.meshgrid(["a", None], [1, 2])[0].tolist() == [["a", None], ["a", None]]


@pytest.mark.parametrize("dtype", DTYPES)
def test_like(dtype):
    for x in [np.ones((), dtype), np.ones((0, 2), dtype), np.ones((3, 4), dtype)[::2, ::-1]]:
        same(lamina.zeros_like(x), np.zeros_like(x))
        same(lamina.empty_like(x), np.zeros_like(x))
        same(lamina.ones_like(x, dtype="int16"), np.ones_like(x, dtype="int16"))
        same(lamina.full_like(x, 1), np.full_like(x, 1))


def test_like_keeps_ragged_structure():
    x = lamina.array([[9, 9], [1, None, 3], None, [], [4]])[1:]
    assert lamina.full_like(x, 7).tolist() == [[7, 7, 7], None, [], [7]]
    assert lamina.empty_like(x).tolist() == [[None] * 3, None, [], [None]]
    assert lamina.full_like(x, "a", dtype="string").tolist() == [["a"] * 3, None, [], ["a"]]
    records = lamina.array([{"a": [1, 2]}, {"a": []}], dtype="{a: array * int8}")
    assert lamina.ones_like(records).tolist() == [{"a": [1, 1]}, {"a": []}]
    wrapped = lamina.array([[1, 2], []], dtype="Row(var * int8)")
    assert lamina.zeros_like(wrapped).tolist() == [[0, 0], []]
    assert lamina.zeros_like(["a", None]).tolist() == ["", ""]
    assert lamina.full_like(np.zeros((2, 2)), [1, 2]).tolist() == [[1, 2], [1, 2]]


@pytest.mark.parametrize("wrap", [lambda function: function, lamina.fuse])
@pytest.mark.parametrize("dtype", ["int8", "float32"])
@pytest.mark.parametrize(
    ("name", "args"), [("zeros", (4,)), ("ones", (4,)), ("full", (4, 7)), ("arange", (2, 6))]
)
def test_makers_fill_out(name, args, dtype, wrap):
    memory = np.full(8, -1, dtype)
    out = lamina.asarray(memory)[::2]
    assert wrap(getattr(lamina, name))(*args, out=out) is out
    same(memory[::2], getattr(np, name)(*args, dtype=dtype))
    same(memory[1::2], np.full(4, -1, dtype))
    with pytest.raises(ValueError, match="shape"):
        wrap(getattr(lamina, name))(*args, out=out[1:])
