"""Ragged rows. XND can neither reduce nor broadcast over them."""

import numpy as np

from ..workloads import (
    Data,
    Peers,
    Run,
    ak,
    call,
    jitted,
    lamina_lists,
    lm,
    peers,
    prange,
    ragged,
    to_lamina,
    uniform,
    workload,
)


@workload("ragged row sum 1e6x~10")
def ragged_sum() -> Peers:
    values, counts, offsets = ragged(10**6)

    def kernel(out: Data, values: Data, offsets: Data) -> None:
        for i in prange(len(out)):
            total = 0.0
            for j in range(np.uint64(offsets[i]), np.uint64(offsets[i + 1])):
                total += values[j]
            out[i] = total

    def numpy() -> Run:
        return call(np.add.reduceat, values, offsets[:-1])

    numba, numba_par = jitted(kernel, len(counts), values, offsets)

    def awkward() -> Run:
        return call(ak.sum, ak.unflatten(values, counts), axis=1)

    def lamina() -> Run:
        return call(lm.sum, lamina_lists(values, offsets), axis=1)

    return peers(locals())


@workload("ragged * row scalar")
def ragged_scale() -> Peers:
    values, counts, offsets = ragged(10**6)
    (scale,) = uniform(1, len(counts))

    def kernel(out: Data, values: Data, offsets: Data, scale: Data) -> None:
        for i in prange(len(scale)):
            factor = scale[i]
            for j in range(np.uint64(offsets[i]), np.uint64(offsets[i + 1])):
                out[j] = values[j] * factor

    def numpy() -> Run:
        return lambda: values * np.repeat(scale, counts)

    numba, numba_par = jitted(kernel, len(values), values, offsets, scale)

    def awkward() -> Run:
        return call(np.multiply, ak.unflatten(values, counts), scale)

    def lamina() -> Run:
        x, (s,) = lamina_lists(values, offsets), to_lamina(scale)
        return lambda: x * s[:, None]

    return peers(locals())
