import collections
import decimal
import enum
import fractions
import struct
import weakref

import numpy as np
import pytest

import lamina
from lamina import Array, Type, XndEllipsis, array, asarray


class Tagged(Array):
    def __init__(self, value, **keywords):
        self.tag = "made"


# ---- Making ----


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (True, "bool"),
        ([1, 2.5, None], "3 * ?float64"),
        ([2**63, 1], "2 * uint64"),
        ([[1], [], None], "var * ?var * int64"),
        ([{"a b": "é\0", "c": (b"\xff", 1j)}], "1 * {'a b' : string, c : (bytes, complex128)}"),
        (list(range(-700, 700)) + [0.5] * 1100, "2500 * float64"),
    ],
)
def test_inference(value, text):
    x = array(value)
    assert (str(x.type), x.value, x.tolist()) == (text, value, value)
    assert lamina.typeof(value) == x.type


def test_keywords():
    lamina.typedef("python_point", "2 * float32")
    assert Array([1, 2], type="N * int8").type == Type("2 * int8")
    assert array([[1], [2]], "uint8").type == Type("2 * 1 * uint8")
    assert Array([1, 2], typedef="python_point").type == Type("python_point")
    assert Array([[1, 2]], dtypedef="python_point").type == Type("1 * python_point")
    x = Array(["b", "z", 1], levels=["a", "b", 1, 2.5, None], device="cpu")
    assert (str(x.type), x.value) == ("3 * categorical('a', 'b', 1, 2.5, NA)", ["b", None, 1])
    with pytest.raises(TypeError, match="only one of"):
        Array([1], type="1 * int8", dtype="int8")
    with pytest.raises(ValueError, match="'gpu' is not the name of a device"):
        Array([1], device="gpu")
    with pytest.raises(TypeError, match="level"):
        Array([1], levels=[b"a"])


def test_other_containers_and_numbers():
    class Colour(enum.IntEnum):
        RED = 7

    assert array(range(3)).value == array(collections.deque([0, 1, 2])).value == [0, 1, 2]
    assert array([Colour.RED, fractions.Fraction(1, 2), decimal.Decimal(2)]).value == [7, 0.5, 2]
    ordered = collections.OrderedDict(a=1, b=2)
    ordered.move_to_end("a")
    assert array(ordered).dtype.names == ("b", "a")
    assert array([array([1], "int8"), array([2, 3], "int8")]).dtype == lamina.int8
    for value in ({1}, object(), [iter([])], {1: 2}):
        with pytest.raises(TypeError):
            array(value)
    with pytest.raises(UnicodeEncodeError):
        array(["\ud800"])


def test_errors_have_both_classes():
    for cls in (OverflowError, ValueError):
        with pytest.raises(cls, match=r"300.*\[1\]"):
            array([1, 300], "int8")
    for cls in (KeyError, ValueError):
        with pytest.raises(cls, match=r"^[^'\"].*b"):
            Array({"a": 1}, type="{a: int8, b: int8}")


def test_integers_beyond_64_bits_go_only_into_floats():
    assert array([1, 2**70, -(2**64)], "float32").value == [1, 2.0**70, -(2.0**64)]
    assert Array({"a": 2**70}, type="{a: complex128}").value == {"a": 2.0**70}
    x = array([0.0])
    x[0] = 10**30
    assert x.value == [1e30]
    for value, dtype in [
        ([2**64], None),
        ([0.5, 2**64], None),
        ([-(2**63) - 1], "int64"),
        ([2**64], "uint64"),
        ([2**200], "float32"),
        ([10**400], "float64"),
    ]:
        with pytest.raises(OverflowError):
            array(value, dtype)


def test_tuples_are_dimensions_in_asarray():
    assert array([(1, 2)]).type == Type("1 * (int64, int64)")
    assert asarray([(1, 2)]).type == Type("1 * 2 * int64")
    assert asarray([(1, 2)], "(int8, int8)").type == Type("1 * (int8, int8)")
    assert asarray([{"a": (1, 2)}]).type == Type("1 * {a: (int64, int64)}")


