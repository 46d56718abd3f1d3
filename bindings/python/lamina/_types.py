"""The members of Type that need no speed."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from lamina import _core
from lamina._core import Type
from lamina._extend import member_of

if TYPE_CHECKING:
    from typing_extensions import Buffer


class ApplySpec(NamedTuple):
    """What a signature makes of some arguments.

    `flags` names the kinds of loop that they allow, `outer_dims` counts the dimensions that the
    ellipsis took, and `types` has the inputs after broadcasting and then the outputs.
    """

    flags: str
    outer_dims: int
    nin: int
    nout: int
    nargs: int
    types: list[Type]


ApplySpec.__module__ = "lamina"


@member_of(Type, classmethod)
def from_format(cls: type[Type], format: str) -> Type:
    """The type of a buffer format of PEP 3118."""
    return cls(_core.type_from_format(format))


@member_of(Type, classmethod)
def deserialize(cls: type[Type], data: Buffer) -> Type:
    """The type that `serialize` wrote."""
    return cls(_core.deserialize_type(data))


@member_of(Type)
def pprint(self: Type) -> None:
    """Print the text with a field to a line."""
    print(self.pformat())


@member_of(Type, property)
def __numpy_dtype__(self: Type) -> object:
    # NumPy asks for this from version 2.4 on, wherever it wants a dtype.
    from lamina import _numpy

    return _numpy.to_ndarray(_core.empty_of_shape((0,), self)).dtype


@member_of(Type)
def __reduce__(self: Type) -> tuple[object, ...]:
    return type(self).deserialize, (self.serialize(),)
