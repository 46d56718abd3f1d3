"""Loading plug-ins. docs/kernels.md shows how to write one."""

import os
import sys

from lamina import _core, _registry


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Run a plug-in, whose new functions then are attributes of the package.

    Its kernels for existing functions serve their operators too. Loading it again does nothing.
    """
    try:
        _core.load_plugin(os.fsencode(path))
    finally:
        _registry.publish(vars(sys.modules["lamina"]))
