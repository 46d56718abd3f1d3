"""What a type checker should make of a user's code. mypy checks this file; nothing runs it."""

from typing import assert_type

import numpy as np

import lamina
from lamina import Array, Type


class Signal(Array):
    pass


x = lamina.array([1.0, None], dtype="?float32")
assert_type(lamina.sum(2 * x + [1, 2], axis=0, dtype=np.float64, keepdims=True), Array)
assert_type(x.astype(np.dtype("i4")).fill_missing(0).max(), Array)
assert_type(lamina.zeros((2, 3), lamina.int8).T.reshape(3, 2).dtype, Type)
assert_type(Signal([1])[0] + 1, Signal)
assert_type(lamina.read_csv("a.csv", delimiter=";").equals(x), bool)
assert_type(lamina.fuse(lambda: x + 1)(), Array)
assert_type(lamina.explain(lamina.sqrt, x), str)

# Under `strict`, each of these is an error unless it silences one.
lamina.no_such_function(x)  # type: ignore[attr-defined]
lamina.sum(x, axis="rows")  # type: ignore[arg-type]
