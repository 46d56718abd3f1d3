"""Element-wise work that memory limits."""

import numpy as np

from ..workloads import (
    Data,
    Peers,
    Run,
    ak,
    arrow_masked,
    call,
    gf,
    jitted,
    lm,
    masked,
    ne,
    pa,
    pc,
    peers,
    prange,
    to_lamina,
    to_xnd,
    uniform,
    workload,
    xn,
)


def add_kernel(out: Data, a: Data, b: Data) -> None:
    for i in prange(len(out)):
        out[i] = a[i] + b[i]


@workload("int32+f64 1e6", 10**6, "i4")
@workload("add f64 1e7", 10**7, "f8")
@workload("add f64 1e5", 10**5, "f8")
@workload("add f64 1e3", 10**3, "f8")
def add(n: int, left_dtype: str) -> Peers:
    a, b = uniform(2, n, high=1000)
    a = a.astype(left_dtype)

    def numpy() -> Run:
        return call(np.add, a, b)

    def xnd() -> Run:
        return call(gf.add, *to_xnd(a, b))

    def numexpr() -> Run:
        return call(ne.evaluate, "a+b", {"a": a, "b": b})

    numba, numba_par = jitted(add_kernel, n, a, b)

    def pyarrow() -> Run:
        return call(pc.add, pa.array(a), pa.array(b))

    def lamina() -> Run:
        return call(lm.add, *to_lamina(a, b))

    return peers(locals())


@workload("add 10% missing 1e6")
def add_missing() -> Peers:
    a, b = masked(2)

    def numpy() -> Run:
        return lambda: a + b

    def xnd() -> Run:
        return call(gf.add, *(xn.xnd(x.tolist(), dtype="?float64") for x in (a, b)))

    def awkward() -> Run:
        return call(np.add, ak.from_numpy(a), ak.from_numpy(b))

    def pyarrow() -> Run:
        return call(pc.add, arrow_masked(a), arrow_masked(b))

    def lamina() -> Run:
        return call(lm.add, *to_lamina(a, b))

    return peers(locals())


@workload("add [::2] 1e6")
def add_strided() -> Peers:
    x, y = uniform(2, 2 * 10**6)
    a, b = x[::2], y[::2]

    def numpy() -> Run:
        return call(np.add, a, b)

    def xnd() -> Run:
        return call(gf.add, *(v[::2] for v in to_xnd(x, y)))

    def numexpr() -> Run:
        return call(ne.evaluate, "a+b", {"a": a, "b": b})

    numba, numba_par = jitted(add_kernel, len(a), a, b)

    def lamina() -> Run:
        return call(lm.add, *(v[::2] for v in to_lamina(x, y)))

    return peers(locals())


@workload("a+b.T 3000x3000")
def add_transposed() -> Peers:
    a, b = uniform(2, (3000, 3000))

    def kernel(out: Data, a: Data, b: Data) -> None:
        for i in prange(out.shape[0]):
            for j in range(out.shape[1]):
                out[i, j] = a[i, j] + b[j, i]

    def numpy() -> Run:
        return call(np.add, a, b.T)

    def xnd() -> Run:
        return call(gf.add, to_xnd(a)[0], to_xnd(b)[0].transpose())

    def numexpr() -> Run:
        return call(ne.evaluate, "a+b", {"a": a, "b": b.T})

    numba, numba_par = jitted(kernel, a.shape, a, b)

    def lamina() -> Run:
        return call(lm.add, to_lamina(a)[0], to_lamina(b)[0].T)

    return peers(locals())


@workload("copy a.T 3000x3000")
def copy_transposed() -> Peers:
    (a,) = uniform(1, (3000, 3000))

    def kernel(out: Data, a: Data) -> None:
        for i in prange(out.shape[0]):
            for j in range(out.shape[1]):
                out[i, j] = a[j, i]

    def numpy() -> Run:
        return call(np.ascontiguousarray, a.T)

    def xnd() -> Run:
        return call(to_xnd(a)[0].transpose().copy_contiguous)

    numba, numba_par = jitted(kernel, a.shape, a)

    def lamina() -> Run:
        return call(to_lamina(a)[0].T.copy)

    return peers(locals())


@workload("broadcast 1e6x3 + 3")
def add_broadcast() -> Peers:
    (a,), (b,) = uniform(1, (10**6, 3)), uniform(1, 3)

    def kernel(out: Data, a: Data, b: Data) -> None:
        for i in prange(out.shape[0]):
            for j in range(out.shape[1]):
                out[i, j] = a[i, j] + b[j]

    def numpy() -> Run:
        return call(np.add, a, b)

    def xnd() -> Run:
        return call(gf.add, *to_xnd(a, b))

    def numexpr() -> Run:
        return call(ne.evaluate, "a+b", {"a": a, "b": b})

    numba, numba_par = jitted(kernel, a.shape, a, b)

    def lamina() -> Run:
        return call(lm.add, *to_lamina(a, b))

    return peers(locals())
