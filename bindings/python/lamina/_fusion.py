"""Functions whose array operations run together, in as few passes as can be."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from lamina import _core
from lamina._core import Array

__all__ = ["explain", "fuse"]

_Result = TypeVar("_Result")


def fuse(function: Callable[..., _Result], /) -> Callable[..., _Result]:
    """Decorate a function so that its array operations run in one pass, without temporaries.

    The function runs as it is written, on every call, with the results that it would have without
    the decorator. Its NumPy arguments arrive as Lamina's views of their memory. Only the arithmetic
    waits, until something needs its values or the function returns.
    """
    if not callable(function):
        raise TypeError(f"fuse needs a function, not {type(function).__name__}")
    if "numpy" in sys.modules:  # the first call would otherwise wait for this
        importlib.import_module("lamina._dispatch")

    @functools.wraps(function)
    def fused(*args: Any, **kwargs: Any) -> _Result:
        return _core.call_fused(function, args, kwargs)

    return fused


def explain(function: Callable[..., object], /, *args: object, **kwargs: object) -> str:
    """Call a function as `fuse` does, and describe the passes and temporaries that it took."""
    if not callable(function):
        raise TypeError(
            f"explain needs a function and its arguments, not {type(function).__name__}"
        )
    return _core.explain(function, args, kwargs, _arrays_in)


def _arrays_in(result: object) -> list[Array]:
    """The arrays in a result, through any tuples, lists and mappings."""
    arrays: list[Array] = []
    seen: set[int] = set()
    waiting = [result]
    while waiting:
        value = waiting.pop()
        if isinstance(value, Array):
            arrays.append(value)
        elif isinstance(value, tuple | list | Mapping) and id(value) not in seen:
            seen.add(id(value))
            waiting.extend(value.values() if isinstance(value, Mapping) else value)
    return arrays
