"""Functions that show the same data in another arrangement."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex

from lamina import _core
from lamina._core import Array

__all__ = ["broadcast_to", "expand_dims", "flip", "permute_dims", "reshape", "squeeze", "transpose"]

_Integers = SupportsIndex | Sequence[SupportsIndex]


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
    if isinstance(value, Iterable) and getattr(value, "ndim", 1) != 0:
        return tuple(value)
    return (value,)


def reshape(
    x: object, /, shape: _Integers, order: str | None = None, *, copy: bool | None = None
) -> Array:
    """The leading fixed dimensions in a new shape, of which one extent may be -1.

    `order` is "C", "F", or "A" for the order that x has. The result is a view if one can have the
    shape. `copy=True` always copies, and `copy=False` makes a copy an error.
    """
    x = to_array(x)
    if order not in (None, "C", "F", "A"):
        raise ValueError(f"order must be 'C', 'F' or 'A', not {order!r}")
    fortran = order == "F" or (order == "A" and _core.is_f_order(x) and not _core.is_c_order(x))
    source = x.copy("F" if fortran else "C") if copy else x
    return like(x, _core.reshape(source, as_integers(shape), copy is not False, fortran))


def transpose(x: object, /, axes: _Integers | None = None) -> Array:
    """A view whose dimension i is dimension axes[i]; by default they are reversed."""
    x = to_array(x)
    return like(x, _core.transpose(x, None if axes is None else as_integers(axes)))


def permute_dims(x: object, /, axes: _Integers) -> Array:
    """A view whose dimension i is dimension axes[i]."""
    return transpose(x, axes)


def squeeze(x: object, /, axis: _Integers | None = None) -> Array:
    """A view without these dimensions of extent 1, or without all of them."""
    x = to_array(x)
    return like(x, _core.squeeze(x, None if axis is None else as_integers(axis)))


def flip(x: object, /, axis: _Integers | None = None) -> Array:
    """A view with these dimensions reversed, or all of them."""
    x = to_array(x)
    return like(x, _core.flip(x, None if axis is None else as_integers(axis)))


def expand_dims(x: object, /, axis: _Integers = 0) -> Array:
    """A view with new dimensions of extent 1 at these positions of the result."""
    x = to_array(x)
    axes = [operator.index(position) for position in as_integers(axis)]
    ndim = x.ndim + len(axes)
    if any(not -ndim <= position < ndim for position in axes):
        raise IndexError(f"axis {axis} is out of range for {ndim} dimensions")
    new = {position % ndim for position in axes}
    if len(new) != len(axes):
        raise ValueError(f"axis {axis} has a dimension twice")
    return x[tuple(None if position in new else slice(None) for position in range(ndim))]


def broadcast_to(x: object, /, shape: SupportsIndex | Sequence[SupportsIndex | None]) -> Array:
    """A read-only view with this shape, which has None where x is ragged."""
    x = to_array(x)
    return like(x, _core.broadcast(x, as_integers(shape)))
