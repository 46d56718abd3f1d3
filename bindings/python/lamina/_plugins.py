"""Kernels of your own: plug-ins, which docs/kernels.md describes, and source for a GPU."""

import os
import sys

from lamina import _core, _registry
from lamina._core import Function


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Run a plug-in, whose new functions then are attributes of the package.

    Its kernels for existing functions serve their operators too. Loading it again does nothing.
    """
    try:
        _core.load_plugin(os.fsencode(path))
    finally:
        _registry.publish(vars(sys.modules["lamina"]))


def add_kernel(
    name: str,
    signature: str,
    source: str,
    *,
    backend: str = "cuda",
    description: str = "A user's function.",
) -> Function:
    """Add an element kernel for GPUs to the function of that name, or make the function.

    `source` defines `__device__ R element(...)` of one element of each input, and is compiled when
    it is first used. The function broadcasts, takes missing and ragged data, and fuses.
    """
    _core.add_source_kernel(name, signature, backend, source, description)
    _registry.publish(vars(sys.modules["lamina"]))
    return _registry.find(name)


def get_include() -> str:
    """The folder of Lamina's C headers, for compiling a plug-in."""
    return os.path.join(os.path.dirname(__file__), "include")
