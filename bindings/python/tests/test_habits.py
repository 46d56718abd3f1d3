"""What people who come from NumPy, Awkward and PyArrow write without looking it up."""

import itertools

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import lamina
from lamina import array


def test_ragged_results_equal_their_operand():
    x = array([[1], [2, 3]])
    assert (x + 0).equals(x)
    assert x.equals(lamina.from_arrow(pa.array(x)))
    assert lamina.unflatten(lamina.flatten(x), lamina.lengths(x)).equals(x)


@pytest.mark.parametrize("values", [[30, 10, None, 20], ["b", "a", None, "c"], [0.5, -1.0, 2.0]])
def test_an_unordered_dictionary_compares_by_value(values):
    plain = pa.array(values)
    x = lamina.from_arrow(plain.dictionary_encode())
    assert (x < values[0]).tolist() == pc.less(plain, values[0]).to_pylist()
    assert lamina.sort(x).tolist() == plain.sort().to_pylist()
    assert not pa.array(x).type.ordered


def test_an_ordered_dictionary_keeps_its_order():
    sizes = pa.DictionaryArray.from_arrays(pa.array([1, 0], "int32"), ["S", "L"], ordered=True)
    x = lamina.from_arrow(sizes)
    assert lamina.sort(x).tolist() == ["S", "L"]
    back = pa.array(x)
    assert back.type.ordered
    assert (back.dictionary.to_pylist(), back.to_pylist()) == (["S", "L"], ["L", "S"])


def test_no_write_to_a_part_is_lost():
    x, z = array([1.0]), array([1 + 2j])
    x.real[0] = 9
    assert x.tolist() == [9.0]
    assert (z.real.tolist(), z.imag.tolist()) == ([1.0], [2.0])
    with pytest.raises(ValueError, match="read-only"):
        z.imag[...] = 0


def test_the_method_flatten_copies_and_ravel_takes_ragged_rows():
    m = array([[1, 2], [3, 4]])
    m.flatten()[0] = 99
    assert m.tolist() == [[1, 2], [3, 4]]
    assert np.ravel(array([[1, 2], [], [3]])).tolist() == [1, 2, 3]


def test_ragged_rows_are_normalised_in_place():
    x = array([[1.0, 2.0], [], [4.0]])
    x /= x.max()
    x -= x.mean(axis=1, keepdims=True)
    assert x.tolist() == [[-0.125, 0.125], [], [0.0]]
    with pytest.raises(TypeError, match="fill_missing"):
        x += array([[1.0, None], [], [1.0]])
    assert x.tolist() == [[-0.125, 0.125], [], [0.0]]


@pytest.mark.parametrize("name", ["sort", "argsort", "cumsum"])
def test_an_empty_array_of_many_rows_takes_no_time(name):
    assert getattr(lamina, name)(lamina.zeros((2**50, 0)), axis=1).shape == (2**50, 0)


def test_the_level_na_is_missing_for_every_function():
    x = array([["b", None], [None]], levels=["b", None])
    assert lamina.count(x, axis=1).tolist() == [1, 0]
    assert lamina.drop_missing(x).tolist() == [["b"], []]


def test_numpy_functions_take_missing_values():
    x = array([3, None, 1, 3])
    assert np.unique(array(["b", None, "a", "b"])).tolist() == ["a", "b", None]
    assert np.histogram(x, 2)[0].tolist() == [1, 2]
    assert np.bincount(array([[1], [1, 0]])).tolist() == [1, 2]
    assert np.isin(x, [3], invert=True).tolist() == [False, None, True, False]
    assert np.sort(x, kind="stable").tolist() == [1, 3, 3, None]
    assert np.clip(x, min=2).tolist() == [3, None, 2, 3]
    assert np.rint(array([1])).dtype == lamina.float64
    assert np.histogram(array([1, 2]), "auto")[0].sum() == 2


def test_strings_join_numpy_strings():
    assert lamina.concat([array(["a"]), np.array(["bb"])]).tolist() == ["a", "bb"]
    chosen = lamina.where([True, False], np.array(["b", "aa"]), "unknown")
    assert chosen.tolist() == ["b", "unknown"]


def test_the_type_of_concat_does_not_depend_on_the_order():
    for types in itertools.permutations(["int8", "uint16", "float32"]):
        parts = [np.ones(1, name) for name in types]
        assert str(lamina.concat(parts).dtype) == np.concatenate(parts).dtype.name


def test_small_members():
    table = lamina.records({"name": ["Ada"], "mass": [3.5]})
    assert f"{table[0, 'name']}: {table[0, 'mass']}" == "Ada: 3.5"
    assert lamina.zeros((2, 3, 4), "int16").mT.shape == (2, 4, 3)
    assert (array([[1], [2, 3]]).nbytes, lamina.zeros(3, "int16").nbytes) == (24, 6)
    assert lamina.diff([1, 2], 0, append=5).tolist() == list(np.diff([1, 2], 0, append=5))
    assert isinstance(lamina.add, lamina.gufunc)


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.4.0", reason="NumPy is too old to ask")
def test_numpy_takes_a_type_as_a_dtype():
    assert np.zeros(2, lamina.float32).dtype == np.float32


def test_wrong_arguments_are_named():
    with pytest.raises(TypeError, match="'f' must be one of Lamina's functions"):
        lamina.reduce(np.add, [1, 2])
    with pytest.raises(TypeError, match=r"sum.*positional"):
        array([1]).sum(0, float)
