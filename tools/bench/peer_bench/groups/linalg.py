"""Linear algebra."""

import numpy as np

from ..workloads import (
    Data,
    Peers,
    Run,
    call,
    jitted,
    lm,
    peers,
    prange,
    to_lamina,
    uniform,
    workload,
)


@workload("matmul f64 1024")
def matmul() -> Peers:
    a, b = uniform(2, (1024, 1024))

    def numpy() -> Run:
        return call(np.matmul, a, b)

    def lamina() -> Run:
        return call(lm.matmul, *to_lamina(a, b))

    return peers(locals())


@workload("matmul 1e5 x 4x4")
def matmul_batched() -> Peers:
    a, b = uniform(2, (10**5, 4, 4))

    def kernel(out: Data, a: Data, b: Data) -> None:
        for n in prange(len(out)):
            for i in range(4):
                for j in range(4):
                    total = 0.0
                    for k in range(4):
                        total += a[n, i, k] * b[n, k, j]
                    out[n, i, j] = total

    def numpy() -> Run:
        return call(np.matmul, a, b)

    def lamina() -> Run:
        return call(lm.matmul, *to_lamina(a, b))

    numba, numba_par = jitted(kernel, a.shape, a, b, fastmath=True)
    return peers(locals())


@workload("solve 1e5 x 3x3")
def solve_batched() -> Peers:
    a, b = uniform(1, (10**5, 3, 3))[0] + 3 * np.eye(3), uniform(1, (10**5, 3))[0]

    def kernel(out: Data, a: Data, b: Data) -> None:
        """Gaussian elimination with partial pivoting, written out for 3x3."""
        for n in prange(len(out)):
            p = (a[n, 0, 0], a[n, 0, 1], a[n, 0, 2], b[n, 0])
            q = (a[n, 1, 0], a[n, 1, 1], a[n, 1, 2], b[n, 1])
            r = (a[n, 2, 0], a[n, 2, 1], a[n, 2, 2], b[n, 2])
            if abs(q[0]) > abs(p[0]):
                p, q = q, p
            if abs(r[0]) > abs(p[0]):
                p, r = r, p
            f, g = q[0] / p[0], r[0] / p[0]
            u = (q[1] - f * p[1], q[2] - f * p[2], q[3] - f * p[3])
            w = (r[1] - g * p[1], r[2] - g * p[2], r[3] - g * p[3])
            if abs(w[0]) > abs(u[0]):
                u, w = w, u
            h = w[0] / u[0]
            z = (w[2] - h * u[2]) / (w[1] - h * u[1])
            y = (u[2] - u[1] * z) / u[0]
            out[n, 0], out[n, 1], out[n, 2] = (p[3] - p[1] * y - p[2] * z) / p[0], y, z

    def numpy() -> Run:
        return call(np.linalg.solve, a, b[..., None])

    def lamina() -> Run:
        return call(lm.solve, *to_lamina(a, b[..., None]))

    numba, numba_par = jitted(kernel, b.shape, a, b)
    return peers(locals())
