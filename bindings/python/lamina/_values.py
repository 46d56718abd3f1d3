"""Small conversions that the package's Python code shares."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from lamina import _core
from lamina._core import Array


def to_array(value: object) -> Array:
    """The value as an operand of a function would be read."""
    if isinstance(value, Array):
        return value
    adopted = _core.adopt(value, False)
    return _core.build_from_sequences(value, None) if adopted is None else adopted


def like(model: Array, result: Array) -> Array:
    """The result, as an instance of the model's class."""
    return result if type(model) is Array else _core.as_class(type(model), result)


def as_integers(value: Any) -> tuple[Any, ...]:
    """A shape or axes, given as one integer or several."""
    if isinstance(value, tuple):
        return value
    is_one = isinstance(value, int) or not isinstance(value, Iterable)
    return (value,) if is_one or getattr(value, "ndim", 1) == 0 else tuple(value)
