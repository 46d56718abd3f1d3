"""Making arrays of values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex

from lamina import _core
from lamina._core import Array, Type
from lamina._device import Device
from lamina._registry import find
from lamina._values import as_integers

if TYPE_CHECKING:
    from lamina._core import _Level, _TypeLike

__all__ = ["array", "asarray", "data_shapes", "empty", "records", "typeof"]

_FLOAT64 = Type("float64")


def array(
    value: object,
    dtype: _TypeLike | None = None,
    *,
    type: _TypeLike | None = None,
    levels: Iterable[_Level] | None = None,
    typedef: str | None = None,
    dtypedef: str | None = None,
    device: Device | str | None = None,
) -> Array:
    """A new array with a copy of the value.

    Lists are dimensions, dicts records, tuples tuples, and None is missing. The type is inferred
    unless one argument gives the whole (`type`, `typedef`) or the elements (`dtype`, `dtypedef`,
    or the `levels` of a categorical). A number that does not fit is an error. Without `device`, the
    copy of an array lies where that does, and any other on the CPU.
    """
    if dtype is type is levels is typedef is dtypedef is device is None:
        return Array(value)
    return Array(
        value,
        type=type,
        dtype=dtype,
        levels=levels,
        typedef=typedef,
        dtypedef=dtypedef,
        device=device,
    )


def asarray(
    value: object,
    /,
    dtype: _TypeLike | None = None,
    *,
    device: Device | str | None = None,
    copy: bool | None = None,
) -> Array:
    """The value as an array, which shares the memory of another library's array where it can.

    As in NumPy, tuples are dimensions, and an array is converted to `dtype` as `astype` does.
    `copy=True` always copies, and `copy=False` makes a copy an error, also one to another `device`.
    """
    source = value if isinstance(value, Array) else _core.adopt(value, copy is False)
    if source is None:
        if copy is False:
            raise ValueError(f"an array of a {type(value).__name__} is a copy, and copy is False")
        built = _core.build_from_sequences(value, dtype)
        return built if device is None else built.to_device(device)
    converts = dtype is not None and Type(dtype) not in (source.dtype, _core.required(source.dtype))
    if not converts and not copy and device is None:
        return source
    target = source.device if device is None else Device(device)
    if copy is False and target != source.device:
        raise ValueError(f"moving from {source.device} to {target} copies, and copy is False")
    if dtype is None or not converts:
        return (source.copy() if copy and target == source.device else source).to_device(target)
    if copy is False:
        raise ValueError(f"converting {source.dtype} to {Type(dtype)} copies, and copy is False")
    converted: Array = find("astype")(source, dtype)
    return converted.to_device(target)


def empty(
    shape: SupportsIndex | Sequence[SupportsIndex] | Type | str,
    dtype: _TypeLike | None = None,
    *,
    device: Device | str | None = None,
) -> Array:
    """An array of a shape and a dtype (float64 by default), or of a whole type.

    Numbers are zero, optional places missing, and strings empty.
    """
    if not isinstance(shape, (Type, str)):
        return _core.empty_of_shape(
            as_integers(shape), _FLOAT64 if dtype is None else Type(dtype), device
        )
    if dtype is not None:
        raise TypeError("give a whole type, or a shape and a dtype")
    return _core.empty_of_type(Type(shape), device)


def records(
    columns: Mapping[str, object] | Sequence[object],
    /,
    names: Sequence[str] | None = None,
    *,
    ndim: int = 1,
) -> Array:
    """Records whose fields are views of the columns: a dict, or a list and its `names`.

    A list without names gives tuples. The columns share their first `ndim` dimensions.
    """
    if isinstance(columns, Mapping):
        if names is not None:
            raise TypeError("give a dict of columns or names, not both")
        names, columns = list(columns), list(columns.values())
    result: Array = find("records")(columns, names, ndim=ndim)
    return result


def typeof(value: object, dtype: _TypeLike | None = None) -> Type:
    """The type that `array(value, dtype)` has."""
    return Array(value, dtype=dtype).type


def data_shapes(value: object) -> tuple[list[Any], list[list[int | None]]]:
    """The leaves of nested lists, and the lengths of the lists at each level, innermost first.

    A missing list has the length None.
    """
    levels: list[list[Any]] = []

    def visit(item: object, depth: int) -> None:
        if depth > _core.MAX_DIM:
            raise ValueError(f"lists are nested deeper than the limit of {_core.MAX_DIM}")
        if depth == len(levels):
            levels.append([])
        levels[depth].append(item)
        if isinstance(item, list):
            for child in item:
                visit(child, depth + 1)

    visit(value, 0)
    leaves = [] if any(isinstance(item, list) for item in levels[-1]) else levels.pop()
    if any(not isinstance(item, list | None) for level in levels for item in level):
        raise ValueError("lists and other values lie at the same depth")
    lengths = [[None if item is None else len(item) for item in level] for level in levels]
    return leaves, lengths[::-1]
