"""Lamina's arrays as the chunks of dask.array.

The package imports this once both it and `dask.array` are in a process, in either order. A worker
that missed it would count missing slots in a mean, and say nothing.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from dask.array import reductions
from dask.array.chunk_types import register_chunk_type
from dask.array.dispatch import divide_lookup, nannumel_lookup, numel_lookup, percentile_lookup

from lamina import _core
from lamina._composed import without_nan
from lamina._core import Array
from lamina._registry import find


class _Counts(Array):
    """How many optional values are present: missing for none, as is a sum of such counts.

    Dask divides by these, so a chunk without values drops out of its sums, and the mean of no
    values is missing. The class has to last through the few calls that Dask makes on the way.
    """

    def astype(self, *arguments: Any, **options: Any) -> _Counts:
        return _core.as_class(_Counts, find("astype")(self, *arguments, **options))

    def sum(self, axis: Any = None, *, dtype: Any = None, keepdims: bool = False) -> _Counts:  # type: ignore[override]
        total = find("sum")(self, axis, dtype=dtype, keepdims=keepdims)
        return _unless_none(total, find("count")(self, axis, keepdims=keepdims))

    def __array_function__(
        self, function: Callable[..., Any], types: Any, arguments: Any, keywords: Any
    ) -> Any:
        if function is np.sum:
            return _Counts.sum(*arguments, **keywords)
        result = super().__array_function__(function, types, arguments, keywords)
        return _core.as_class(_Counts, result) if function is np.concatenate else result


def _unless_none(values: Array, count: Array) -> _Counts:
    return _core.as_class(_Counts, find("mask")(values, count > 0))


def _count(x: Array, values: Array, axis: Any, keepdims: bool) -> Array:
    count: Array = find("count")(values, axis, keepdims=keepdims)
    # Dask's `var` would let the 0 / 0 of an empty chunk make its whole result NaN.
    return _unless_none(count, count) if x.dtype.isoptional() or x.size == 0 else count


def _numel(x: Array, axis: Any = None, keepdims: bool = False, dtype: Any = None) -> Array:
    return _count(x, x, axis, keepdims)


def _nannumel(x: Array, axis: Any = None, keepdims: bool = False, dtype: Any = None) -> Array:
    return _count(x, without_nan(x), axis, keepdims)


def _divide(a: Array, b: Array, dtype: Any = None) -> Array:
    # Dask's own would hand `astype` a name of NumPy's, such as "f8".
    quotient: Array = find("divide")(a, b)
    return quotient if dtype is None else quotient.astype(np.dtype(dtype), copy=False)


def _percentile(x: Array, q: Any, method: str = "linear") -> Any:
    return percentile_lookup(np.asarray(find("drop_missing")(x)), np.asarray(q), method)


def _carrying_totals(scan: Callable[..., Any]) -> Callable[..., Any]:
    """Dask's scan, by the method that carries each chunk's total to the next.

    Its default carries the chunk's last result, and if that is missing so are all that follow.
    There is no table to register this in. Other kinds of chunk pass through unchanged.
    """

    @functools.wraps(scan)
    def run(func: Any, binop: Any, ident: Any, x: Any, *arguments: Any, **options: Any) -> Any:
        meta = getattr(x, "_meta", None)
        is_default = options.get("method") == "sequential" and options.get("preop") is not None
        if not isinstance(meta, Array):
            return scan(func, binop, ident, x, *arguments, **options)
        if is_default:
            options["method"] = "blelloch"
        result = scan(func, binop, ident, x, *arguments, **options)
        result._meta = np.empty_like(meta, result.dtype, shape=(0,) * result.ndim)
        return result

    return run


register_chunk_type(Array)
divide_lookup.register(Array, _divide)
numel_lookup.register(Array, _numel)
nannumel_lookup.register(Array, _nannumel)
percentile_lookup.register(Array, _percentile)
reductions.cumreduction = _carrying_totals(reductions.cumreduction)
