"""Lifetimes, threads, forks, and values that fight back."""

import concurrent.futures
import contextlib
import copy
import gc
import os
import pickle
import signal
import sys
import threading
import time
import weakref

import numpy as np
import pyarrow as pa
import pytest

import lamina
from lamina import Array, Type, array, asarray

# ---- Lifetimes ----


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x["v"][10:][:3],
        lambda x: memoryview(x["v"])[10:13],
        lambda x: np.asarray(x)["v"][10:13],
        lambda x: np.from_dlpack(x["v"])[10:13],
        lambda x: pa.array(x["v"])[10:13],
    ],
)
def test_a_view_keeps_its_owner_alive_and_no_longer(view):
    owner = np.arange(1_000_000).astype([("v", "i8")])
    alive = weakref.ref(owner)
    v = view(asarray(owner))
    del owner
    gc.collect()
    assert np.full(1_000_000, -1).size and alive() is not None
    assert v.tolist() == [10, 11, 12]
    del v
    assert alive() is None


@pytest.mark.parametrize(
    "export", ["__dlpack__", "__arrow_c_array__", "__arrow_c_stream__", "__arrow_c_schema__"]
)
def test_an_unused_capsule_lets_go(export):
    owner = np.arange(3)
    alive = weakref.ref(owner)
    getattr(asarray(owner), export)()
    del owner
    assert alive() is None


def test_a_shared_buffer_cannot_be_resized():
    data = bytearray(8)
    x = asarray(data)[2:]
    with pytest.raises(BufferError):
        data.clear()
    del x
    data.clear()


def test_results_do_not_follow_later_writes():
    shared = np.array([1, 2, 3])
    a = asarray(shared)
    b = a * 2
    a[0], a[1:][0], shared[2] = 100, 100, 100
    assert (a.value, b.value) == ([100] * 3, [2, 4, 6])


def test_no_references_leak():
    text, number, data = "x" * 30, 1e300, np.arange(4.0)
    value = [{"a": text, "b": [number, np.float32(1)]}]
    x, t = array([1.0, 2.0, 3.0, 4.0]), Type("3 * {a: int8}")

    def work():
        y = array(value)
        _ = y.value, repr(y), y[["b"]], y.type.names, y.shape, list(y), y.short_value(1)
        _ = x + data, lamina.add(x, number, out=data), x.sum(axis=[0]), memoryview(x), t.shape
        _ = pickle.loads(pickle.dumps(y, 5)), copy.copy(x), lamina.from_dlpack(x), np.asarray(x)
        _ = lamina.from_arrow(y), lamina.read_json(b"[1]"), Type(t), lamina.add.kernels
        x[1:] = [number] * 3
        for fault in (lambda: array([value, object()]), lambda: x[9], lambda: x + value):
            with contextlib.suppress(TypeError, IndexError, ValueError):
                fault()

    def counts():
        gc.collect()
        return [sys.getrefcount(held) for held in (text, number, data, value, x, t, Array, Type)]

    for _ in range(200):
        work()
    before, blocks = counts(), sys.getallocatedblocks()
    for _ in range(500):
        work()
    assert counts() == before
    assert sys.getallocatedblocks() - blocks < 250


def test_reading_leaves_the_collector_as_it_was():
    gc.disable()
    try:
        assert array([[1]]).value == [[1]] and not gc.isenabled()
    finally:
        gc.enable()
    assert array([[1]]).value == [[1]] and gc.isenabled()


# ---- Values that fight back ----


def test_cycles_and_absurd_depth_are_errors():
    cycle, record, deep = [], {}, []
    cycle += [cycle, cycle]
    record["self"] = record
    for _ in range(100_000):
        deep = [deep]
    for value in (cycle, record, deep, (cycle,)):
        for function in (array, asarray, lamina.negative):
            with pytest.raises(ValueError, match="256"):
                function(value)
    with pytest.raises(ValueError, match="128"):
        lamina.data_shapes(cycle)
    objects = np.empty(1, object)
    objects[0] = objects
    with pytest.raises(RecursionError):
        array(objects)
    objects[0] = None


