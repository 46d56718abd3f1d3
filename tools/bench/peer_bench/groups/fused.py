"""Whole expressions. Lamina runs them as array code under `fuse`."""

import math
from collections.abc import Callable

import numpy as np

from ..compiled import pythran_module
from ..workloads import (
    Data,
    Peers,
    Run,
    ak,
    call,
    gf,
    gm,
    jitted,
    lm,
    nb,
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


@workload("records x*y+z 1e6")
def records() -> Peers:
    """Rows of structs for NumPy, numexpr and Numba; columns for Awkward, Arrow and Lamina."""
    columns = dict(zip("xyz", uniform(3, 10**6), strict=False))
    r = np.empty(10**6, [("x", "f8"), ("y", "f8"), ("z", "f8"), ("id", "i8")])
    for field, column in columns.items():
        r[field] = column

    def kernel(out: Data, r: Data) -> None:
        for i in prange(len(out)):
            out[i] = r[i].x * r[i].y + r[i].z

    def numpy() -> Run:
        return lambda: r["x"] * r["y"] + r["z"]

    def numexpr() -> Run:
        return call(ne.evaluate, "x*y+z", {f: r[f] for f in "xyz"})

    numba, numba_par = jitted(kernel, len(r), r)

    def awkward() -> Run:
        t = ak.zip(columns)
        return lambda: t.x * t.y + t.z

    def pyarrow() -> Run:
        t = pa.StructArray.from_arrays(list(columns.values()), list(columns))
        return lambda: pc.add(pc.multiply(t.field("x"), t.field("y")), t.field("z"))

    def lamina() -> Run:
        table = lm.array(r).copy(storage="columns")
        return call(lm.fuse(lambda t: t["x"] * t["y"] + t["z"]), table)

    return peers(locals())


@workload("2a+3bc-d 1e7", 10**7)
@workload("2a+3bc-d 1e4", 10**4)
def fused(n: int) -> Peers:
    a, b, c, d = arrays = uniform(4, n)

    def kernel(out: Data, a: Data, b: Data, c: Data, d: Data) -> None:
        for i in prange(len(out)):
            out[i] = 2 * a[i] + 3 * b[i] * c[i] - d[i]

    def numpy() -> Run:
        return lambda: 2 * a + 3 * b * c - d

    def xnd() -> Run:
        a, b, c, d = to_xnd(*arrays)
        two, three, mul = xn.xnd(2.0), xn.xnd(3.0), gf.multiply
        return lambda: gf.subtract(gf.add(mul(two, a), mul(mul(three, b), c)), d)

    def numexpr() -> Run:
        return call(ne.evaluate, "2*a+3*b*c-d", dict(zip("abcd", arrays, strict=False)))

    numba, numba_par = jitted(kernel, n, *arrays)

    def pythran() -> Run:
        return call(pythran_module().fused, *arrays)

    def lamina() -> Run:
        return call(lm.fuse(lambda a, b, c, d: 2 * a + 3 * b * c - d), *to_lamina(*arrays))

    return peers(locals())


def normal_tail(d: Data) -> Data:
    """Abramowitz and Stegun 26.2.17, for scalars and arrays alike."""
    k = 1 / (1 + 0.2316419 * np.abs(d))
    return (
        0.3989422804014327
        * np.exp(-0.5 * d * d)
        * k
        * (
            0.31938153
            + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429)))
        )
    )


@workload("Black-Scholes 1e6")
def black_scholes() -> Peers:
    u = uniform(3, 10**6)
    s, x, t, r, v = 5 + 25 * u[0], 1 + 99 * u[1], 0.25 + 9.75 * u[2], 0.02, 0.3

    def numpy() -> Run:
        def cnd(d: Data) -> Data:
            w = normal_tail(d)
            return np.where(d > 0, 1 - w, w)

        def run() -> Data:
            q = v * np.sqrt(t)
            d1 = (np.log(s / x) + (r + 0.5 * v * v) * t) / q
            return s * cnd(d1) - x * np.exp(-r * t) * cnd(d1 - q)

        return run

    def numexpr() -> Run:
        def cnd(d: Data) -> Data:
            k = ne.evaluate("1/(1+0.2316419*abs(d))", {"d": d})
            return ne.evaluate(
                "where(d>0,1,0)+where(d>0,-1,1)*0.3989422804014327*exp(-0.5*d*d)*k*(0.31938153"
                "+k*(-0.356563782+k*(1.781477937+k*(-1.821255978+k*1.330274429))))",
                {"d": d, "k": k},
            )

        def run() -> Data:
            env = {"s": s, "x": x, "t": t, "r": r, "v": v}
            env["d1"] = ne.evaluate("(log(s/x)+(r+0.5*v*v)*t)/(v*sqrt(t))", env)
            env.update(n1=cnd(env["d1"]), n2=cnd(ne.evaluate("d1-v*sqrt(t)", env)))
            return ne.evaluate("s*n1-x*exp(-r*t)*n2", env)

        return run

    tail = nb.njit(normal_tail, error_model="numpy", fastmath=True) if nb else normal_tail

    def kernel(out: Data, s: Data, x: Data, t: Data, r: Data, v: float) -> None:
        for i in prange(len(out)):
            q = v * math.sqrt(t[i])
            d1 = (math.log(s[i] / x[i]) + (r + 0.5 * v * v) * t[i]) / q
            w1, w2 = tail(d1), tail(d1 - q)
            n1, n2 = 1 - w1 if d1 > 0 else w1, 1 - w2 if d1 - q > 0 else w2
            out[i] = s[i] * n1 - x[i] * math.exp(-r * t[i]) * n2

    numba, numba_par = jitted(kernel, len(s), s, x, t, r, v, fastmath=True)

    def pythran() -> Run:
        return call(pythran_module().black_scholes, s, x, t, r, v)

    def lamina() -> Run:
        def cnd(d: Data) -> Data:
            w = normal_tail(d)
            return lm.where(d > 0, 1 - w, w)

        def price(spot: Data, strike: Data, years: Data) -> Data:
            q = v * lm.sqrt(years)
            d1 = (lm.log(spot / strike) + (r + 0.5 * v * v) * years) / q
            return spot * cnd(d1) - strike * lm.exp(-r * years) * cnd(d1 - q)

        return call(lm.fuse(price), *to_lamina(s, x, t))

    return peers(locals())


