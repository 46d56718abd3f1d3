import copy
import pickle

import numpy as np
import pytest

import lamina
from lamina import Type


def test_layout():
    t = Type("2 * 3 * {a: int8, b: float64}")
    assert (t.ndim, t.shape, t.strides) == (2, (2, 3), (48, 16))
    assert (t.datasize, t.itemsize, t.align) == (96, 16, 8)
    assert (t.names, t.hidden_dtype.names) == (None, ("a", "b"))
    assert Type("[A of int8 | B of string]").names == ("A", "B")
    assert lamina.MAX_DIM == 128


@pytest.mark.parametrize("name", ["ndim", "shape", "strides", "datasize", "itemsize", "align"])
def test_an_abstract_type_has_no_layout(name):
    with pytest.raises(TypeError):
        getattr(Type("N * int8"), name)


@pytest.mark.parametrize(
    ("predicate", "yes", "no"),
    [
        ("isabstract", "N * int8", "int8"),
        ("isconcrete", "int8", "T"),
        ("isoptional", "?int8", "2 * ?int8"),
        ("isscalar", "string", "(int8)"),
        ("issigned", "int8", "uint8"),
        ("isunsigned", "uint8", "bool"),
        ("isfloat", "bfloat16", "complex64"),
        ("iscomplex", "complex64", "float32"),
        ("is_c_contiguous", "2 * 3 * int8", "!2 * 3 * int8"),
        ("is_f_contiguous", "!2 * 3 * int8", "2 * 3 * int8"),
        ("is_var_contiguous", "var(offsets=[0,2]) * int8", "2 * int8"),
    ],
)
def test_predicates(predicate, yes, no):
    assert getattr(Type(yes), predicate)() is True
    assert getattr(Type(no), predicate)() is False


def test_offsets():
    t = Type("int64", offsets=[[0, 3], [0, 1, 3, 3]])
    assert t == Type("var(offsets=[0,3]) * var(offsets=[0,1,3,3]) * int64")
    for offsets in ([[]], [[3, 1]], [[0, 2], [0, 1]]):
        with pytest.raises(ValueError, match="offset"):
            Type("int64", offsets)
    with pytest.raises(TypeError):
        Type("int64", [["a"]])


def test_text():
    t = Type("2*{a:?int8}")
    assert (str(t), repr(t)) == ("2 * {a : ?int8}", 'Type("2 * {a : ?int8}")')
    assert t.pformat() == "2 * {\n  a : ?int8\n}"
    assert "int8" in t.ast_repr()
    assert Type(Type("(int8, int64, pack=1)").lossless()).datasize == 9


def test_pprint(capsys):
    Type("{a: int8}").pprint()
    assert capsys.readouterr().out == "{\n  a : int8\n}\n"


def test_a_syntax_error_has_its_place():
    with pytest.raises(lamina.ParseError) as caught:
        Type("3 * * int8")
    assert isinstance(caught.value, ValueError)
    assert caught.value.offset == pickle.loads(pickle.dumps(caught.value)).offset == 4


def test_equality_and_hash():
    assert {Type("2 * int8"): 1}[Type("2*int8")] == 1
    assert Type("2 * 2 * int8") != Type("!2 * 2 * int8")
    assert Type("int8") == lamina.int8 != "int8"


def test_classes_and_dtypes_stand_for_types():
    given = [float, int, bool, complex, str, bytes, np.float32, np.dtype(">i2")]
    expected = ["float64", "int64", "bool", "complex128", "string", "bytes", "float32", ">int16"]
    assert [str(Type(value)) for value in given] == expected
    for value in (3, None, list, np.dtype("M8[s]"), np.dtype(object), np.longdouble):
        with pytest.raises(TypeError):
            Type(value)


def test_typedefs():
    grid = lamina.typedef("python_grid", "R * C * float32")
    assert grid == Type("python_grid")
    assert grid.isabstract()
    concrete = lamina.instantiate("python_grid", Type("2 * 3 * float32"))
    assert (concrete.datasize, concrete.hidden_dtype) == (24, lamina.float32)
    with pytest.raises(ValueError, match="python_grid"):
        lamina.typedef("python_grid", "int8")
    with pytest.raises(TypeError):
        lamina.instantiate("python_grid", "2 * int8")


def test_match_unify_at():
    assert Type("N * N * T").match("2 * 2 * int8")
    assert not Type("N * N * T").match(Type("2 * 3 * int8"))
    assert Type("?int8").unify("int32") == Type("?int32")
    assert Type("2 * 3 * int8").at(1) == Type("3 * int8")
    assert Type("2 * 3 * int8").at(0, dtype=lamina.float32) == Type("2 * 3 * float32")


def test_apply():
    signature = Type("... * N * T, ... * N * T -> ... * T")
    spec = signature.apply(Type("5 * 3 * int8"), Type("3 * int8"))
    assert isinstance(spec, lamina.ApplySpec)
    assert spec[1:5] == (1, 2, 1, 3)
    assert "Xnd" in spec.flags.split("|")
    assert (spec.types[1].strides, spec.types[2]) == ((0, 1), Type("5 * int8"))
    for out in ("4 * int8", (Type("4 * int8"),)):
        assert signature.apply("3 * int8", "3 * int8", out=out).outer_dims == 1


def test_formats():
    assert Type.from_format("T{b:a:xxxi:b:}").names == ("a", "b")
    assert Type("2 * >int16").to_format() == "(2)>h"
    assert Type("... * N * float64 -> ... * float64").to_nbformat() == (
        "(N)->()",
        "void(float64[:], float64[:])",
    )
    with pytest.raises(ValueError, match="format"):
        Type("?int8").to_format()


def test_serializing_keeps_the_layout():
    t = Type("fixed(shape=2, step=-3) * {a: int8, b: int64, pack=1}")
    assert Type.deserialize(t.serialize()) == copy.deepcopy(t) == t
    with pytest.raises(ValueError, match="type"):
        Type.deserialize(t.serialize()[:-1])
