import inspect
import operator
import pickle

import numpy as np
import pyarrow as pa
import pytest

import lamina
from lamina import Array, array

FUNCTIONS = [value for value in vars(lamina).values() if isinstance(value, lamina.Function)]
BINARY = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
BINARY += ["and", "or", "xor", "lshift", "rshift"]


def test_every_function_describes_itself():
    assert len(FUNCTIONS) > 40
    for function in FUNCTIONS:
        usage, description = function.__doc__.split("\n\n", 1)
        assert usage == f"{function.__name__}{inspect.signature(function)}"
        assert description == function.description != ""
        assert pickle.loads(pickle.dumps(function)) is function


def test_members():
    assert (lamina.add.identity, lamina.subtract.identity) == (0, None)
    assert "... * float64, ... * float64 -> ... * float64" in lamina.add.kernels
    assert repr(lamina.add) == "<lamina function add>"
    with pytest.raises(AttributeError, match="no_such"):
        _ = lamina.no_such


@pytest.mark.parametrize("name", [*BINARY, "lt", "le", "eq", "ne", "gt", "ge"])
def test_operators(name):
    function = getattr(operator, f"__{name}__")
    a, b = np.array([7, 2, 3], np.int16), np.array([2, 2, 5], np.int16)
    for left, right in [(array(a), array(b)), (array(a), b), (a, array(b))]:
        assert function(left, right).strict_equal(array(function(a, b)))
    assert function(array(a), 3).strict_equal(array(function(a, 3)))
    assert function(3, array(a)).strict_equal(array(function(3, a)))
    assert function(b.tolist(), array(a)).equals(function(b.tolist(), a))


@pytest.mark.parametrize("name", BINARY)
def test_operators_in_place(name):
    function = getattr(operator, f"__i{name}__")
    a = np.array([7, 2, 3], float if name == "truediv" else int)
    x = array(a)
    assert function(x, 2) is x
    assert x.equals(function(a, 2))


def test_unary_operators():
    x = array([1, -2, None])
    assert [y.value for y in (-x, +x, abs(x), ~x)] == [
        [-1, 2, None],
        [1, -2, None],
        [1, 2, None],
        [-2, 1, None],
    ]


def test_a_refused_operation_in_place_changes_nothing():
    x = array([1, 2])
    for other, error in [(0.5, TypeError), ([1, 2, 3], ValueError), ([1, None], TypeError)]:
        with pytest.raises(error, match="add"):
            x += other
    assert x.value == [1, 2]


def test_operators_leave_strangers_alone():
    class Own:
        __array_ufunc__ = None

        def __radd__(self, other):
            return "own"

    x = array([1])
    assert x + Own() == "own"
    assert (x == object()) is False
    with pytest.raises(TypeError, match="unsupported operand"):
        x * object()
    with pytest.raises(TypeError, match="unsupported operand"):
        pow(x, 2, 5)


def test_python_numbers_are_weak_and_numpys_are_not():
    x = array([1], "float32")
    assert (x * 0.5).dtype == (x * 2**70).dtype == lamina.float32
    assert (x * np.float64(0.5)).dtype == (x * np.array(0.5)).dtype == lamina.float64
    assert (x * 1j).dtype == lamina.complex64
    assert (array([1], "uint64") + (2**64 - 2)).value == [2**64 - 1]
    with pytest.raises(OverflowError):
        array([1], "int8") + 300


def test_operands_of_any_sort():
    masked = np.ma.array([1, 2], mask=[False, True])
    for operand in ([1, None], (1, None), masked, pa.array([1, None])):
        assert lamina.add(operand, range(2)).value == [1, None]
    assert lamina.add(1, 2).value == 3
    assert lamina.copy("text").value == "text"


def test_options_of_any_sort():
    x = array([[1, 2], [3, 4]])
    for axis in (1, -1, (1,), [np.int8(1)], np.int64(1), array(1)):
        assert lamina.sum(x, axis).value == [3, 7]
    for dtype in ("float32", lamina.float32, np.float32, np.dtype("f4")):
        assert x.sum(dtype=dtype).dtype == lamina.float32
    assert x.sum(axis=0, keepdims=np.True_).value == [[4, 6]]
    assert lamina.zeros(x.shape, int, device="cpu").equals([[0, 0], [0, 0]])
    assert lamina.arange(np.int64(3)).value == [0, 1, 2]


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ((1,), {}, "missing"),
        ((1, 2, 3, 4, 5), {}, "too many"),
        ((1, 2), {"nope": object()}, "'nope' is not a keyword"),
        ((1, object()), {}, "object"),
        ((1, 2), {"out": [0]}, "out"),
        ((1, lamina.int8), {}, "type"),
    ],
)
def test_bad_calls(arguments, keywords, message):
    with pytest.raises(TypeError, match=message):
        lamina.add(*arguments, **keywords)


def test_out_is_the_result():
    for out in (lamina.zeros(2), np.zeros(4)[::-2]):
        assert lamina.add([1, 2], 0.5, out=out) is out
        assert out.tolist() == [1.5, 2.5]


def test_out_is_never_a_copy():
    frozen = np.zeros(2)
    frozen.flags.writeable = False
    for out in (np.zeros(2, object), np.ma.zeros(2), frozen, pa.array([0.0, 0.0])):
        with pytest.raises(ValueError, match=r"shared|read-only"):
            lamina.add([1, 2], 0.5, out=out)


def test_methods():
    x = array([[1.0, None], [4.0, 9.0]])
    assert (x.sum().value, x.max(axis=1).value, x.mean(0).value) == (14, [1, 9], [2.5, 9])
    assert (
        x.sqrt().fill_missing(0).astype("int8").strict_equal(Array([[1, 0], [2, 3]], dtype="int8"))
    )
    assert Array.sum(x).value == 14


def test_thread_and_cache_limits():
    threads, cache = lamina.get_max_threads(), lamina.get_cache_limit()
    try:
        lamina.set_max_threads(3)
        lamina.set_cache_limit(1000)
        lamina.trim_cache()
        assert (lamina.get_max_threads(), lamina.get_cache_limit()) == (3, 1000)
        with pytest.raises(ValueError, match="-1"):
            lamina.set_max_threads(-1)
    finally:
        lamina.set_max_threads(threads)
        lamina.set_cache_limit(cache)