@workload("l2norm 1e4x1e3", (10**4, 10**3))
@workload("l2norm 1e6x8", (10**6, 8))
def l2norm(shape: tuple[int, int]) -> Peers:
    (x,) = uniform(1, shape, low=-1)

    def kernel(out: Data, x: Data) -> None:
        for i in prange(x.shape[0]):
            total = 0.0
            for j in range(x.shape[1]):
                total += abs(x[i, j]) ** 2
            out[i] = math.sqrt(total)

    def numpy() -> Run:
        return lambda: np.sqrt(np.sum(np.abs(x) ** 2, axis=1))

    def xnd() -> Run:
        (y,) = to_xnd(x)

        def run() -> Data:
            z = gf.fabs(y)
            return gf.sqrt(gm.reduce(gf.add, gf.multiply(z, z), axes=1))

        return run

    def numexpr() -> Run:
        return lambda: np.sqrt(ne.evaluate("sum(abs(x)**2, axis=1)", {"x": x}))

    numba, numba_par = jitted(kernel, shape[0], x, fastmath=True)

    def pythran() -> Run:
        return call(pythran_module().l2norm, x)

    def lamina() -> Run:
        return call(lm.fuse(lambda y: lm.sqrt(lm.sum(abs(y) ** 2, axis=1))), *to_lamina(x))

    return peers(locals())


@workload("Monte Carlo pi 2e7 f32", rtol=2e-3)
def monte_carlo_pi() -> Peers:
    n, rng = 2 * 10**7, np.random.default_rng(3)

    def kernel(out: Data, n: int) -> None:
        inside = 0
        for _ in prange(n):
            x, y = np.float32(np.random.random()), np.float32(np.random.random())
            inside += np.sqrt(x * x + y * y) < 1
        out[0] = 4 * inside / n

    def estimate(test: Callable[[Data, Data], Data]) -> Run:
        return lambda: 4 * np.count_nonzero(test(rng.random(n, "f4"), rng.random(n, "f4"))) / n

    def numpy() -> Run:
        return estimate(lambda x, y: np.sqrt(x * x + y * y) < 1)

    def numexpr() -> Run:
        return estimate(lambda x, y: ne.evaluate("sqrt(x*x+y*y)<1", {"x": x, "y": y}))

    numba, numba_par = jitted(kernel, 1, n)

    def lamina() -> Run:
        def run() -> Data:
            x, y = lm.random_uniform(n, dtype="float32"), lm.random_uniform(n, dtype="float32")
            return 4 * lm.count_nonzero(lm.sqrt(x * x + y * y) < 1) / n

        return call(lm.fuse(run))

    return peers(locals())


@workload("L1 distances 1000x1000x64 f32", rtol=1e-4)
def l1_distances() -> Peers:
    a, b = uniform(2, (1000, 64), "f4")

    def kernel(out: Data, a: Data, b: Data) -> None:
        for i in prange(len(a)):
            for j in range(len(b)):
                total = np.float32(0)
                for k in range(a.shape[1]):
                    total += abs(a[i, k] - b[j, k])
                out[i, j] = total

    def numpy() -> Run:
        return lambda: np.abs(a[:, None] - b[None]).sum(axis=2)

    def numexpr() -> Run:
        return call(ne.evaluate, "sum(abs(a-b), axis=2)", {"a": a[:, None], "b": b[None]})

    numba, numba_par = jitted(kernel, (1000, 1000), a, b, dtype="f4", fastmath=True)

    def pythran() -> Run:
        return call(pythran_module().l1, a, b)

    def lamina() -> Run:
        return call(lm.fuse(lambda p, q: abs(p[:, None] - q[None]).sum(axis=2)), *to_lamina(a, b))

    return peers(locals())
