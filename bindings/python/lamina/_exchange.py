"""Exchange with other libraries: Arrow, DLPack, and the hooks that NumPy looks for."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any

from lamina import _core
from lamina._core import Array
from lamina._errors import ExportError
from lamina._extend import member_of

__all__ = ["from_arrow", "from_dlpack"]

_DLPACK_CPU = (1, 0)

# ---- Arrow ----


def from_arrow(source: Any, /, *, nullable: bool = False) -> Array:
    """A read-only array of an Arrow array, table or stream, sharing what it can.

    A level is optional only if it holds a null. With `nullable`, all that the schema calls
    nullable are, so that batches of one schema have one type.
    """
    if hasattr(source, "__arrow_c_array__"):
        schema, data = source.__arrow_c_array__()
        return _core.from_arrow(schema, data, bool(nullable))
    if hasattr(source, "__arrow_c_stream__"):
        return _core.from_arrow_stream(source.__arrow_c_stream__(), bool(nullable))
    raise TypeError(f"{type(source).__name__} does not have the Arrow PyCapsule interface")


@member_of(Array)
def __arrow_c_schema__(self: Array) -> object:
    return _core.to_arrow_schema(self)


@member_of(Array)
def __arrow_c_array__(self: Array, requested_schema: object = None) -> tuple[object, object]:
    return _core.to_arrow(self, requested_schema)


@member_of(Array)
def __arrow_c_stream__(self: Array, requested_schema: object = None) -> object:
    return _core.to_arrow_stream(self, requested_schema)


# ---- DLPack ----


def from_dlpack(source: Any, /, *, device: str | None = None, copy: bool | None = None) -> Array:
    """A view of another library's tensor. `copy=True` copies, and `copy=False` forbids that."""
    from lamina._convert import check_device

    check_device(device)
    request: dict[str, object] = {"max_version": _core.DLPACK_VERSION}
    if device is not None:
        request["dl_device"] = _DLPACK_CPU
    if copy is False:
        request["copy"] = False
    try:
        capsule = source.__dlpack__(**request)
    except TypeError:  # a producer from before DLPack 1
        capsule = source.__dlpack__()
    result = _core.from_dlpack(capsule)
    return result.copy() if copy else result


@member_of(Array)
def __dlpack__(
    self: Array,
    *,
    stream: object = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> object:
    if stream is not None:
        raise ExportError("data on the CPU have no stream")
    if dl_device is not None and tuple(dl_device) != _DLPACK_CPU:
        raise ExportError(f"cannot export to the DLPack device {dl_device}")
    try:
        return _core.to_dlpack(self, max_version is not None and max_version[0] >= 1, copy)
    except (TypeError, ValueError) as error:
        raise ExportError(str(error)) from None


@member_of(Array)
def __dlpack_device__(self: Array) -> tuple[int, int]:
    return _DLPACK_CPU


# ---- NumPy, which is imported only when one of these is called ----


@member_of(Array)
def to_numpy(self: Array, *, masked: bool = False) -> Any:
    """A NumPy array, which shares the memory where the layouts agree.

    Missing numbers are an error, unless `masked` asks for a masked array.
    """
    from lamina import _numpy

    return _numpy.to_masked(self) if masked else _numpy.to_ndarray(self)


@member_of(Array)
def __array__(self: Array, dtype: Any = None, copy: bool | None = None) -> Any:
    from lamina import _numpy

    return _numpy.to_ndarray(self, dtype, copy)


@member_of(Array)
def __array_ufunc__(self: Array, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
    from lamina import _dispatch

    return _dispatch.call_ufunc(ufunc, method, inputs, keywords)


@member_of(Array)
def __array_function__(
    self: Array,
    function: Callable[..., Any],
    types: Collection[type],
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
) -> Any:
    from lamina import _dispatch

    return _dispatch.call_function(function, types, arguments, keywords)
