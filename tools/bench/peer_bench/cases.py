"""The cases of the sweep: one line of array code, which NumPy and Lamina both run, and its data."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from .workloads import Data, lamina_lists, lm

NUMBERS = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64"
TYPES = [*NUMBERS.split(), "complex64", "complex128"]


@dataclass(frozen=True)
class Case:
    """In `text`, xp is the library. NumPy has a text of its own where it lacks the feature."""

    label: str
    text: str
    arrays: dict[str, Data]
    numpy_text: str | None = None
    own_arrays: dict[str, Data] | None = None  # Lamina's, unless they are views of `arrays`
    size: int = 0  # where the same text is timed at several


def numbers(shape: int | tuple[int, ...], dtype: str = "float64", seed: int = 0) -> Data:
    """From 1 to 100, or for floats from 0.1 to 1."""
    rng = np.random.default_rng(seed)
    if np.dtype(dtype).kind in "iu":
        return rng.integers(1, 100, shape, dtype=np.dtype(dtype))
    values = rng.uniform(0.1, 1, shape)
    if np.dtype(dtype).kind == "c":
        return (values + 1j * rng.uniform(0.1, 1, shape)).astype(dtype)
    return values > 0.55 if dtype == "bool" else values.astype(dtype, copy=False)


def pair(shape: int | tuple[int, ...], dtype: str = "float64") -> dict[str, Data]:
    return {"a": numbers(shape, dtype), "b": numbers(shape, dtype, 1)}


MAPS = ["a + b", "a * 2", "a < b", "xp.exp(a)", "a.copy()", "a.astype('float32')"]
FOLDS = ["a.sum()", "a.max()", "a.argmax()", "a.mean()", "a.std()", "xp.cumsum(a)"]
MOVES = ["xp.concat([a, b])", "xp.where(m, a, b)", "a[m]", "xp.take(a, i)", "xp.sort(a)"]
OTHERS = ["m.any()", "xp.count_nonzero(m)", "xp.nonzero(m)[0]", "xp.diff(a)", "xp.clip(a, 0, 1)"]


def with_picks(arrays: dict[str, Data]) -> dict[str, Data]:
    size = len(arrays["a"])
    indices = np.random.default_rng(2).integers(0, size, size)
    return arrays | {"m": numbers(size, "bool", 2), "i": indices}


def sizes() -> Iterator[Case]:
    for power in range(9):
        size = 10**power
        arrays = pair(size) if power == 8 else with_picks(pair(size))
        for text in MAPS + FOLDS + ([] if power == 8 else MOVES + OTHERS):
            yield Case(f"1e{power}", text, arrays, size=size)


def types() -> Iterator[Case]:
    """Every element-wise function that NumPy has too, and the usual others."""
    ufuncs = {
        function.__name__: function.nin
        for function in vars(np).values()
        if isinstance(function, np.ufunc) and function.signature is None and function.nout == 1
    }
    texts = [
        f"xp.{name}({', '.join('ab'[:count])})"
        for name, count in sorted(ufuncs.items())
        if hasattr(lm, name)
    ]
    texts += ["a // 3", "a % 3", "a ** 2", "a ** 0.5", "a ** -1.0"]
    texts += ["a.astype('float64')", "a.astype('int32')", "a.prod()", "xp.argsort(a, stable=True)"]
    for dtype in TYPES:
        arrays = with_picks(pair(10**5, dtype))
        for text in texts + FOLDS + MOVES:
            yield Case(dtype, text, arrays)


def extents() -> Iterator[Case]:
    texts = ["a + row", "a * column", "a.T.copy()", "wide[:, 1:].copy()", "wide[:, 1:] + a"]
    texts += [f"a.{name}(axis={axis})" for name in ("sum", "max", "argmax") for axis in (0, 1)]
    texts += ["a.std(axis=1)", "xp.cumsum(a, axis=0)", "xp.cumsum(a, axis=1)", "xp.sort(a, axis=1)"]
    texts += ["xp.concat([a, a], axis=1)", "xp.take(a, i, axis=0)", "a[m]", "a @ row", "a @ square"]
    for extent in (1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 31, 32, 48, 64):
        rows = 300_000 // extent
        shapes = {"a": (rows, extent), "wide": (rows, extent + 1), "row": (extent,)}
        shapes |= {"column": (rows, 1), "square": (extent, extent)}
        arrays = with_picks({name: numbers(shape) for name, shape in shapes.items()})
        for text in texts:
            yield Case(f"n x {extent}", text, arrays)


def views() -> Iterator[Case]:
    for dtype in ("uint8", "float32", "float64"):
        for size in (10**3, 10**6):
            for step in (-1, 2, -2, 3, 16):
                arrays = {name: x[::step] for name, x in pair(size * abs(step), dtype).items()}
                for text in MAPS + FOLDS:
                    yield Case(f"{dtype} {size} [::{step}]", text, arrays)
        for side in (30, 300, 1024):
            arrays = pair((side, side), dtype)
            for text in ["a + b.T", "a.T + b.T", "a.T * 2", "a.T.copy()", "a[::-1, ::-1] + b"]:
                yield Case(f"{dtype} {side} x {side}", text, arrays)


def missing() -> Iterator[Case]:
    """Beside NumPy's masked arrays."""
    texts = ["a + b", "a * 2", "a < b", "xp.exp(a)", "a.sum()", "a.max()", "a.mean()", "a.std()"]
    for size in (100, 10**6):
        for percent in (0, 1, 10, 50, 90, 100):
            rng = np.random.default_rng(3)
            arrays = {
                name: np.ma.array(x, mask=rng.random(size) < percent / 100)
                for name, x in pair(size).items()
            }
            label = f"{size}, {percent}% missing"
            for text in texts:
                yield Case(label, text, arrays)
            # NumPy's too gives a view where nothing is missing.
            yield Case(label, "xp.fill_missing(a, 0, copy=False)", arrays, "a.filled(0)")
            yield Case(label, "xp.drop_missing(a)", arrays, "a.compressed()")


