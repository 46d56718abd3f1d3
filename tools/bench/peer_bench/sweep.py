"""Looks for cliffs: times Lamina beside NumPy over sizes, types, extents, views, gaps and rows.

It prints the cases in which Lamina is behind, a summary of each family, the largest growths of
Lamina's time over a tenfold size, and its largest needs of memory. Results are compared first.
"""

import argparse
import re
import statistics
import sys
import time
import timeit
import warnings
from pathlib import Path

import numpy as np

from .cases import FAMILIES, Case
from .report import print_header, print_row, show
from .timing import flatten, wait_for_quiet
from .workloads import Data, Run, lm

# NumPy's reciprocal of an integer is an integer, and its running sum of float16 stalls.
KNOWN_TO_DIFFER = r"^(bool|u?int\d+) xp.reciprocal|^float16 xp.cumsum"
CLOSE_RATIO = 1.3
CLOSE_TURNS = 15


def runner(text: str, library: object, arrays: dict[str, Data]) -> Run:
    run: Run = eval(f"lambda: {text}", {"xp": library, **arrays})
    return run


def agree(actual: Data, expected: Data) -> bool:
    if expected is np.ma.masked:  # Lamina's sum of nothing is 0
        return actual.value in (None, 0)
    if np.ma.isMaskedArray(expected):
        actual, expected = actual.astype("float64"), expected.astype("float64")
    step = 101 if np.size(expected) > 5 * 10**7 else 1
    got, wanted = (flatten(x[::step] if step > 1 else x) for x in (actual, expected))
    return got.shape == wanted.shape and np.allclose(got, wanted, 1e-2, 1e-2, equal_nan=True)


def best_times(runs: list[Run], budget: float, settles: bool) -> list[float]:
    """In turns, each of which is long enough for the clock and for threads to wake.

    A close race has more of them, whoever leads. With `settles`, each waits until the other
    library's threads have stopped spinning.
    """
    timers = [timeit.Timer(run) for run in runs]
    best = [timer.timeit(1) for timer in timers]
    for turn in range(CLOSE_TURNS):
        if turn >= (3 if max(best) < 0.05 else 1) and max(best) > CLOSE_RATIO * min(best):
            break
        for i, timer in enumerate(timers):
            if settles:
                wait_for_quiet()
            calls = max(1, int(2e-4 / best[i]))
            deadline = time.perf_counter() + budget
            best[i] = min(best[i], timer.timeit(calls) / calls)
            while time.perf_counter() < deadline:
                best[i] = min(best[i], timer.timeit(calls) / calls)
    return best


def own_runner(case: Case) -> Run:
    used = set(re.findall(r"\w+", case.text))
    own = case.own_arrays or {k: lm.asarray(x) for k, x in case.arrays.items() if k in used}
    return runner(case.text, lm, own)


def extra_bytes(run: Run) -> int:
    """How far the process's peak memory rises past the result, when no freed block is at hand."""

    def status(field: str) -> int:
        return 1024 * int(Path("/proc/self/status").read_text().partition(field)[2].split()[0])

    lm.trim_cache()
    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS:")
    result: Data = run()
    return status("VmHWM:") - before - int(result.nbytes)


def time_case(case: Case, budget: float, differing: list[str]) -> list[float] | None:
    """NumPy's time and Lamina's, or None if one of them has no such call."""
    runs = [runner(case.numpy_text or case.text, np, case.arrays), own_runner(case)]
    try:
        expected, actual = (run() for run in runs)
    except TypeError:
        return None
    if not re.search(KNOWN_TO_DIFFER, f"{case.label} {case.text}") and not agree(actual, expected):
        differing.append(f"{case.label}, {case.text}: the results differ")
    del expected, actual
    # The longer wait for OpenBLAS leaves colder caches, from which both must have time to recover.
    settles = "@" in case.text or "cov" in case.text
    return best_times(runs, budget * (5 if settles else 1), settles)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench/peers --sweep", description=__doc__)
    names = " ".join(family.__name__ for family in FAMILIES)
    parser.add_argument("families", nargs="*", default=names.split(), help=f"default: {names}")
    parser.add_argument("-k", default="", help="only cases that match this regex")
    parser.add_argument("--threads", type=int, default=2, help="default: 2")
    parser.add_argument("--budget", type=float, default=0.001, help="seconds for a turn")
    parser.add_argument("--below", type=float, default=0.95, help="the ratios to show")
    args = parser.parse_args()
    lm.set_max_threads(args.threads)
    warnings.simplefilter("ignore")
    np.empty(31 << 20, "u1")  # as in __main__.py

    ratios: dict[str, list[float]] = {}
    earlier: dict[str, float] = {}
    growths = []
    extras = []
    differing: list[str] = []
    print_header(["family", "data", "expression", "NumPy", "Lamina", "NumPy ÷ Lamina"])
    for family in FAMILIES:
        name = family.__name__
        if name not in args.families:
            continue
        for case in family():
            if not re.search(args.k, f"{case.label} {case.text}"):
                continue
            if (times := time_case(case, args.budget, differing)) is None:
                continue
            ratio = times[0] / times[1]
            ratios.setdefault(name, []).append(ratio)
            if ratio < args.below:
                print_row([name, case.label, f"`{case.text}`", *map(show, times), f"{ratio:.2f}"])
            if case.size > 1 and case.text in earlier:
                growths.append((times[1] / earlier[case.text], case.text, case.label))
            earlier[case.text] = times[1]
            if case.size == 10**7:
                extras.append((extra_bytes(own_runner(case)), case.text))

    print()
    print_header(["family", "cases", "geometric mean", "under 0.95", "worst"])
    for name, each in ratios.items():
        behind = sum(ratio < 0.95 for ratio in each)
        mean = statistics.geometric_mean(each)
        print_row([name, str(len(each)), f"{mean:.2f}", str(behind), f"{min(each):.2f}"])
    for growth, text, label in sorted(growths, reverse=True)[:5]:
        print(f"`{text}` takes {growth:.0f} times as long at {label} as at a tenth of that")
    for extra, text in sorted(extras, reverse=True)[:5]:
        print(f"`{text}` of 1e7 needs {extra / 1e6:.0f} MB beside its inputs and result")
    if differing:
        sys.exit("\n".join(differing))


if __name__ == "__main__":
    main()
