"""Views of ragged rows, such as x[:, 1:], beside the same cuts of plain lists."""

import itertools
import math

import numpy as np
import pytest

import lamina
from lamina import asarray

RNG = np.random.default_rng(8)
CUTS = [np.s_[:], np.s_[1:], np.s_[:-1], np.s_[2:4], np.s_[-2:], np.s_[::-1], np.s_[1::2]]


def some_lists(rows, item, least=0):
    lengths = least + RNG.integers(0, 6, rows) * (RNG.random(rows) < 0.6)
    lengths[rows // 2] = 100
    lengths[rows // 4 : rows // 3] = least
    numbers = (int(n) for n in itertools.cycle(RNG.integers(0, 100, 997)))
    return [[item(next(numbers)) for _ in range(length)] for length in lengths]


ITEMS = {
    "float64": float,
    "int32": int,
    "uint8": int,
    ">int16": int,
    "bool": lambda n: n % 3 == 0,
    "?int64": lambda n: n if n % 4 else None,
    "2 * ?int16": lambda n: [n, n if n % 4 else None],
    "3 * float32": lambda n: [n, n + 1, n + 2],
}


@pytest.mark.parametrize("items", ITEMS)
@pytest.mark.parametrize("rows", [3, 4500])
def test_copies_of_cuts(items, rows):
    lists = some_lists(rows, ITEMS[items])
    x = lamina.array(lists, type=f"{rows} * var * {items}")
    for some, cut in itertools.product([np.s_[:], np.s_[::-1], np.s_[1::2]], CUTS):
        assert x[some, cut].copy().value == [row[cut] for row in lists[some]]
    assert x[:, 1:][:, ::-2].copy().value == [row[1:][::-2] for row in lists]


@pytest.mark.parametrize("items", ITEMS)
def test_copies_of_one_item_from_each(items):
    lists = some_lists(4500, ITEMS[items], least=2)
    x = lamina.array(lists, type=f"4500 * var * {items}")
    for some, index in itertools.product([np.s_[:], np.s_[::-3]], [0, 1, -1, -2]):
        assert x[some, index].copy().value == [row[index] for row in lists[some]]
    assert x[:, 1:][:, 0].copy().value == [row[1] for row in lists]


@pytest.mark.parametrize("index", [1, -2])
def test_the_one_short_row_is_named(index):
    lengths = np.full(50_000, 2)
    lengths[43_210] = 1
    x = lamina.unflatten(lamina.zeros(99_999), lengths)
    with pytest.raises(IndexError, match="43210"):
        x[:, index]


def test_lengths_of_cuts():
    lists = some_lists(4500, float)
    x = asarray(lists)
    for cut in CUTS:
        assert lamina.lengths(x[::-1, cut]).value == [len(row[cut]) for row in lists[::-1]]


@pytest.fixture(scope="module")
def many_rows():
    """With one thread, these are several slabs. One row is longer than a slab."""
    lengths = RNG.integers(0, 40, 30_000)
    lengths[20_000] = 300_000
    lamina.set_max_threads(1)
    yield lamina.unflatten(RNG.integers(1, 1000, lengths.sum()), lengths)
    lamina.set_max_threads(0)


def assert_equal(actual, expected):
    assert actual.type == expected.type
    assert lamina.equaln(actual, expected).all().value


@pytest.mark.parametrize(
    "work",
    [
        lambda x: x * 2,
        lambda x: x - x,
        lambda x: x + lamina.arange(len(x)).reshape((-1, 1)),
        lambda x: lamina.where(x > 500, x, 0.5),
        lambda x: x.astype("float32"),
        lambda x: x.sum(axis=-1),
        lambda x: x.sum(),
        lambda x: x.max(axis=1, keepdims=True),
        lambda x: x.argmin(axis=1),
        lambda x: lamina.median(x, axis=1),
        lambda x: lamina.cumsum(x, axis=1),
        lambda x: lamina.cumulative_sum(x, axis=1, include_initial=True),
        lambda x: lamina.sort(x, descending=True),
        lamina.argsort,
    ],
)
def test_a_large_view_works_as_its_copy_does(many_rows, work):
    for view in many_rows[:, 1:], many_rows[::-1, ::-1]:
        assert_equal(work(view), work(view.copy()))


def test_differences_of_two_large_views(many_rows):
    rows = many_rows.value
    expected = [[b - a for a, b in itertools.pairwise(row)] for row in rows]
    assert (many_rows[:, 1:] - many_rows[:, :-1]).value == expected
    assert many_rows[:, 2:].sum(axis=1).value == [sum(row[2:]) for row in rows]


def test_a_fault_in_a_late_slab_names_its_row(many_rows):
    lengths = np.array(lamina.lengths(many_rows))
    lengths[29_000] += 50
    longer = lamina.unflatten(lamina.full(lengths.sum(), math.pi), lengths)
    with pytest.raises(ValueError, match="29000"):
        many_rows[:, 1:] + longer[:, 1:]