@pytest.mark.parametrize("change", [list.clear, lambda items: items.extend([0] * 1000)])
def test_a_list_that_changes_during_conversion(change):
    class Meddler:
        def __index__(self):
            change(items)
            return 1

    items = [[1, 2], [Meddler(), 3], [4, 5]]
    with pytest.raises(RuntimeError, match="changed size"):
        array(items)


def test_a_dict_that_changes_during_conversion():
    class Meddler:
        def __float__(self):
            record.clear()
            return 1.0

    record = {"a": [Meddler(), 2.0], "b": 3}
    with pytest.raises(RuntimeError, match="changed size"):
        array(record)


def test_an_endless_value_can_be_interrupted():
    def interrupt(*_):
        raise TimeoutError

    value = [1]
    for _ in range(100):
        value = [value, value]
    previous = signal.signal(signal.SIGALRM, interrupt)
    try:
        with pytest.raises(TimeoutError):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            array(value)
    finally:
        signal.signal(signal.SIGALRM, previous)


# ---- Threads and processes ----


def lets_others_run(work, seconds):
    """Whether another thread gets to run, when only a release of the GIL would let it."""
    start, ran = threading.Event(), []
    other = threading.Thread(target=lambda: (start.wait(), ran.append(True)))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        start.set()
        deadline = time.monotonic() + seconds
        while not ran and time.monotonic() < deadline:
            work()
        return bool(ran)
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_the_gil_is_released_for_long_work_only():
    small, large = lamina.ones(8), lamina.ones(1_000_000)
    column = large[:1000, None]
    assert not lets_others_run(lambda: (small + small).sum(), 0.05)
    for work in (large.exp, large.copy, large.serialize, lambda: column + column.T):
        assert lets_others_run(work, 30)


def test_threads_share_arrays():
    x = lamina.arange(200_000)
    out = lamina.zeros((8, 200_000), "int64")

    def work(row):
        lamina.multiply(x, row, out=out[row])
        return int(out[row].sum())

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == [row * sum(range(200_000)) for row in range(8)]


def test_fork_after_threads_have_started(run_python):
    assert run_python("""
        import os, warnings, lamina
        warnings.simplefilter("ignore", DeprecationWarning)
        lamina.set_max_threads(4)
        print(len(os.listdir("/proc/self/task")), flush=True)
        x = lamina.ones(10**7)
        x.sum()
        child = os.fork()
        if child:
            assert os.waitpid(child, 0)[1] == 0
        print(int(x.sum()))
    """).split() == ["1", "10000000", "10000000"]


def test_exit_while_a_daemon_thread_works(run_python):
    code = """
        import threading, time, lamina
        x = lamina.asarray(bytearray(100_000))
        def work():
            while True:
                x + x
        threading.Thread(target=work, daemon=True).start()
        time.sleep(0.05)
        print("bye")
    """
    assert run_python(code) == "bye"


def test_without_numpy(run_python):
    code = """
        import sys
        sys.modules["numpy"] = None
        import copy, pickle, lamina
        x = lamina.array([[1.5, None], range(1)]) + lamina.asarray(bytearray(1))
        print(pickle.loads(pickle.dumps(copy.copy(x))).sum(axis=1), x == object())
    """
    assert run_python(code) == "[1.5, 0.0] False"


def test_importing_is_light(run_python):
    code = """
        import sys, lamina
        lamina.array([1, 2]).sum().value
        print({"numpy", "inspect", "pickle"} & sys.modules.keys())
    """
    assert run_python(code) == "set()"


def test_a_bad_environment_variable_is_a_warning(run_python):
    code = """
        import warnings
        with warnings.catch_warnings(record=True) as caught:
            import lamina
        print(caught[0].message)
    """
    assert "LAMINA_NUM_THREADS" in run_python(code, env={**os.environ, "LAMINA_NUM_THREADS": "x"})
