"""Indexing by masks and arrays, for reading and assignment, against NumPy, PyArrow and lists."""

import copy
import itertools
import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import lamina as la

DTYPES = ["bool", "int8", "uint16", ">i4", "float16", "float32", "float64", "complex128"]
LONG = "text that is too long for a slot, "
la.typedef("selection_pair", "2 * ?int8")
la.typedef("selection_path", "var * string")

# For each type of item, how to make the value number i.
ITEMS = {
    "?float32": lambda i: None if i % 3 == 0 else i / 2,
    "bfloat16": lambda i: float(i),
    "string": lambda i: LONG * (i % 3) + str(i),
    "?string": lambda i: None if i % 4 == 1 else LONG * (i % 2) + str(i),
    "bytes(align=16)": lambda i: bytes(range(i % 20)),
    "fixed_string(3)": lambda i: str(i),
    "categorical('a', 'b', 'c')": lambda i: "abc"[i % 3],
    "3 * ?int16": lambda i: [i, None, -i] if i % 2 else [None, i, 0],
    "2 * string": lambda i: [LONG + str(i), ""],
    "(int8, float64, pack=1)": lambda i: (i, i / 4),
    "?{a: int8, b: ?string}": lambda i: {"a": i, "b": LONG * i or None} if i % 5 != 2 else None,
    "{a: var * int64, b: 2 * bool}": lambda i: {"a": [i] * (i % 3), "b": [i % 2 == 0, True]},
    "{a: array * string}": lambda i: {"a": [LONG + str(i)] * (i % 3)},
    "[A of int8 | B of float64]": lambda i: ("A", i) if i % 2 else ("B", i / 2),
    "[A of int8 | B of string]": lambda i: ("A", i) if i % 2 else ("B", LONG + str(i)),
    "ref(int64)": lambda i: i,
    "?Meters(float64)": lambda i: None if i % 3 == 0 else i / 2,
    "selection_pair": lambda i: [i, None],
    "selection_path": lambda i: [LONG] * (i % 3),
    "var * int32": lambda i: [i] * (i % 3),
    "?var * ?string": lambda i: None if i % 5 == 0 else [None, LONG + str(i)][: i % 3],
    "2 * var * 2 * int8": lambda i: [[[i, 1]] * (i % 3), [[2, i]]],
    "var * var * int8": lambda i: [[i] * j for j in range(i % 3)],
    "array * int8": lambda i: [i] * (i % 3),
}


def make(item, values):
    return la.array(values, type=f"{len(values)} * {item}")


def same(ours, theirs):
    assert ours.shape == theirs.shape
    assert np.asarray(ours).dtype.newbyteorder("=") == theirs.dtype.newbyteorder("=")
    np.testing.assert_array_equal(np.asarray(ours), theirs)


def random_view(rng, dtype):
    shape = [int(n) for n in rng.integers(1, 5, rng.integers(1, 5))]
    base = rng.integers(0, 100, [2 * n for n in shape]).astype(dtype)
    if rng.random() < 0.3:
        return base, lambda x: x
    key = tuple(slice(None, None, int(rng.choice([1, 2, -1, -2]))) for _ in shape)
    axes = tuple(int(axis) for axis in rng.permutation(len(shape)))
    return base, lambda x: x[key].transpose(axes)


def random_key(rng, shape):
    key, dim, count = [], 0, int(rng.integers(0, 4))
    while dim < len(shape) and (not key or rng.random() < 0.85):
        extent, kind = shape[dim], rng.integers(9)
        dim += 1
        if kind == 0:
            key.append(int(rng.integers(-extent, extent)))
        elif kind == 1:
            key.append(slice(int(rng.integers(2)), None, int(rng.choice([1, -1, 2]))))
        elif kind == 2:
            key += [None if rng.random() < 0.7 else bool(rng.integers(4)), slice(None)]
        elif kind == 3 and not any(item is ... for item in key):
            key.append(...)
            dim += int(rng.integers(-1, len(shape) - dim + 1))
            key += [rng.integers(0, n, count) for n in shape[dim:]]
            break
        elif kind in (4, 5):
            reach = int(rng.integers(1, len(shape) - dim + 2))
            key.append(rng.random(shape[dim - 1 : dim - 1 + reach]) < 0.6)
            dim += reach - 1
        else:
            size = [(count,), (2, 1), (1,), (2, count)][rng.integers(4)]
            key.append(rng.integers(-extent, extent, size).astype(rng.choice(["i8", "i1", ">i4"])))
    return tuple(key)


