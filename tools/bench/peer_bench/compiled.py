"""The workloads that Pythran compiles. PEER_BENCH_CACHE names a folder that keeps the module."""

import functools
import hashlib
import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

PYTHRAN_SOURCE = """
import numpy as np
#pythran export fused(float64[], float64[], float64[], float64[])
def fused(a, b, c, d): return 2*a + 3*b*c - d
#pythran export l2norm(float64[:,:])
def l2norm(x): return np.sqrt(np.sum(np.abs(x)**2, axis=1))
#pythran export exp(float64[])
#pythran export exp(float32[])
def exp(x): return np.exp(x)
#pythran export log(float64[])
#pythran export log(float32[])
def log(x): return np.log(x)
#pythran export sin(float64[])
#pythran export sin(float32[])
def sin(x): return np.sin(x)
#pythran export l1(float32[:,:], float32[:,:])
def l1(a, b):
    out = np.empty((len(a), len(b)), np.float32)
    for i in range(len(a)):
        for j in range(len(b)):
            out[i, j] = np.sum(np.abs(a[i] - b[j]))
    return out
#pythran export black_scholes(float64[], float64[], float64[], float, float)
def cnd(d):
    k = 1 / (1 + 0.2316419 * np.abs(d))
    w = 0.3989422804014327 * np.exp(-0.5 * d * d) * k * (0.31938153 + k * (
        -0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))))
    return np.where(d > 0, 1 - w, w)
def black_scholes(s, x, t, r, v):
    q = np.copy(v * np.sqrt(t))
    d1 = np.copy((np.log(s / x) + (r + 0.5 * v * v) * t) / q)
    return s * cnd(d1) - x * np.exp(-r * t) * cnd(d1 - q)
"""


@functools.cache
def pythran_module() -> Any:
    name = "peer_" + hashlib.sha256(PYTHRAN_SOURCE.encode()).hexdigest()[:12]
    folder = Path(os.environ.get("PEER_BENCH_CACHE") or tempfile.mkdtemp())
    folder.mkdir(parents=True, exist_ok=True)
    if not list(folder.glob(name + "*.so")):
        (folder / f"{name}.py").write_text(PYTHRAN_SOURCE)
        flags = ["-O3", "-march=native", "-DUSE_XSIMD"]
        command = [sys.executable, "-m", "pythran.run", *flags, f"{name}.py"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    sys.path.insert(0, str(folder))
    return importlib.import_module(name)
