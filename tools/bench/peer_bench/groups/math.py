"""Elementary functions."""

import numpy as np

from ..compiled import pythran_module
from ..workloads import (
    Data,
    Peers,
    Run,
    call,
    gf,
    jitted,
    lm,
    ne,
    pa,
    pc,
    peers,
    prange,
    to_lamina,
    to_xnd,
    uniform,
    workload,
)


def transcendental(name: str, dtype: str, low: float, high: float) -> Peers:
    (a,) = uniform(1, 10**6, dtype, low, high)
    function = getattr(np, name)

    def kernel(out: Data, a: Data) -> None:
        for i in prange(len(out)):
            out[i] = function(a[i])

    def numpy() -> Run:
        return call(function, a)

    def xnd() -> Run:
        return call(getattr(gf, name), *to_xnd(a))

    def numexpr() -> Run:
        return call(ne.evaluate, f"{name}(a)", {"a": a})

    numba, numba_par = jitted(kernel, len(a), a, dtype=dtype)

    def pythran() -> Run:
        return call(getattr(pythran_module(), name), a)

    def pyarrow() -> Run:
        return call(getattr(pc, {"log": "ln"}.get(name, name)), pa.array(a))

    def lamina() -> Run:
        return call(getattr(lm, name), *to_lamina(a))

    return peers(locals())


for _name, _low, _high in [("exp", -10, 10), ("log", 0.001, 1000), ("sin", -10, 10)]:
    for _dtype, _label, _rtol in [("f4", "f32", 1e-5), ("f8", "f64", 1e-12)]:
        workload(f"{_name} {_label} 1e6", _name, _dtype, _low, _high, rtol=_rtol)(transcendental)
