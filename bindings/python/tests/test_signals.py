"""Signals during long calls. A call that is "endless" here would take hours."""

import contextlib
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import lamina

ROWS = lamina.broadcast_to(lamina.arange(4096.0), (10**11, 4096))


@contextlib.contextmanager
def alarms(handler, interval=0.02):
    """Calls a handler again and again, until it raises."""

    def handle(*_):
        handler()
        signal.setitimer(signal.ITIMER_REAL, interval)

    previous = signal.signal(signal.SIGALRM, handle)
    signal.setitimer(signal.ITIMER_REAL, interval)
    try:
        yield
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def give_up():
    raise TimeoutError("from the handler")


@pytest.fixture(params=[1, 3])
def threads(request):
    lamina.set_max_threads(request.param)
    yield
    lamina.set_max_threads(0)


ENDLESS = {
    "eager": lambda: lamina.sum(ROWS, axis=0),
    "fused": lambda: lamina.fuse(lambda x: lamina.sum(lamina.sin(x), axis=0))(ROWS),
    "read while fused": lambda: lamina.fuse(lambda x: lamina.max(x + 1, axis=0).value)(ROWS),
    "equals": lambda: ROWS.equals(ROWS),
    "matrices": lambda: lamina.det(lamina.broadcast_to(lamina.eye(300), (10**7, 300, 300))),
    "product": lambda: (
        lamina.broadcast_to(1.0, (1000, 10**10)) @ lamina.broadcast_to(2.0, (10**10, 1000))
    ),
}


@pytest.mark.parametrize("name", ENDLESS)
def test_a_handler_that_raises_stops_an_endless_call(name, threads):
    with pytest.raises(TimeoutError, match="from the handler"), alarms(give_up):
        ENDLESS[name]()
    assert lamina.sum(ROWS[:100]) == 100 * 4095 * 2048


def test_ctrl_c_raises_keyboard_interrupt():
    script = """if True:
        import lamina, os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        x = lamina.broadcast_to(lamina.arange(4096.0), (10**11, 4096))
        try:
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
            x.sum(axis=0)
        except KeyboardInterrupt:
            print(x[:2].sum().value)
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=300)
    assert (done.stdout, done.stderr) == (b"16773120.0\n", b"")


def test_handlers_run_inside_one_call_and_may_use_lamina(threads):
    sums = []

    def handler():
        sums.append(lamina.sum(ROWS[:100]).value)
        if len(sums) == 3:
            give_up()

    with pytest.raises(TimeoutError), alarms(handler):
        lamina.sum(ROWS, axis=0)
    assert sums == [100 * 4095 * 2048] * 3


def test_a_harmless_handler_neither_stops_nor_repeats_a_write(threads):
    x = lamina.zeros(10_000_000)
    seen = []
    rounds = 0
    # Until a handler has run in the middle of a call, and seen its work half done.
    with alarms(lambda: seen.append(bool(x.min() != x.max())), 0.01):
        while not any(seen) and rounds < 200:
            lamina.logaddexp(x, 0, out=x)
            rounds += 1
    assert any(seen)
    assert np.allclose(x, np.log(rounds + 1))


def test_a_fused_function_does_not_take_up_the_work_again():
    kept = []

    @lamina.fuse
    def work(x):
        kept.append(lamina.sum(x + 1, axis=0))
        return kept[0].value

    with pytest.raises(TimeoutError), alarms(give_up):
        work(ROWS)
    # Its operands might have changed since.
    for use in (lambda: kept[0].value, lambda: lamina.fuse(lambda: kept[0] + 1)()):
        with pytest.raises(RuntimeError, match="interrupted"):
            use()


def test_a_call_on_another_thread_goes_on():
    results = []
    worker = threading.Thread(target=lambda: results.append(lamina.sum(ROWS[:200_000]).value))
    worker.start()
    with pytest.raises(TimeoutError), alarms(give_up):
        lamina.sum(ROWS, axis=0)
    worker.join()
    assert results == [200_000 * 4095 * 2048]


def test_a_load_from_a_silent_pipe_stops():
    reading, writing = os.pipe()
    try:
        with pytest.raises(TimeoutError), alarms(give_up, 0.05):
            lamina.load(f"/dev/fd/{reading}", format="csv")
    finally:
        os.close(reading)
        os.close(writing)
