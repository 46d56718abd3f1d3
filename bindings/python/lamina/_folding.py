"""XND's names around `reduce` and `fold`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lamina import _registry
from lamina._core import Type

if TYPE_CHECKING:
    from lamina._core import Array, Function

__all__ = ["maxcast", "vfold"]

_FAMILIES = {
    "int64": ("int8", "int16", "int32"),
    "uint64": ("uint8", "uint16", "uint32"),
    "float64": ("bfloat16", "float16", "float32"),
    "complex128": ("bcomplex32", "complex32", "complex64"),
}

#: For each number type, the widest of its family, in which `reduce` accumulates by default.
maxcast: dict[Type, Type] = {
    Type(mark + name): Type(mark + widest)
    for widest, others in _FAMILIES.items()
    for name in (*others, widest)
    for mark in ("", "?")
}


def vfold(*args: object, f: Function, acc: object) -> Array:
    """The same as `fold(f, acc, *args)`."""
    result: Array = _registry.find("fold")(f, acc, *args)
    return result