def test_array_copies_and_asarray_shares():
    x = array([1.5, None])
    assert asarray(x) is x is asarray(x, lamina.float64, copy=False)
    for copy in (array(x), asarray(x, copy=True)):
        copy[0] = 0
    assert x.value == [1.5, None]
    assert asarray(x, "int8").value == [1, None]
    with pytest.raises(ValueError, match="copy is False"):
        asarray(x, "int8", copy=False)
    with pytest.raises(ValueError, match="copy is False"):
        asarray([1], copy=False)
    with pytest.raises(ValueError, match=r"1\.5"):
        array(x, "int8")


def test_empty():
    assert Array.empty("2 * {a: ?int8, b: string}").value == [{"a": None, "b": ""}] * 2
    assert lamina.empty("2 * int8").type == lamina.empty(2, lamina.int8).type == Type("2 * int8")
    assert lamina.empty((1, 2)).value == [[0.0, 0.0]]
    for shape in ("N * int8", -1, (2**40, 2**40)):
        with pytest.raises(ValueError):
            lamina.empty(shape)


def test_data_shapes():
    assert lamina.data_shapes(3) == ([3], [])
    assert lamina.data_shapes([]) == ([], [[0]])
    assert lamina.data_shapes([[1, None], None, []]) == ([1, None], [[2, None, 0], [3]])
    with pytest.raises(ValueError, match="same depth"):
        lamina.data_shapes([[1], 2])


# ---- Describing and reading ----


def test_description():
    x = array([[1, 2, 3], [4, 5, 6]], "int16")
    assert (x.ndim, x.shape, x.strides, x.size, len(x)) == (2, (2, 3), (6, 2), 6, 2)
    assert (x.dtype, x.itemsize, x.align, x.device, x.readonly) == (
        lamina.int16,
        2,
        2,
        "cpu",
        False,
    )
    ragged = array([[1], []])
    assert (ragged.shape, ragged.strides, ragged.size) == ((2, None), None, None)
    assert len(array({"a": 1, "b": 2})) == 2
    for function in (len, iter, hash):
        with pytest.raises(TypeError):
            function(array(1))


def test_single_values():
    x = array([2.5, None])
    assert (float(x[0]), int(x[0]), complex(x[0]), round(x[0]), x[:1].item()) == (
        2.5,
        2,
        2.5,
        2,
        2.5,
    )
    assert (f"{x[0]:.2f}", f"{x}") == ("2.50", "[2.5, None]")
    assert "abc"[array(1)] == "b"
    assert (bool(x[0]), bool(array([[0]]))) == (True, False)
    for function in (float, int, complex, bool):
        with pytest.raises(TypeError, match="fill_missing"):
            function(x[1])
    with pytest.raises(TypeError, match="without dimensions"):
        float(x)
    with pytest.raises(ValueError, match="ambiguous"):
        bool(x)
    with pytest.raises(TypeError):
        "abc"[x[0]]


def test_iteration_and_membership():
    x = array([[1, None], [], [3]])
    assert [row.value for row in x] == x.value
    assert [row.value for row in reversed(x)] == x.value[::-1]
    assert (3 in x, 4 in x, None in x, None in x[2]) == (True, False, True, False)
    assert {"a": 1} in array([{"a": 0}, {"a": 1}])


def test_short_value():
    x = array([{"a": [1, 2, 3]}, {"a": [4, 5, 6]}])
    assert x.short_value(0) == []
    assert x.short_value(1) == [XndEllipsis]
    assert x.short_value(3) == [{"a": [1, 2, XndEllipsis]}, {"a": [4, 5, XndEllipsis]}]
    assert x.short_value(4) == x.value
    assert lamina.broadcast_to(1, 10**15).short_value(2) == [1, XndEllipsis]