@pytest.mark.parametrize("dtype", DTYPES)
def test_keys_read_and_assign_as_in_numpy(dtype):
    rng = np.random.default_rng(DTYPES.index(dtype))
    for _ in range(400):
        base, view = random_view(rng, dtype)
        mine = base.copy()
        x, expected = view(la.asarray(mine)), view(base)
        key = random_key(rng, expected.shape)
        try:
            picked = np.asarray(expected[key])
        except IndexError:
            with pytest.raises(IndexError):
                x[key]
            continue
        same(x[key], picked)
        shape = picked.shape[rng.integers(picked.ndim + 1) :]
        value = rng.integers(0, 100, shape).astype(dtype)
        expected[key] = value
        x[key] = value if rng.random() < 0.6 or value.size == 0 else value.tolist()
        np.testing.assert_array_equal(mine, base)


@pytest.mark.parametrize("dtype", ["?int64", "string", "{a: ?int8}"])
def test_keys_on_other_elements_agree_with_numpy_on_their_numbers(dtype):
    rng = np.random.default_rng(5)
    element = {
        "?int64": lambda n: n if n % 3 else None,
        "string": lambda n: LONG * (n % 2) + str(n),
        "{a: ?int8}": lambda n: {"a": n if n % 3 else None},
    }[dtype]

    def values(numbers):
        return [values(n) for n in numbers] if isinstance(numbers, list) else element(numbers)

    for _ in range(250):
        base, view = random_view(rng, "int64")
        whole = la.array(values(base.tolist()), dtype=dtype)
        key = random_key(rng, view(base).shape)
        try:
            picked = view(base)[key]
        except IndexError:
            continue
        assert view(whole)[key].value == values(picked.tolist())
        if picked.size:
            new = rng.integers(0, 100, picked.shape[rng.integers(picked.ndim + 1) :])
            view(base)[key] = new
            view(whole)[key] = values(new.tolist())
            assert whole.value == values(base.tolist())


@pytest.mark.parametrize("item", ITEMS)
def test_any_item_can_be_taken_and_filtered(item):
    rng = random.Random(item)
    all_values = [ITEMS[item](i) for i in range(90)]
    whole = make(item, all_values)
    for source in whole, whole.copy(storage="columns"):
        for cut in slice(None), slice(85, 3, -2):
            x, values = source[cut], all_values[cut]
            indices = [rng.randrange(-len(values), len(values)) for _ in range(70)]
            assert x[indices].value == [values[i] for i in indices]
            keep = [rng.choice([True, False, None]) for _ in values]
            assert x[keep].value == [value for value, k in zip(values, keep, strict=True) if k]
            assert str(x[keep].dtype) == str(x.dtype)
            assert x[[]].value == []
            gap = x[[1, None]].value
            assert gap[0] == values[1]
            assert gap[1] in (None, [None] * 2, [None] * 3)


@pytest.mark.parametrize("item", ITEMS)
def test_any_item_can_be_assigned(item):
    rng = random.Random(item)
    for storage in None, "columns":
        values = [ITEMS[item](i) for i in range(30)]
        x = make(item, values).copy(storage=storage)
        for indices in [3, 4, 9], [rng.randrange(30) for _ in range(25)], [7, None, 2]:
            # 30 further on, a value has lists of the same lengths.
            new = [ITEMS[item]((i or 0) + rng.choice([30, 60, 90])) for i in indices]
            if None in indices and "var" in item + item.replace("path", "var"):
                continue
            x[indices] = new if rng.random() < 0.5 else make(item, new)
            for i, value in zip(indices, new, strict=True):
                if i is not None:
                    values[i] = value
            assert x.value == values


