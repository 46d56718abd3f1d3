"""The members of Array that describe, print, copy and rearrange it."""

from __future__ import annotations

import builtins
import enum
import math
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from lamina import _core, _creation, _registry
from lamina._core import Array, Type
from lamina._errors import ExportError
from lamina._extend import member_of
from lamina._registry import find
from lamina._values import like

if TYPE_CHECKING:
    from typing_extensions import Buffer

    from lamina._core import _TypeLike
    from lamina._device import Device

_LINE_WIDTH = 88


class _Marker(enum.Enum):
    XndEllipsis = "..."

    def __repr__(self) -> str:
        return "..."


XndEllipsis = _Marker.XndEllipsis
"""Stands for what `short_value` leaves out."""

# ---- Making ----


@member_of(Array, classmethod)
def empty(cls: builtins.type[Array], type: _TypeLike, device: Device | str | None = None) -> Array:
    """An array of a concrete type: numbers zero, optional places missing, strings empty."""
    return _core.as_class(cls, _creation.empty(Type(type), device=device))


@member_of(Array, classmethod)
def from_buffer(cls: type[Array], obj: Buffer) -> Array:
    """A view of a buffer's memory, with the type of its format."""
    # NumPy's formats of records can be ambiguous, and its dtypes cannot.
    dtype = getattr(obj, "dtype", None)
    is_structured = not isinstance(obj, Array) and getattr(dtype, "fields", None) is not None
    return _core.as_class(cls, _core.from_buffer(obj, dtype if is_structured else None))


@member_of(Array, classmethod)
def from_buffer_and_type(cls: builtins.type[Array], obj: Buffer, type: _TypeLike) -> Array:
    """A view of a contiguous buffer's bytes as a type of the same size."""
    return _core.as_class(cls, _core.from_bytes(obj, Type(type)))


# ---- Describing ----


@member_of(Array, property)
def size(self: Array) -> int | None:
    """The product of the extents, or None if one is ragged."""
    shape: Any = self.shape
    return None if None in shape else int(math.prod(shape))


@member_of(Array, property)
def itemsize(self: Array) -> int:
    """The size of one element in bytes."""
    return self.dtype.datasize


@member_of(Array, property)
def nbytes(self: Array) -> int:
    """The bytes of the elements, without bitmaps, offsets and what strings point to."""
    count = self.size
    return self.itemsize * (len(find("flatten")(self)) if count is None else count)


@member_of(Array, property)
def align(self: Array) -> int:
    """The alignment of the type in bytes."""
    return self.dtype.align


# ---- Reading ----


@member_of(Array)
def tolist(self: Array) -> Any:
    """The data as lists, dicts, tuples and scalars; the same as `value`."""
    return self.value


@member_of(Array)
def item(self: Array) -> Any:
    """The only element, as a Python object."""
    if any(extent != 1 for extent in self.shape):
        raise ValueError(f"{_core.pattern(self)} does not have exactly one element")
    return self[(0,) * self.ndim].value


@member_of(Array)
def short_value(self: Array, maxshape: int) -> Any:
    """The value with each list cut to `maxshape` items, the last of which is then XndEllipsis."""
    if maxshape < 0:
        raise ValueError("maxshape cannot be negative")

    def cut(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: cut(member) for name, member in value.items()}
        if isinstance(value, tuple):
            return tuple(map(cut, value))
        if not isinstance(value, list):
            return value
        if len(value) < maxshape:
            return [cut(member) for member in value]
        return [*map(cut, value[: maxshape - 1]), XndEllipsis] if maxshape else []

    return cut(_core.head(self, max(maxshape, 1)))


@member_of(Array)
def tobytes(self: Array, order: str = "C") -> bytes:
    """The bytes of the elements in order "C" or "F", without lengths or type."""
    if not _core.has_plain_bytes(self.dtype):
        raise ExportError(
            f"{self.dtype} is more than its bytes; use serialize, or fill_missing first"
        )
    values = self.to_device("cpu") if self.device.is_gpu else self
    while None in values.shape:
        values = _core.list_items(_core.plain(values)[0])
    compact = _core.copy(_core.plain(values)[0], None, order, "structs", True)
    return bytes(memoryview(_core.raw_bytes(compact)))


@member_of(Array)
def __complex__(self: Array) -> complex:
    number = _core.scalar(self, "complex")
    # The array API standard makes both parts NaN.
    is_nan = isinstance(number, float) and math.isnan(number)
    return complex(number, number) if is_nan else complex(number)


@member_of(Array)
def __round__(self: Array, ndigits: int | None = None) -> Any:
    return round(_core.scalar(self, "a number"), ndigits)


# ---- Comparing ----


@member_of(Array)
def equals(
    self: Array, other: object, *, equal_missing: bool = False, equal_nan: bool = False
) -> bool:
    """Whether the whole values are equal, whatever their layout and number types.

    A missing value or a NaN equals nothing unless its keyword says so. An object that is no array
    is compared with `value`, by Python's rules.
    """
    array = _core.adopt(other, False)
    if array is None:
        return bool(self.value == other)
    return _core.equal(self, array, False, bool(equal_missing), bool(equal_nan))