def ragged() -> Iterator[Case]:
    """Beside NumPy on the flat values, given for nothing what it needs to know of the rows.

    Where the result has other lengths, it too works out their offsets.
    """
    rng = np.random.default_rng(4)
    for size in (10**5, 10**6):
        giant = np.ones(size, "int64")
        giant[size // 3] = 9 * size
        shapes = {
            "mostly empty": np.where(rng.random(size) < 0.01, 100, 0),
            "one giant": giant,
            "one item": np.ones(size, "int64"),
            "about ten": rng.poisson(10, size),
        }
        for name, counts in shapes.items():
            offsets = np.concatenate([[0], np.cumsum(counts)])
            flat = {"a": numbers(offsets[-1]), "s": numbers(size), "n": counts, "full": counts > 0}
            flat |= {"starts": offsets[:-1][counts > 0], "fold": _fold_rows}
            flat["later"] = np.ones(offsets[-1], bool)
            flat["later"][flat["starts"]] = False
            own = {"a": lamina_lists(flat["a"], offsets), "s": lm.asarray(flat["s"])}
            for text, numpy_text in [
                ("a * 2", None),
                ("a * s[:, None]", "a * xp.repeat(s, n)"),
                ("a[:, 1:] * 2", "(xp.cumsum(n - full), a[later] * 2)[1]"),
                ("a.sum(axis=1)", "fold(xp.add, a, starts, full)"),
                ("xp.fill_missing(a.max(axis=1), 0)", "fold(xp.maximum, a, starts, full)"),
            ]:
                yield Case(f"{size} rows, {name}", text, flat, numpy_text, own)
            if counts.all():
                yield Case(f"{size} rows, {name}", "a[:, 0] * 2", flat, "a[starts] * 2", own)


def _fold_rows(ufunc: np.ufunc, values: Data, starts: Data, full: Data) -> Data:
    folded = ufunc.reduceat(values, starts)
    if len(starts) == len(full):
        return folded
    result = np.zeros(len(full))
    result[full] = folded
    return result


EVERYDAY = """
    xp.zeros(n); xp.ones(n); xp.full(n, 2.0); xp.arange(n); xp.linspace(0, 1, n); xp.eye(k)
    xp.ones_like(a); a.reshape(k, k); M.T; M[0]; M[0, 0]; M[:, 0]; xp.flip(a); M.T.reshape(-1)
    xp.concat([M, M], axis=1); xp.stack([a, a]); xp.roll(a, 1); xp.repeat(a, 2); xp.tile(a, 2)
    xp.tril(M); M[j]; M[:, j]; M[j, j]; xp.take_along_axis(M, J, axis=1); put(b, m, 0); put(b, i, a)
    M.sum(axis=0); M.std(axis=0); M.max(axis=1); M.argmax(axis=0); M.argmax(axis=1)
    xp.count_nonzero(a); xp.cumsum(M, axis=1); xp.sort(M); xp.sort(M, axis=0); xp.argsort(a)
    xp.median(a); xp.unique(i); xp.isin(i, j); xp.searchsorted(s, a); xp.bincount(i)
    xp.round(a, 2); xp.convolve(a, v); xp.cov(M); xp.outer(v, v); xp.vecdot(M, M); M @ v; M @ M
"""


def everyday() -> Iterator[Case]:
    """Making, viewing, rearranging, assigning and the like, with k x k elements."""
    rng = np.random.default_rng(5)
    for k in (3, 32, 300):
        arrays = with_picks(pair(k * k))
        arrays |= {"M": numbers((k, k)), "v": numbers(k), "s": np.sort(arrays["b"])}
        arrays |= {"j": rng.integers(0, k, k), "J": rng.integers(0, k, (k, k))}
        others = {"k": k, "n": k * k, "put": _put}
        own = {name: lm.array(x) for name, x in arrays.items()} | others
        for text in EVERYDAY.strip().replace("\n", ";").split(";"):
            yield Case(f"{k} x {k}", text.strip(), arrays | others, None, own)


def _put(target: Data, key: Data, value: Data) -> Data:
    target[key] = value
    return target


FAMILIES: list[Callable[[], Iterator[Case]]] = [
    sizes,
    types,
    extents,
    views,
    missing,
    ragged,
    everyday,
]
