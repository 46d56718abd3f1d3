"""Filtering, taking and grouping."""

import numpy as np

from ..workloads import (
    Data,
    Peers,
    Run,
    call,
    lm,
    pa,
    pc,
    peers,
    to_lamina,
    uniform,
    workload,
)


@workload("filter f64 1e7")
def filter_by_mask() -> Peers:
    a, keep = uniform(2, 10**7)
    keep = keep < 0.5

    def indexed(x: Data, key: Data) -> Run:
        return lambda: x[key]

    def numpy() -> Run:
        return indexed(a, keep)

    def pyarrow() -> Run:
        return call(pc.filter, pa.array(a), pa.array(keep))

    def lamina() -> Run:
        return indexed(*to_lamina(a, keep))

    return peers(locals())


@workload("take 1e6 of 1e7 f64")
def take() -> Peers:
    (a,) = uniform(1, 10**7)
    positions = np.random.default_rng(4).integers(0, len(a), 10**6)

    def numpy() -> Run:
        return call(np.take, a, positions)

    def pyarrow() -> Run:
        return call(pc.take, pa.array(a), pa.array(positions))

    def lamina() -> Run:
        return call(lm.take, *to_lamina(a, positions))

    return peers(locals())


@workload("group means 1e6, 1e5 keys", 10**5)
@workload("group means 1e6, 100 keys", 100)
def group_means(count: int) -> Peers:
    """Each gives the means in the order of the sorted keys, which are scattered integers."""
    (a,) = uniform(1, 10**6)
    rng = np.random.default_rng(5)
    keys = rng.integers(0, 2**40, count)[rng.integers(0, count, len(a))]

    def numpy() -> Run:
        def run() -> Data:
            _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
            return np.bincount(groups, a) / sizes

        return run

    def pyarrow() -> Run:
        table = pa.table({"key": keys, "a": a})
        return lambda: table.group_by("key").aggregate([("a", "mean")]).sort_by("key")["a_mean"]

    def lamina() -> Run:
        values, by = to_lamina(a, keys)
        return lambda: lm.group_by(values, by)[1].mean(axis=1)

    return peers(locals())