def test_a_selection_is_a_copy_and_outlives_its_source():
    x = la.array([LONG + "a", LONG + "b"])
    picked = x[[1, 1, 0]]
    picked[0] = LONG + "c"
    x[:] = "gone"
    del x
    assert picked.value == [LONG + "c", LONG + "b", LONG + "a"]


def test_flexible_lists_take_new_lengths():
    x = la.array([[1], [2], [3]], type="3 * array * int8")
    x[[2, 0]] = [[7, 8], []]
    x[[False, True, False]] = [[4, 5, 6]]
    assert x.value == [[], [4, 5, 6], [7, 8]]


def test_names_mix_with_arrays():
    table = la.array([{"n": i, "at": (i, -i)} for i in range(4)])
    assert table[table["n"] > 1, "n"].value == table["n", [2, 3]].value == [2, 3]
    table[[0, 3], "at"] = (9, 9)
    table["n", [1, 2]] = (5, 6)
    assert table.value[:2] == [{"n": 0, "at": (9, 9)}, {"n": 5, "at": (1, -1)}]


def test_a_field_of_missing_records_is_written_in_place():
    x = la.array([[{"a": 1}, None], [{"a": 2}, {"a": 3}]])
    x["a"][[1, 0], [1, 0]] = [30, 10]
    x["a"][[1]] = [20, 31]
    with pytest.raises(ValueError, match="missing"):
        x["a"][[0, 0], [0, 1]] = 5
    assert x.value == [[{"a": 10}, None], [{"a": 20}, {"a": 31}]]


def test_assignment_acts_as_if_key_and_source_were_copied():
    numbers = np.random.default_rng(1).permutation(5000)
    x, expected = la.array(numbers), numbers.copy()
    x[x] = x
    expected[numbers] = numbers
    same(x, expected)
    x[x >= 0] = x[::-1]
    same(x, expected[::-1])


@pytest.mark.parametrize(
    ("item", "value", "error"),
    [
        ("int8", [1, 300], OverflowError),
        ("int8", la.array([1, 300]), OverflowError),
        ("int8", [1, None], TypeError),
        ("int8", [1, 2, 3], ValueError),
        ("string", ["a", 1], TypeError),
        ("var * int32", [[7, 7], [7, 7]], ValueError),
    ],
)
def test_a_refused_assignment_changes_nothing(item, value, error):
    values = [ITEMS.get(item, int)(i) for i in range(4)]
    x = make(item, values)
    for key in [2, 1], [False, True, True, False]:
        with pytest.raises(error):
            x[key] = value
    with pytest.raises(IndexError):
        x[[0, 4]] = values[3]
    assert x.value == values


@pytest.mark.parametrize(
    ("key", "error", "text"),
    [
        ([[0], [3]], IndexError, r"index 3 .* at \[1\]\[0\] of the indices"),
        ([-4], IndexError, "index -4"),
        (np.array([2**64 - 1], "u8"), IndexError, str(2**64 - 1)),
        ([-(2**63)], IndexError, str(-(2**63))),
        ([True, False], IndexError, "mask"),
        ((slice(None), [True]), IndexError, "mask of length 1"),
        (([0, 1], [0, 1, 0]), IndexError, "broadcast"),
        (([0], [0], [0]), IndexError, "too many"),
        ([0.5], TypeError, "integers"),
        ((0, ["a"]), TypeError, "bools or integers"),
        (([[0], []], [0]), IndexError, "only array"),
    ],
)
def test_bad_keys(key, error, text):
    with pytest.raises(error, match=text):
        la.zeros((3, 2))[key]


