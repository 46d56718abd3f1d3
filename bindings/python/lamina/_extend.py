"""Adding Python functions to the extension's classes. _core.pyi declares them to type checkers."""

from collections.abc import Callable
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


def member_of(
    cls: type, kind: Callable[[Any], object] | None = None
) -> Callable[[_Function], _Function]:
    """Make a function a method of `cls`, or a `property` or `classmethod` if that is the kind."""

    def add(function: _Function) -> _Function:
        function.__qualname__ = f"{cls.__name__}.{function.__name__}"
        setattr(cls, function.__name__, kind(function) if kind else function)
        return function

    return add
