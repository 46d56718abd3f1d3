"""Prints the best time of each peer on each workload, and how many times faster Lamina is.

Results are compared before they are timed. Times include one Python call (at most the workload
"empty call") and leave out JIT compilation. XND is timed only if it is on PYTHONPATH.
"""

import argparse
import importlib
import json
import re
import statistics
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from . import groups
from .timing import measure, prepare
from .workloads import PEERS, WORKLOADS, gm, lm, nb, ne, optional, pa


def show(seconds: float) -> str:
    for unit, scale in [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)]:
        if seconds >= 0.9995 * scale:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def print_row(cells: Iterable[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(cells: list[str]) -> None:
    print_row(cells)
    print("|---" * len(cells) + "|")


def limit_threads(count: int) -> None:
    if threadpoolctl := optional("threadpoolctl"):
        threadpoolctl.threadpool_limits(count, "blas")
    for module in (gm, lm):
        if module:
            module.set_max_threads(count)
    if ne:
        ne.set_num_threads(count)
    if nb:
        nb.set_num_threads(min(count, nb.config.NUMBA_NUM_THREADS))
    if pa:
        pa.set_cpu_count(count)


def print_means(best: dict[str, list[dict[str, float]]]) -> None:
    """`best` has, for each group, the peers' times on the workloads that Lamina ran."""

    def mean(ratios: list[float]) -> str:
        return f"{statistics.geometric_mean(ratios):.2f}" if ratios else "-"

    print()
    print_header(["geometric mean", "rows", "fastest peer ÷ lamina", "numpy ÷ lamina"])
    for group, rows in [*best.items(), ("all", [row for part in best.values() for row in part])]:
        fastest = [min(t for p, t in row.items() if p != "lamina") / row["lamina"] for row in rows]
        numpy = [row["numpy"] / row["lamina"] for row in rows if "numpy" in row]
        print_row([group, str(len(rows)), mean(fastest), mean(numpy)])


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/bench/peers", description=__doc__)
    parser.add_argument("-k", default="", help="only workloads or groups that match this regex")
    parser.add_argument("--peers", default=",".join(PEERS), help="default: %(default)s")
    parser.add_argument("--threads", type=int, default=2, help="for every library; default: 2")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--budget", type=float, default=0.05, help="seconds for a peer and round")
    parser.add_argument("--json", type=Path, help="also write the times there, with medians")
    args = parser.parse_args()
    if unknown := set(args.peers.split(",")) - set(PEERS):
        parser.error(f"unknown peers: {', '.join(sorted(unknown))}")

    warnings.simplefilter("ignore", DeprecationWarning)
    for group in groups.NAMES:
        importlib.import_module(f"{groups.__name__}.{group}")
    limit_threads(args.threads)
    # Freeing one large block raises glibc's mmap threshold, as in any long-running program.
    # Without this, times would depend on which workloads ran before.
    np.empty(31 << 20, "u1")

    selected = [peer for peer in args.peers.split(",") if PEERS[peer]]
    print_header(["workload", *selected, "fastest peer", "÷ lamina"])
    results = {}
    best: dict[str, list[dict[str, float]]] = {}
    failed = False
    for work in WORKLOADS:
        if not re.search(args.k, f"{work.group}: {work.name}"):
            continue
        ready, errors = prepare(work, selected)
        times = measure(ready, args.rounds, args.budget)
        least = {peer: sample["min"] for peer, sample in times.items()}
        rival = min((p for p in least if p != "lamina"), key=least.__getitem__, default="-")
        ratio = "-"
        if "lamina" in least and rival in least:
            best.setdefault(work.group, []).append(least)
            ratio = f"{least[rival] / least['lamina']:.2f}"
        cells = [
            show(least[p]) if p in least else "error" if p in errors else "-" for p in selected
        ]
        print_row([work.name, *cells, rival, ratio])
        for peer, error in errors.items():
            print(f"{work.name}, {peer}: {error}", file=sys.stderr)
        failed = failed or "lamina" in errors
        results[work.name] = {"times": times, "errors": errors}
        if args.json:
            args.json.write_text(json.dumps(results, indent=1))
    print_means(best)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
