"""Ragged data against plain Python lists."""

from itertools import zip_longest

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lamina

numbers = st.none() | st.integers(-99, 99)
rows = st.lists(st.none() | st.lists(numbers, max_size=12), max_size=8)
FOLDS = {
    "sum": sum,
    "min": lambda values: min(values, default=None),
    "max": lambda values: max(values, default=None),
    "mean": lambda values: sum(values) / len(values) if values else None,
}


@st.composite
def views(draw):
    """Lists, and an array of them that is a slice of a slice."""
    value, outer, inner = draw(rows), draw(st.slices(8)), draw(st.slices(5))
    dimension = draw(st.sampled_from(["var", "array"]))
    x = lamina.array(value, type=f"N * ?{dimension} * ?int32")
    return [row and row[inner] for row in value[outer]], x[outer, inner]


def present(values):
    return [value for value in values if value is not None]


@given(views())
def test_slices_apply_to_each_row(pair):
    value, x = pair
    assert x.value == x.copy().value == value


@given(views(), st.data())
def test_maps_take_a_value_for_each_row(pair, data):
    value, x = pair
    factors = data.draw(st.lists(numbers, min_size=len(value), max_size=len(value)))
    expected = [
        row and [None if None in (item, factor) else item * factor - item for item in row]
        for row, factor in zip(value, factors, strict=True)
    ]
    assert (x * lamina.array(factors, dtype="?int64")[:, None] - x).value == expected


@pytest.mark.parametrize("name", FOLDS)
@given(views())
def test_reductions_along_each_axis(name, pair):
    value, x = pair
    fold, reduce = FOLDS[name], getattr(x, name)
    assert reduce(axis=1).value == [None if row is None else fold(present(row)) for row in value]
    assert reduce(axis=0).value == [
        fold(present(column)) for column in zip_longest(*present(value))
    ]
    assert reduce().value == fold(present([item for row in present(value) for item in row]))


@given(rows, st.slices(5))
def test_in_place_operators_write_through_slices(value, part):
    x = lamina.array(value, type="N * ?var * ?int32")
    view = x[:, part]
    view += 1000
    for row in present(value):
        row[part] = [None if item is None else item + 1000 for item in row[part]]
    assert x.value == value
