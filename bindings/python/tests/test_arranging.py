"""Ragged, arranging and view functions, against NumPy, PyArrow and lists."""

import random

import numpy as np
import pyarrow as pa
import pytest
from test_selection import DTYPES, ITEMS, LONG, make, ragged, random_view, same

import lamina as la


def test_arranging_against_numpy():
    rng = np.random.default_rng(0)
    for dtype in DTYPES * 25:
        base, view = random_view(rng, dtype)
        a = view(base)
        b = a.real.astype(rng.choice(DTYPES))
        axis = int(rng.integers(-a.ndim, a.ndim))
        counts = tuple(int(n) for n in rng.integers(0, 3, rng.integers(4)))
        shift = int(rng.integers(-20, 20))
        each = rng.integers(0, 7, a.shape[axis])
        order = tuple(int(n) for n in rng.permutation(a.ndim))
        for name, arguments, options in [
            ("concat", ([a, b, np.take(a, [], axis)],), {"axis": axis}),
            ("concat", ([a, b[0]],), {"axis": None}),
            ("stack", ([a, b],), {"axis": axis}),
            ("tile", (a, counts), {}),
            ("repeat", (a, 3), {}),
            ("repeat", (a, len(counts)), {"axis": axis}),
            ("repeat", (a, each), {"axis": axis}),
            ("roll", (a, shift), {}),
            ("roll", (a, (shift, 1)), {"axis": (axis, 0)}),
            ("reshape", (a, (2 - a.size % 2, -1)), {"order": "CF"[shift % 2]}),
            ("permute_dims", (a, order), {}),
            ("matrix_transpose", (a[None],), {}),
            ("moveaxis", (a, order[:2], order[::-1][:2]), {}),
            ("expand_dims", (a, (0, -1)), {}),
            ("squeeze", (a[None],), {}),
            ("flip", (a,), {"axis": axis}),
            ("broadcast_to", (a, (2, *a.shape)), {}),
            ("broadcast_arrays", (a[:1], a[..., :1], a[0]), {}),
            ("unstack", (a,), {"axis": axis}),
        ]:
            ours = getattr(la, name)(*arguments, **options)
            theirs = getattr(np, name)(*arguments, **options)
            if not isinstance(theirs, tuple):
                ours, theirs = (ours,), (theirs,)
            for mine, expected in zip(ours, theirs, strict=True):
                same(mine, np.asarray(expected))


@pytest.mark.parametrize("item", ITEMS)
def test_any_item_can_be_arranged(item):
    values = [ITEMS[item](i) for i in range(75)]
    x = make(item, values)
    joined = la.concat([x[3:], x[:0], x[::-7].copy(storage="columns")])
    assert joined.value == values[3:] + values[::-7]
    assert str(joined.dtype) == str(x.dtype)
    assert la.stack([x, x[::-1]]).value == [values, values[::-1]]
    pairs = [list(pair) for pair in zip(values, values[::-1], strict=True)]
    assert la.stack([x, x[::-1]], axis=1).value == pairs
    assert la.roll(x, 80, axis=0).value == values[-5:] + values[:-5]
    assert la.tile(x, (2,) + (1,) * (x.ndim - 1)).value == values * 2
    assert la.repeat(x[:2], [2, 1], axis=0).value == [values[0], values[0], values[1]]
    lists = la.unflatten(x, [70, 0, 5])
    assert lists.value == [values[:70], [], values[70:]]
    assert la.flatten(lists, axis=1).value == values
    assert la.pad(lists, 5, truncate=True).value[::2] == [values[:5], values[70:]]