def test_printing():
    x = array([{"a": 1.5, "b": "é\n"}, {"a": None, "b": "<b>"}])
    assert str(x) == str(x.value)
    assert repr(array([True])) == "Array([True], type='1 * bool')"
    assert eval(repr(x)).value == x.value
    assert "&lt;b&gt;" in x._repr_html_()
    assert "<b>" in x.preview()
    lines = repr(lamina.broadcast_to(1 / 3, (10**9, 10**9))).splitlines()
    assert len(lines) < 100
    assert max(map(len, lines)) <= 90


def test_whole_comparison():
    x = array([1, 2])
    assert x.equals(array([1.0, 2.0])) and x.equals([1, 2]) and x.equals(np.array([1, 2]))
    assert not x.equals([1, 3]) and not x.equals("x")
    assert x.strict_equal(x.copy()) and not x.strict_equal(array([1.0, 2.0]))
    y = array([None, lamina.nan])
    assert not y.equals(y, equal_missing=True) and not y.equals(y, equal_nan=True)
    assert y.equals(y, equal_missing=True, equal_nan=True)


def test_tobytes():
    x = array([[1, 2], [3, 4]], "uint8")
    assert (x.tobytes(), x.tobytes("F"), x[::-1, 0].tobytes()) == (
        b"\1\2\3\4",
        b"\1\3\2\4",
        b"\3\1",
    )
    assert array([[1], [], [2, 3]], "uint8")[1:].tobytes() == b"\2\3"
    table = array([{"a": 1, "b": 2}], "{a: int16, b: int16}").copy(storage="columns")
    assert table.tobytes() == struct.pack("hh", 1, 2)
    for value in (["a"], [1, None]):
        with pytest.raises(ValueError, match="serialize"):
            array(value).tobytes()


# ---- Views ----

KEYS = np.s_[
    1, -1, :, ::-2, 2:50, (1, 2), (..., 0), (None, 1), (), np.int8(1), -(10**30) : 10**30,
    :: -(10**30), (slice(np.int64(1), None), None, ...),
]  # fmt: skip


@pytest.mark.parametrize("key", KEYS, ids=str)
def test_keys_as_in_numpy(key):
    expected = np.arange(12).reshape(4, 3)
    x = array(expected)
    assert x[key].value == expected[key].tolist()
    x[key] = expected[key] = -1
    assert x.value == expected.tolist()


def test_single_numbers_take_the_short_way_only_where_it_is_right():
    for dtype in ("float64", "int64", ">float64", ">int64", "?int64", "float32", "uint64"):
        x = lamina.empty(2, dtype)
        x[1] = 3
        assert (x[1].value, x.value[1]) == (3, 3)
    with pytest.raises(TypeError):
        array([1])[0] = 2.0
    with pytest.raises(ValueError, match="read-only"):
        lamina.broadcast_to(1.0, 2)[0] = 2.0
    packed = array([{"a": 1, "b": 2.0}], "{a: int8, b: float64, pack=1}")
    packed[0, "b"] = 4.5
    assert packed["b"][0].value == 4.5


def test_bad_keys():
    x = array([{"a": 1}])
    for key in (1, -2, 10**30, -(2**63), (0, 0, 0)):
        with pytest.raises(IndexError):
            x[key]
    for key in (1.0, slice("a"), {}, ["a", 1]):
        with pytest.raises((TypeError, IndexError)):
            x[key]
    with pytest.raises(ValueError, match="nope"):
        x["nope"]
    with pytest.raises(TypeError, match="deleted"):
        del x[0]


def test_fields():
    x = array([{"a": 1, "b": "p", "c": 0.5}, {"a": 2, "b": "q", "c": None}])
    assert (x["a"].value, x[1, "b"].value, x[array(1)]["c"].value) == ([1, 2], "q", None)
    x[["c", "a"]][0] = {"a": 5, "c": None}
    x["b"] = "z"
    assert x[0].value == {"a": 5, "b": "z", "c": None}


def test_assignment():
    x = lamina.empty((2, 2), "?int8")
    x[0] = (1, 2)
    x[1] = np.array([3.0, 4.0])
    x[:, 1] = None
    assert x.value == [[1, None], [3, None]]
    with pytest.raises(OverflowError):
        x[:, 0] = [9, 300]
    assert x.value == [[1, None], [3, None]]


