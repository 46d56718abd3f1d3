"""Sorting."""

import numpy as np

from ..workloads import (
    Peers,
    Run,
    ak,
    call,
    lm,
    nb,
    pa,
    peers,
    to_lamina,
    uniform,
    workload,
)


@workload("sort f64 1e6")
def sort() -> Peers:
    (a,) = uniform(1, 10**6)

    def numpy() -> Run:
        return call(np.sort, a)

    def numba() -> Run:
        return call(nb.njit(lambda a: np.sort(a)), a)

    def awkward() -> Run:
        return call(ak.sort, ak.Array(a))

    def pyarrow() -> Run:
        x = pa.array(a)
        return lambda: x.sort()

    def lamina() -> Run:
        return call(lm.sort, *to_lamina(a))

    return peers(locals())
