"""The peers, the register of workloads, and the inputs that workloads share.

A workload is a function that builds its inputs and defines one local function for each peer, named
after the peer. Each does that peer's untimed preparation and returns the callable to time. Every
timed call allocates its result.
"""

import functools
import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

Data: TypeAlias = Any  # an array of any of the libraries, few of which are typed
Run: TypeAlias = Callable[[], object]
Peers: TypeAlias = dict[str, Callable[[], Run]]


def optional(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


lm = optional("lamina")
xn, ndtypes = optional("xnd"), optional("ndtypes")
gm, gf = optional("gumath"), optional("gumath.functions")
ne, nb, ak = optional("numexpr"), optional("numba"), optional("awkward")
pa, pc = optional("pyarrow"), optional("pyarrow.compute")
ndimage, distance = optional("scipy.ndimage"), optional("scipy.spatial.distance")
prange: Callable[[int], range] = nb.prange if nb else range

# The module that each column needs. The first column with a result is the reference.
PEERS = {
    "numpy": np,
    "scipy": ndimage,
    "xnd": gf,
    "numexpr": ne,
    "numba": nb,
    "numba_par": nb,
    "pythran": optional("pythran"),
    "awkward": ak,
    "pyarrow": pc,
    "lamina": lm,
}


@dataclass(frozen=True)
class Workload:
    name: str
    group: str
    build: Callable[[], Peers]
    rtol: float | None  # None where results cannot be compared


WORKLOADS: list[Workload] = []


def workload(
    name: str, *args: object, rtol: float | None = 1e-9
) -> Callable[[Callable[..., Peers]], Callable[..., Peers]]:
    def register(build: Callable[..., Peers]) -> Callable[..., Peers]:
        group = build.__module__.rpartition(".")[2]
        WORKLOADS.append(Workload(name, group, functools.partial(build, *args), rtol))
        return build

    return register


def peers(scope: dict[str, Any]) -> Peers:
    return {name: scope[name] for name in PEERS if name in scope}


def call(function: Callable[..., object], *args: object, **kwargs: object) -> Run:
    return functools.partial(function, *args, **kwargs)


def uniform(
    count: int, shape: int | tuple[int, ...], dtype: str = "f8", low: float = 0.0, high: float = 1.0
) -> list[Data]:
    rng = np.random.default_rng(1)
    return [rng.uniform(low, high, shape).astype(dtype) for _ in range(count)]


def masked(count: int) -> list[Data]:
    arrays = uniform(2 * count, 10**6)
    return [
        np.ma.array(v, mask=m < 0.1) for v, m in zip(arrays[:count], arrays[count:], strict=True)
    ]


def ragged(rows: int) -> tuple[Data, Data, Data]:
    """Values, lengths and offsets of rows of about ten."""
    counts = np.random.default_rng(2).poisson(9, rows) + 1
    offsets = np.concatenate([[0], np.cumsum(counts)])
    return uniform(1, offsets[-1])[0], counts, offsets


def arrow_masked(a: Data) -> Data:
    return pa.array(a.data, mask=a.mask)


def to_xnd(*arrays: Data) -> list[Data]:
    return [xn.xnd.from_buffer(a) for a in arrays]


def to_lamina(*arrays: Data) -> list[Data]:
    """Views of the very memory that the peers read."""
    return [lm.asarray(a) for a in arrays]


def lamina_lists(values: Data, offsets: Data) -> Data:
    return lm.from_arrow(pa.LargeListArray.from_arrays(offsets, values))


def jitted(
    kernel: Callable[..., None],
    shape: int | tuple[int, ...],
    *args: object,
    dtype: str = "f8",
    **options: object,
) -> tuple[Callable[[], Run], Callable[[], Run]]:
    """Both Numba columns for kernel(out, *args).

    NumPy allocates the output: it asks for huge pages and Numba's allocator does not, so this is
    Numba at its best.
    """

    def prepare(parallel: bool) -> Run:
        compiled = nb.njit(kernel, parallel=parallel, error_model="numpy", **options)

        def run() -> Data:
            out = np.empty(shape, dtype)
            compiled(out, *args)
            return out

        return run

    return functools.partial(prepare, False), functools.partial(prepare, True)