def test_a_read_only_array_refuses():
    with pytest.raises(ValueError, match="read-only"):
        la.broadcast_to(la.zeros(2), (2, 2))[[0], [1]] = 1


def ragged(rng, rows, missing):
    def maybe(value):
        return None if missing and rng.random() < 0.2 else value

    return [maybe([maybe(rng.randrange(9)) for _ in range(rng.randrange(5))]) for _ in range(rows)]


@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize("dim", ["var", "array"])
@pytest.mark.parametrize("cut", [slice(None), slice(None, None, -2)])
def test_ragged_keys_work_within_rows(missing, dim, cut):
    rng, mark = random.Random(3), "?" * missing
    stored = ragged(rng, 200, missing)
    whole = make(f"{mark}{dim} * {mark}int64", stored)
    x, rows = whole[:, cut], [row and row[cut] for row in stored]
    assert x[x > 4].value == [row and [v for v in row if v and v > 4] for row in rows]
    picks = [[rng.randrange(-len(row), len(row)) for _ in row[1:]] if row else [] for row in rows]
    expected = [row and [row[i] for i in at] for row, at in zip(rows, picks, strict=True)]
    assert x[picks].value == la.take_along_axis(x, picks).value == expected

    long = la.lengths(x) > 1
    rows = [row for row in rows if row and len(row) > 1]
    assert x[long, 1].value == [row[1] for row in rows]
    assert x[long][:, [1, 0, -1]].value == [[row[1], row[0], row[-1]] for row in rows]

    x[x > 4] = x[x > 4] * 10
    x[x == 0] = -1
    x[long, 0] = 7
    for row in filter(None, stored):
        row[cut] = [v if v is None else 10 * v if v > 4 else v or -1 for v in row[cut]]
        if len(row[cut]) > 1:
            row[cut] = [7, *row[cut][1:]]
    assert whole.value == stored


def test_ragged_keys_at_other_depths():
    rows = [[[1, 2], [3]], [], [[4], None, [5, 6]]]
    x = la.array(rows)
    assert x[x > 2].value == [[[], [3]], [], [[4], None, [5, 6]]]
    assert x[la.lengths(x, 2) > 1].value == [[[1, 2]], [], [[5, 6]]]
    assert x[[[1, None], [], [2]]].value == [[[3], None], [], [[5, 6]]]
    assert x[[[True, False], None, [False, True, True]]].value == [[[1, 2]], None, [None, [5, 6]]]
    assert x[[2, 0], :, [0, -1]].value == [[4, None, 5], [2, 3]]
    assert x[[2, 2, None], [2, 1, 0]].value == [[5, 6], None, None]
    assert x[None][:, [[0], [], [0, 0]]].value == [[[[1, 2]], [], [[4], [4]]]]
    points = la.array([[[1, 2]], [[3, 4], [5, 6]]], type="2 * var * 2 * int8")
    assert points[..., [1, 0]].value == [[[2, 1]], [[4, 3], [6, 5]]]
    assert points[points > 3].value == [[[]], [[4], [5, 6]]]
    with pytest.raises(IndexError, match=r"lengths 1 and 2 of the lists at \[0\]\[1\]"):
        x[[[[True, True], [True, True]], [], [[True], None, [True, True]]]]
    with pytest.raises(IndexError, match=r"list at \[1\]: index 0"):
        x[:, [0]]
    expected = copy.deepcopy(rows)
    x[[[1], [], [0]]] = [[[30]], [], [[40]]]
    expected[0][1], expected[2][0] = [30], [40]
    assert x.value == expected