@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize("dim", ["var", "array"])
def test_ragged_rows_against_lists(missing, dim):
    rng, mark = random.Random(7), "?" * missing
    item = f"{mark}{dim} * {mark}int64"
    rows, others = ragged(rng, 150, missing), ragged(rng, 150, missing)
    x, y = make(item, [[1], *rows])[1:], make(item, others)
    assert la.lengths(x).value == [None if row is None else len(row) for row in rows]
    assert la.lengths(x, 0).value == 150
    assert la.flatten(x).value == [value for row in rows for value in row or []]
    assert la.unflatten(la.flatten(x), la.lengths(x)).value == rows
    assert la.concat([x, y]).value == rows + others
    both = [None if None in (a, b) else a + b for a, b in zip(rows, others, strict=True)]
    assert la.concat([x, y], axis=1).value == both
    assert la.concat([x, la.zeros((150, 1))], -1).value == [
        r if r is None else [*r, 0] for r in rows
    ]
    assert la.roll(x, -1, axis=1).value == [row and row[1:] + row[:1] for row in rows]
    assert la.tile(x, 2).value == [row and row * 2 for row in rows]
    assert la.repeat(x, 2, 1).value == [row and [v for v in row for _ in "ab"] for row in rows]
    assert la.stack([x, x], axis=-1).value == [row and [[v, v] for v in row] for row in rows]
    for fill in None, -1:
        padded = [((row or []) + [fill] * 4)[:4] for row in rows]
        assert la.pad(x, fill_value=fill).value == padded
    assert str(la.pad(x, 6, fill_value=0).type) == f"150 * 6 * {mark}int64"
    _, numbers = la.broadcast_arrays(x, la.arange(150)[:, None])
    assert numbers.value == [row and [i] * len(row) for i, row in enumerate(rows)]


def test_inner_lists():
    x = la.array([[[1, 2], [3]], [], [[4], None, []]])
    assert la.lengths(x, -1).value == [[2, 1], [], [1, None, 0]]
    assert la.lengths(x[2], 0).value == 3
    assert la.lengths(la.zeros((2, 3, 4)), 2).value == [[4] * 3] * 2
    assert la.flatten(x, 1).value == [[1, 2], [3], [4], None, []]
    assert la.flatten(x, 2).value == [[1, 2, 3], [], [4]]
    assert la.flatten(la.zeros((2, 3, 4)), 2).shape == (2, 12)
    assert la.unflatten(la.flatten(x, 2), la.lengths(x, 2)).value == x.value
    assert la.pad(x, axis=2, fill_value=0).value == [[[1, 2], [3, 0]], [], [[4, 0], [0, 0], [0, 0]]]
    assert la.pad(x).value == [[[1, 2], [3], None], [None] * 3, [[4], None, []]]
    assert la.pad([["a"], []], fill_value=LONG).value == [["a"], [LONG]]
    assert la.roll(x, 1).value == [[[4, 1], [2]], [], [[3], None, []]]
    assert la.repeat([[1, 2], [3]], [[0, 2], [1]], axis=1).value == [[2, 2], [3]]
    assert la.broadcast_to(la.array([[1], []]), (3, 2, None)).shape == (3, 2, None)


def test_arrow_lists_with_hidden_values():
    hidden = pa.ListArray.from_arrays(
        [0, 1, 3, 4], [1, 50, 60, 2], mask=pa.array([0, 1, 0]).cast("bool")
    )
    for lists in hidden, pa.array([[1, 2], [3], None, [], [4, 5, 6]])[1:]:
        x = la.from_arrow(lists)
        assert la.flatten(x).value == lists.flatten().to_pylist()
        assert la.lengths(x).value == lists.value_lengths().to_pylist()
        assert la.flatten(x[[2, 1, 0]]).value == lists.take([2, 1, 0]).flatten().to_pylist()
        assert la.concat([x, x]).value == lists.to_pylist() * 2
        assert la.pad(x).value[1] == [None] * max(map(len, filter(None, lists.to_pylist())))


def test_concat_merges_types():
    left = la.array([{"a": 1, "b": [1, 2]}], dtype="{a: int8, b: 2 * int64}")
    right = la.array([{"b": [0.5], "a": None}, None], dtype="?{b: var * float64, a: ?uint8}")
    joined = la.concat([left, right])
    assert str(joined.dtype) == "?{a : ?int16, b : var * float64}"
    assert joined.value == [{"a": 1, "b": [1, 2]}, {"a": None, "b": [0.5]}, None]
    assert la.concat([[[1, None]], [[2.5]]], axis=1).value == [[1, None, 2.5]]
    short, long = (la.array([text], dtype=f"fixed_string({len(text)})") for text in ("a", "bcd"))
    assert la.concat([short, long]).value == ["a", "bcd"]