@member_of(Array)
def strict_equal(self: Array, other: Array) -> bool:
    """Whether the whole values are equal, and their scalar types too."""
    if not isinstance(other, Array):
        raise TypeError(f"strict_equal needs an Array, not {type(other).__name__}")
    return _core.equal(self, other, True, False, False)


@member_of(Array)
def __contains__(self: Array, value: object) -> bool:
    if _core.form(self.dtype) in ("record", "tuple"):
        return any(row.equals(value) for row in self)
    return bool(find("sum")(find("is_missing")(self) if value is None else self == value))


# ---- Printing ----


@member_of(Array)
def __str__(self: Array) -> str:
    if self.ndim == 0 and isinstance(text := _core.head(self, 1), str):
        return text
    return _core.text(self, _LINE_WIDTH)


@member_of(Array)
def __repr__(self: Array) -> str:
    opening = f"{type(self).__name__}("
    new_line = "\n" + " " * len(opening)
    value = _core.text(self, max(_LINE_WIDTH - len(opening), 40)).replace("\n", new_line)
    place = "" if self.device == "cpu" else f", device={self.device.name!r}"
    closing = f"type={str(_core.pattern(self))!r}{place})"
    fits = "\n" not in value and len(opening + value + closing) + 2 <= _LINE_WIDTH
    return f"{opening}{value},{' ' if fits else new_line}{closing}"


@member_of(Array)
def __format__(self: Array, specification: str) -> str:
    if not specification:
        return str(self)
    return format(_core.scalar(self, "formatted text"), specification)


@member_of(Array)
def preview(self: Array) -> str:
    """The type and the first and last rows, as an aligned table where the data are one."""
    return _core.preview(self, False)


@member_of(Array)
def _repr_html_(self: Array) -> str:
    return _core.preview(self, True)


# ---- Copies and views ----


def copy(self: Array, order: str = "C", *, storage: str | None = None) -> Array:
    """What the method `copy` does when it is given arguments."""
    return like(self, _core.copy(self, None, order, storage, False))


@member_of(Array)
def copy_contiguous(self: Array, dtype: _TypeLike | None = None) -> Array:
    """A compact copy, converted to `dtype` if that is given; what does not fit is an error."""
    return like(self, _core.copy(self, dtype, "C", None, False))


def _view(name: str, x: Array, *arguments: object, **keywords: object) -> Array:
    view: Array = _registry.find(name)(x, *arguments, cls=x.__class__, **keywords)
    return view


def reshape(self: Array, *shape: Any, order: str | None = None, copy: bool | None = None) -> Array:
    """What the method `reshape` does with options, unusual extents, or ones that are at fault."""
    return _view("reshape", self, shape[0] if len(shape) == 1 else shape, order, copy=copy)


@member_of(Array)
def ravel(self: Array, order: str | None = None) -> Array:
    """All elements in one dimension, in a view if that can be."""
    if None in self.shape and order in (None, "C"):
        return _view("flatten", self)
    return _view("reshape", self, -1, order)


@member_of(Array)
def flatten(self: Array, axis: int | None = None) -> Array:
    """A copy of what `lamina.flatten` gives."""
    return _view("flatten", self, axis).copy()


def _part(name: str, x: Array) -> Array:
    # It is a copy, so a write to it would be lost.
    return like(x, _core.readonly(find(name)(x)))


@member_of(Array, property)
def real(self: Array) -> Array:
    """The array itself, or if it is complex a read-only copy of the real parts."""
    return _part("real", self) if _core.required(self.dtype).iscomplex() else self


@member_of(Array, property)
def imag(self: Array) -> Array:
    """A read-only copy of the imaginary parts."""
    return _part("imag", self)


@member_of(Array)
def transpose(self: Array, *axes: Any, permute: Sequence[int] | None = None) -> Array:
    """A view whose dimension i is dimension axes[i]; by default they are reversed."""
    if axes and permute is not None:
        raise TypeError("give the axes or permute, not both")
    return _view("permute_dims", self, axes[0] if len(axes) == 1 else axes or permute)


@member_of(Array, property)
def mT(self: Array) -> Array:
    """A view with the last two dimensions swapped."""
    if self.ndim < 2:
        raise ValueError(f"{_core.pattern(self)} has fewer than two dimensions")
    return _view("permute_dims", self, (*range(self.ndim - 2), self.ndim - 1, self.ndim - 2))


@member_of(Array)
def squeeze(self: Array, axis: int | Sequence[int] | None = None) -> Array:
    """A view without these dimensions of extent 1, or without all of them."""
    return _view("squeeze", self, axis)


@member_of(Array)
def split(self: Array, n: int, max_outer: int | None = None) -> list[Array]:
    """At most n views that cover the array in order, cut along its first `max_outer` dimensions."""
    if operator.index(n) < 1:
        raise ValueError(f"cannot split into {n} parts")
    depth = self.ndim if max_outer is None else min(max_outer, self.ndim)

    def cut(part: Array, count: int, axis: int) -> list[Array]:
        extent = part.shape[axis] if axis < depth else None
        if count == 1 or not extent:
            return [part]
        pieces = _core.split(part, min(count, extent), axis)
        share, rest = divmod(count, len(pieces))
        return [
            view
            for position, piece in enumerate(pieces)
            for view in cut(piece, share + (position < rest), axis + 1)
        ]

    return [like(self, view) for view in cut(self, n, 0)]
