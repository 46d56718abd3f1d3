"""The cost of a call, and of making arrays from lists."""

import numpy as np

from ..workloads import (
    Data,
    Peers,
    Run,
    ak,
    call,
    gf,
    lm,
    nb,
    ndtypes,
    ne,
    pa,
    pc,
    peers,
    ragged,
    to_lamina,
    to_xnd,
    uniform,
    workload,
    xn,
)


@workload("empty call", rtol=None)
def empty_call() -> Peers:
    def numpy() -> Run:
        return lambda: None

    return peers(locals())


@workload("add 8 f64")
def add_small() -> Peers:
    a, b = uniform(2, 8)

    def numpy() -> Run:
        return call(np.add, a, b)

    def xnd() -> Run:
        return call(gf.add, *to_xnd(a, b))

    def numexpr() -> Run:
        return call(ne.evaluate, "a+b", {"a": a, "b": b})

    def numba() -> Run:
        return call(nb.njit(lambda a, b: a + b), a, b)

    def awkward() -> Run:
        return call(np.add, ak.Array(a), ak.Array(b))

    def pyarrow() -> Run:
        return call(pc.add, pa.array(a), pa.array(b))

    def lamina() -> Run:
        return call(lm.add, *to_lamina(a, b))

    return peers(locals())


@workload("slice view")
def slice_view() -> Peers:
    (a,) = uniform(1, 100)

    def sliced(x: Data) -> Run:
        return lambda: x[2:50]

    def numpy() -> Run:
        return sliced(a)

    def xnd() -> Run:
        return sliced(*to_xnd(a))

    def awkward() -> Run:
        return sliced(ak.Array(a))

    def pyarrow() -> Run:
        return sliced(pa.array(a))

    def lamina() -> Run:
        return sliced(*to_lamina(a))

    return peers(locals())


@workload("type parse (record)", rtol=None)
def type_parse() -> Peers:
    text = "10 * {x: float64, y: ?int32, z: 3 * float32}"

    def numpy() -> Run:
        return call(np.dtype, "f8,i4,(3,)f4")

    def xnd() -> Run:
        return call(ndtypes.ndt, text)

    def awkward() -> Run:
        return call(ak.types.from_datashape, text)

    def lamina() -> Run:
        return call(lm.Type, text)

    return peers(locals())


@workload("list -> array 1e6")
def from_list() -> Peers:
    items = uniform(1, 10**6)[0].tolist()

    def numpy() -> Run:
        return call(np.array, items)

    def xnd() -> Run:
        return call(xn.xnd, items)

    def awkward() -> Run:
        return call(ak.from_iter, items)

    def pyarrow() -> Run:
        return call(pa.array, items)

    def lamina() -> Run:
        return call(lm.array, items)

    return peers(locals())


@workload("ragged lists -> array 1e5x~10")
def from_ragged_lists() -> Peers:
    values, _, offsets = ragged(10**5)
    items = [row.tolist() for row in np.split(values, offsets[1:-1])]

    def xnd() -> Run:
        return call(xn.xnd, items)

    def awkward() -> Run:
        return call(ak.from_iter, items)

    def pyarrow() -> Run:
        return call(pa.array, items)

    def lamina() -> Run:
        return call(lm.array, items)

    return peers(locals())
