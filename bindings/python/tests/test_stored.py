"""Pickles that Lamina 0.1 wrote. Neither they nor what is expected of them may ever change."""

import pickle
import pickletools
from pathlib import Path

import pytest

import lamina
from lamina import Type

SAMPLES = Path(__file__).parents[3] / "tests/frozen/samples"
ROWS = [{"a": 1, "b": [1.5]}, {"a": None, "b": []}]
ARRAYS = {
    "single": ("float32", 2.5),
    "plain": ("2 * 2 * >int16", [[1, 256], [-3, 4]]),
    "fortran": ("!2 * 3 * uint8", [[1, 2, 3], [4, 5, 6]]),
    "structs": ("2 * {a : int8, b : complex64}", [{"a": 1, "b": 2j}, {"a": -1, "b": 0.5}]),
    "optional": ("9 * ?bool", [True, None, False] * 3),
    "lists": ("3 * ?var * int32", [[1, 2], None, []]),
    "one list": ("var * var * float64", [[0.5], [1.5, 2.5]]),
    "columns": ("2 * {a : ?int64, b : var * float64}", ROWS),
    "text": ("2 * ?string", ["longer than twelve bytes: é", None]),
    "union": ("2 * [A of int8 | B of bytes]", [("B", b"\0x"), ("A", 3)]),
    "for a device": ("2 * int64", [7, 8]),
}


@pytest.mark.parametrize("protocol", [4, 5])
def test_pickles_of_the_first_release_open(protocol):
    arrays, others = pickle.loads((SAMPLES / f"protocol{protocol}.pickle").read_bytes())
    assert {name: (str(x.type), x.value) for name, x in arrays.items()} == ARRAYS
    assert not any(x.readonly for x in arrays.values())
    *values, error = others
    assert values == [
        Type("N * ?{a: int8 |align=4|}"),
        lamina.add,
        lamina.Device("cpu"),
        lamina.MemoryUsage(4, 3, 2, 1),
        Type("... * T -> ... * T").apply("2 * int8"),
    ]
    assert (type(error), str(error), error.offset) == (lamina.ParseError, "at fault", 4)


def test_the_samples_name_every_function_that_rebuilds():
    words = {
        word
        for path in SAMPLES.glob("*.pickle")
        for _, word, _ in pickletools.genops(path.read_bytes())
        if isinstance(word, str)
    }
    names = [*vars(lamina._pickle), *vars(lamina._parts)]
    builders = {name for name in names if name.startswith(("rebuild", "join_"))}
    assert builders and builders <= words