def test_records_share_their_columns():
    x, y = la.array([[1], [2, 3]]), la.array([["a"], ["b", "c"]])
    assert la.records([x, y]).value == [([1], ["a"]), ([2, 3], ["b", "c"])]
    zipped = la.records([x, y], ["n", "the name"], ndim=2)
    assert zipped.value[1] == [{"n": 2, "the name": "b"}, {"n": 3, "the name": "c"}]
    zipped["n"][1, 0] = 7
    assert x.value == [[1], [7, 3]]


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda: la.concat([]), ValueError, "at least one"),
        (lambda: la.concat([[[1]], [[1, 2]]]), ValueError, r"array 1 has the shape \(1, 2\)"),
        (lambda: la.concat([[1], [[1]]]), ValueError, "array 1"),
        (lambda: la.concat([[1], ["a"]]), TypeError, "cannot join"),
        (lambda: la.concat([[{"a": "x"}], [{"b": "x"}]]), TypeError, "cannot join"),
        (lambda: la.stack([[1], [1, 2]]), ValueError, "array 1"),
        (lambda: la.unstack([[1], []], 1), TypeError, "ragged"),
        (lambda: la.unflatten([1, 2], [1, 2]), ValueError, "add up to 3, but x has 2"),
        (lambda: la.unflatten([1, 2], [3, -1]), ValueError, r"-1, at \[1\]"),
        (lambda: la.pad([[1], [1, 2]], 1), ValueError, r"x\[1\] has 2 items"),
        (lambda: la.pad([[1], []], fill_value=0.5), ValueError, "0.5"),
        (lambda: la.flatten([[1]], 0), ValueError, "axis 0"),
        (lambda: la.lengths([1]), IndexError, "axis 1"),
        (lambda: la.repeat([1, 2], [1, 2, 3]), ValueError, "3 repeats"),
        (lambda: la.repeat([1, 2], 2**62), ValueError, "limit"),
        (lambda: la.tile(["a", "b"], 2**62), ValueError, "limit"),
        (lambda: la.records([[1], [1, 2]]), ValueError, "shape"),
        (lambda: la.records([[1]], ["a", "b"]), ValueError, "2 names for 1"),
        (lambda: la.moveaxis([[1]], (0, 0), (0, 1)), ValueError, "repeated"),
        (lambda: la.broadcast_arrays([1, 2], [1, 2, 3]), ValueError, "broadcast"),
    ],
)
def test_errors(call, error, text):
    with pytest.raises(error, match=text):
        call()


def test_unions_within_an_inactive_member():
    # In a struct, the bytes of -1 lie where the inner unions have their tags.
    pair = [("a", 1), ("b", None)]
    values = [("number", -1), ("pair", pair), ("number", -1)]
    x = la.array(values, type="3 * [number of int64 | pair of 2 * [a of int8 | b of ?bool]]")
    assert la.concat([x, x[[1, 0]]]).value == [*values, values[1], values[0]]
    assert la.stack([x, x]).value == [values, values]
    assert la.where([True, False, False], x, x[::-1]).value == values
    assert la.member(x, "pair").value == [[None, None], pair, [None, None]]


@pytest.mark.parametrize("rows", ["var", "array"])
def test_unions_within_an_inactive_member_of_a_row(rows):
    pair = [("a", 1), ("b", None)]
    element = "[number of int64 | pair of 2 * [a of int8 | b of ?bool]]"
    x = la.array([[("number", -1), ("pair", pair)], []], type=f"{rows} * {rows} * {element}")
    pairs = la.member(x, "pair")
    assert pairs.value == [[[None, None], pair], []]
    assert la.member(pairs, "a").value == [[[None, None], [1, None]], []]
