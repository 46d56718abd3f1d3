"""Sums. Numba may reassociate them, as any vectorised sum must."""

from ..workloads import (
    Data,
    Peers,
    Run,
    ak,
    arrow_masked,
    call,
    gf,
    gm,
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
)


@workload("sum f64 1e7", 10**7)
@workload("sum f64 1e5", 10**5)
def sum_all(n: int) -> Peers:
    (a,) = uniform(1, n)

    def kernel(out: Data, a: Data) -> None:
        total = 0.0
        for i in prange(len(a)):
            total += a[i]
        out[0] = total

    def numpy() -> Run:
        return call(a.sum)

    def xnd() -> Run:
        return call(gm.reduce, gf.add, *to_xnd(a))

    def numexpr() -> Run:
        return call(ne.evaluate, "sum(a)", {"a": a})

    numba, numba_par = jitted(kernel, 1, a, fastmath=True)

    def pyarrow() -> Run:
        return call(pc.sum, pa.array(a))

    def lamina() -> Run:
        return call(lm.sum, *to_lamina(a))

    return peers(locals())


@workload("sum axis 1 3000x3000", 1)
@workload("sum axis 0 3000x3000", 0)
def sum_axis(axis: int) -> Peers:
    (a,) = uniform(1, (3000, 3000))

    def columns(out: Data, a: Data) -> None:
        half = (a.shape[1] + 1) // 2
        for block in prange(2):
            part = out[block * half : (block + 1) * half]
            for j in range(len(part)):
                part[j] = 0.0
            for i in range(a.shape[0]):
                row = a[i, block * half : (block + 1) * half]
                for j in range(len(part)):
                    part[j] += row[j]

    def rows(out: Data, a: Data) -> None:
        for i in prange(a.shape[0]):
            total = 0.0
            for j in range(a.shape[1]):
                total += a[i, j]
            out[i] = total

    def numpy() -> Run:
        return call(a.sum, axis)

    def xnd() -> Run:
        return call(gm.reduce, gf.add, *to_xnd(a), axes=axis)

    numba, numba_par = jitted(rows if axis else columns, 3000, a, fastmath=True)

    def lamina() -> Run:
        return call(lm.sum, *to_lamina(a), axis=axis)

    return peers(locals())


@workload("sum 10% missing 1e6")
def sum_missing() -> Peers:
    (a,) = masked(1)  # XND has no sum that skips missing values.

    def kernel(out: Data, values: Data, missing: Data) -> None:
        total = 0.0
        for i in prange(len(values)):
            value = values[i]
            total += 0.0 if missing[i] else value
        out[0] = total

    def numpy() -> Run:
        return call(a.sum)

    numba, numba_par = jitted(kernel, 1, a.data, a.mask, fastmath=True)

    def awkward() -> Run:
        return call(ak.sum, ak.from_numpy(a))

    def pyarrow() -> Run:
        return call(pc.sum, arrow_masked(a))

    def lamina() -> Run:
        return call(lm.sum, *to_lamina(a))

    return peers(locals())
