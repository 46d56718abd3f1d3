"""Loading and saving. docs/files.md has the formats and their options."""

from __future__ import annotations

import os
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from lamina import _core
from lamina._core import Array
from lamina._values import to_array

if TYPE_CHECKING:
    from lamina._core import _TypeLike

    _File = str | os.PathLike[str] | IO[bytes] | IO[str]
    _Option = str | int | bool | list[str] | tuple[str, ...] | None

__all__ = ["load", "read_csv", "read_json", "save"]


class Request(NamedTuple):
    """The options of one load or save, as the extension reads them."""

    format: str | None = None
    name: str | None = None
    settings: tuple[tuple[str, str], ...] = ()
    type: _TypeLike | None = None
    dtype: _TypeLike | None = None


def _setting(name: str, value: _Option) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list | tuple):
        if any("," in word for word in value):
            raise ValueError(f"the words of the option {name!r} cannot hold commas")
        return ",".join(value)
    return str(value)


def _settings(options: dict[str, _Option]) -> tuple[tuple[str, str], ...]:
    return tuple(
        (name, _setting(name, value)) for name, value in options.items() if value is not None
    )


def _name_of(file: object) -> str | None:
    name = os.fspath(file) if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    return name.encode(errors="backslashreplace").decode() if isinstance(name, str) else None


def load(
    source: _File | bytes | bytearray | memoryview,
    /,
    *,
    format: str | None = None,
    type: _TypeLike | None = None,
    dtype: _TypeLike | None = None,
    **options: _Option,
) -> Array:
    """Read an array from a path, an open file, or a file's bytes.

    The format is "csv", "tsv", "json", "jsonl", "npy" or "lam". By default the extension decides,
    and failing that the content. `type` or `dtype` replaces inference, and may be abstract.
    """
    request = Request(format, None, _settings(options), type, dtype)
    if isinstance(source, str | os.PathLike):
        return _core.load_path(os.fsencode(source), request)
    if isinstance(source, bytes | bytearray | memoryview):
        # The array may keep the memory, which must then be its own and writable.
        return _core.load_bytes(bytearray(source), request)
    if not hasattr(source, "read"):
        raise TypeError(f"expected a path, a file or bytes, not {source.__class__.__name__}")
    content = source.read()
    data = bytearray(content, "utf-8") if isinstance(content, str) else bytearray(content)
    return _core.load_bytes(data, request._replace(name=_name_of(source)))


def _extension(source: object) -> str:
    return os.path.splitext(_name_of(source) or "")[1].lower()


def read_csv(source: _File | bytes | bytearray | memoryview, /, **options: Any) -> Array:
    """Read delimited text as a table, whatever the file's name. It takes the keywords of `load`."""
    return load(
        source, format="tsv" if _extension(source) in (".tsv", ".tab") else "csv", **options
    )


def read_json(
    source: _File | bytes | bytearray | memoryview, /, *, lines: bool | None = None, **options: Any
) -> Array:
    """Read JSON, or with `lines` JSON Lines, which is the default for .jsonl and .ndjson files.

    It takes the keywords of `load`.
    """
    if lines is None:
        lines = _extension(source) in (".jsonl", ".ndjson")
    return load(source, format="jsonl" if lines else "json", **options)


def save(target: _File, x: object, /, *, format: str | None = None, **options: _Option) -> None:
    """Write an array to a path or an open file, in the format named or that of the extension.

    A failure leaves the old file at a path whole.
    """
    request = Request(format, None, _settings(options))
    if isinstance(target, str | os.PathLike):
        _core.save_path(to_array(x), os.fsencode(target), request)
        return
    if not hasattr(target, "write"):
        raise TypeError(f"expected a path or a file, not {type(target).__name__}")
    file: Any = target
    data = memoryview(_core.save_bytes(to_array(x), request._replace(name=_name_of(target))))
    if getattr(file, "encoding", None) is not None or hasattr(file, "newlines"):
        file.write(str(data, "utf-8"))
        return
    while data:
        # An unbuffered file may take only a part.
        written = file.write(data)
        data = data[len(data) if written is None else written :]