def test_reshape_and_transpose():
    expected = np.arange(24).reshape(2, 3, 4)
    x = array(expected)
    assert x.reshape(4, -1).value == x.reshape((4, 6)).value == expected.reshape(4, 6).tolist()
    for order in "CFA":
        assert x.T.reshape(6, 4, order=order).equals(expected.T.reshape(6, 4, order=order))
    with pytest.raises(ValueError, match="copy"):
        x.T.reshape(24, copy=False)
    x.reshape(24, copy=True)[0] = 7
    x.ravel()[1] = expected[0, 0, 1] = 9
    for view in (x.transpose(1, 0, 2), x.transpose([1, 0, 2]), x.transpose(permute=[1, 0, 2])):
        assert view.equals(expected.transpose(1, 0, 2))
    with pytest.raises(IndexError):
        x.transpose(0, 1, 2**32 + 2)


def test_view_functions():
    a = np.arange(6).reshape(2, 1, 3)
    for name, arguments in [
        ("squeeze", ()),
        ("squeeze", ((),)),
        ("flip", (-1,)),
        ("expand_dims", ((0, -1),)),
        ("broadcast_to", ((2, 2, 3),)),
        ("permute_dims", ((2, 0, 1),)),
        ("reshape", (6,)),
    ]:
        assert getattr(lamina, name)(a, *arguments).equals(getattr(np, name)(a, *arguments)), name


@pytest.mark.parametrize(
    ("n", "max_outer", "count"), [(1, None, 1), (5, None, 5), (9, 1, 2), (9, None, 6)]
)
def test_split(n, max_outer, count):
    parts = array([[0, 1, 2], [3, 4, 5]]).split(n, max_outer)
    assert len(parts) == count
    assert [item for part in parts for item in part.ravel().value] == list(range(6))


def test_copies():
    x = array([[1, 2], [3, 4]])
    assert x.T.copy_contiguous().strides == (16, 8)
    assert x.copy_contiguous(dtype="float32").type == Type("2 * 2 * float32")
    assert x.copy("F").strides == (8, 16)


def test_subclass():
    x = Tagged([[1, 2]], dtype="int8")
    assert x.tag == "made"
    made = [x[0], x.T, x + 1, 1 - x, -x, x.copy(), next(iter(x)), Tagged.empty("int8")]
    assert {type(result) for result in made} == {Tagged}
    assert repr(x).startswith("Tagged(")
    assert type(lamina.add(x, x)) is Array
    assert type(lamina.add(1, 2, cls=Tagged)) is Tagged
    with pytest.raises(TypeError, match="cls"):
        lamina.add(1, 2, cls=list)
    references = [weakref.ref(x), weakref.ref(array(1))]
    assert references[0]() is x
    assert references[1]() is None


def test_a_view_of_a_row_follows_whether_it_is_missing():
    x = array([[7], [1, 2, 3], None])
    before = x[1]
    x[1] = None
    during = x[1]
    for row in before, during:
        assert (row.shape, row.value) == ((None,), None)
        assert lamina.bincount([0, 1, 2], row).value == []
    x[1] = [4, 5, 6]
    for row in before, during:
        assert (row.shape, row.tobytes()) == ((3,), struct.pack("3q", 4, 5, 6))
        assert lamina.bincount([0, 1, 2], row).value == [4, 5, 6]
        assert row.reshape(3, 1).value == [[4], [5], [6]]


@pytest.mark.parametrize("dtype", ["int8", "?int8"])
def test_assigning_and_copying_the_most_dimensions(dtype):
    shape = (2, *[1] * 126, 3)
    x = lamina.empty(shape, dtype)
    x[...] = lamina.arange(6).reshape(shape)
    for result in x, x.copy(), x.copy_contiguous("float32"):
        assert (result.shape, result.ravel().value) == (shape, [0, 1, 2, 3, 4, 5])