@pytest.mark.parametrize("density", [0.01, 0.5, 0.99])
def test_large_tables_against_pyarrow(density):
    rng, size = np.random.default_rng(2), 100_003
    numbers = rng.integers(0, 1000, size)
    offsets = np.cumsum(np.r_[0, rng.integers(0, 3, size)])
    table = pa.table(
        {
            "wide": pa.array(numbers / 3, mask=numbers % 7 == 0),
            "narrow": numbers.astype("i4"),
            "byte": numbers.astype("u1"),
            "list": pa.LargeListArray.from_arrays(offsets, np.arange(offsets[-1])),
        }
    ).slice(3)
    keep = pa.array(rng.random(size - 3) < density, mask=rng.random(size - 3) < 0.005)
    at = pa.array(rng.integers(0, size - 3, 20_000))
    x = la.from_arrow(table)
    for key, expected in (keep, table.filter(keep)), (at, table.take(at)):
        assert pa.table(x[la.from_arrow(key)]).cast(table.schema).equals(expected)


def test_functions_against_numpy():
    rng = np.random.default_rng(4)
    for dtype in DTYPES * 30:
        base, view = random_view(rng, dtype)
        a = view(base)
        x, axis = la.asarray(a), int(rng.integers(-a.ndim, a.ndim))
        at = rng.integers(-a.shape[axis], a.shape[axis], rng.integers(0, 3, rng.integers(3)))
        same(la.take(x, at, axis=axis), np.take(a, at, axis))
        same(la.take(x, at), np.take(a, at))
        shape = [n if rng.random() < 0.7 else 1 for n in a.shape]
        shape[axis] = 3
        at = rng.integers(-a.shape[axis], a.shape[axis], shape)
        same(la.take_along_axis(x, at, axis=axis), np.take_along_axis(a, at, axis))
        keep = rng.integers(0, 3, a.shape[axis])
        same(la.compress(keep, x, axis), np.compress(keep, a, axis))
        same(la.compress(x, x), a[a != 0])
        for ours, theirs in zip(la.nonzero(x), np.nonzero(a), strict=True):
            same(ours, theirs)
    same(la.take_along_axis([[1, 2]], [[1], [0]]), np.array([[2], [1]]))


def test_functions_on_ragged_and_missing_data():
    x = la.array([[0, None, 2.5], None, [], [float("inf"), -0.0]])
    assert [part.value for part in la.nonzero(x)] == [[0, 3], [2, 0]]
    assert la.drop_missing(x).value == [[0, 2.5], [], [float("inf"), 0]]
    assert str(la.drop_missing(x).type) == "3 * var * float64"
    assert la.drop_missing(x, 0).value == [[0, None, 2.5], [], [float("inf"), 0]]
    assert la.drop_missing(x, axis=-1).value == [[0, 2.5], None, [], [float("inf"), 0]]
    assert la.drop_missing([["a", None], ["b", "c"]]).value == [["a"], ["b", "c"]]
    assert la.take(["a", "b"], [[1], [], [0, None]]).value == [["b"], [], ["a", None]]
    assert la.compress([[1, 0], [1, 1]], [[5, 6], [7, 8]], axis=1).value == [[5], [7, 8]]
    out = la.zeros(2)
    assert la.take([1, 2, 3], [2, 0], out=out) is out
    assert out.value == [3, 1]


def test_geojson_example():
    root = Path(__file__).parents[3]
    path = root.parent / "shared/data/us_states.geojson"
    if not path.exists():
        pytest.skip("the sample data are absent")
    command = [sys.executable, root / "docs/examples/geojson.py", path]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    features = json.loads(path.read_bytes())["features"]
    for feature, areas, box in zip(features, *map(json.loads, lines), strict=True):
        rings = feature["geometry"]["coordinates"]
        if feature["geometry"]["type"] == "MultiPolygon":
            rings = [ring for polygon in rings for ring in polygon]
        doubled = [sum(a * d - b * c for (a, b), (c, d) in itertools.pairwise(r)) for r in rings]
        assert areas == pytest.approx([abs(area) / 2 for area in doubled])
        points = np.concatenate(rings)
        assert box == [*points.min(axis=0), *points.max(axis=0)]
