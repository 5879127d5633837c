"""A signal's handler runs during a long CPU run, and what it raises ends that run.

Nothing here is timed. A run is shown to have ended early by the rows that it left unwritten, or by
being one that would take hours.
"""

import contextlib
import faulthandler
import functools
import os
import signal
import threading

import numpy as np
import pytest
import scanjit

ROWS = 1 << 23
ENDLESS = np.broadcast_to(1.0, 1 << 33)

# Some microseconds a row, which change no result.
DELAY = """
double zero = 0;
double delay(double x) {
  for (int i = 0; i < 200; ++i) x = sin(x + i);
  return zero * x;
}
"""
SLOW_EMIT = "double emit(double s, double x) { return s + delay(x == x ? x : 0); }"
SUM = "double step(double s, double x) { return s + x; }"
FORGETS = "double step(double s, double x) { return x > 8 ? x : s * s < 50 ? s + x : s - x; }"
FLOORED = "double step(double s, double x) { return std::max(0.0, s + x); }"
KEEP = "bool keep(double s, double x) { return x >= 0; }"
SLOW_SUM = "double step(double s, double x) { return s + (x + delay(x)); }"


@functools.cache
def engine_with(threads):
    return scanjit.Engine(threads=threads)


def compiled(source, strategy, threads):
    source = f"#include <algorithm>\n#include <cmath>\n{DELAY}{source}"
    return scanjit.compile(source, strategy=strategy, engine=engine_with(threads))


@pytest.fixture(autouse=True)
def no_hang():
    faulthandler.dump_traceback_later(300, exit=True)
    yield
    faulthandler.cancel_dump_traceback_later()


@contextlib.contextmanager
def ticking(handler):
    previous = signal.signal(signal.SIGALRM, lambda *_: handler())
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


@contextlib.contextmanager
def interrupted_when(condition):
    def interrupt():
        if condition():
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), ticking(interrupt):
            yield
    finally:
        signal.signal(signal.SIGINT, previous)


def after_ticks(count):
    ticks = iter(range(count))
    return lambda: next(ticks, None) is None


def digits(rows):
    return (np.arange(rows) * 7 % 10).astype(np.float64)


def whole(rows):
    return digits(rows), {}


def one_long_segment(rows):
    """The caller's thread takes the short one, and then has only to wait for a helper."""
    return digits(rows), {"offsets": np.array([0, rows // 100, rows])}


def with_nans(rows):
    """Fewer rows, since the whole scan has to end before a repair starts."""
    x = digits(rows // 8)
    x[::101] = np.nan
    return x, {}


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize(
    ("kernel", "strategy", "source", "draw"),
    [
        pytest.param("scan", "scan", SUM, whole, id="scan"),
        pytest.param("scan", "scan", SUM + KEEP, whole, id="scan with keep"),
        pytest.param(None, "scan", FLOORED, with_nans, id="repair"),
        pytest.param("speculation", "speculative", FORGETS, whole, id="speculation"),
        pytest.param("speculation", "speculative", SUM, whole, id="guesses that fail"),
        pytest.param("loop", "serial", SUM, whole, id="loop"),
        pytest.param("loop", "serial", SUM, one_long_segment, id="loop on a helper"),
        pytest.param("loop", "serial", SUM + KEEP, whole, id="loop with keep"),
    ],
)
def test_ctrl_c_ends_every_kernel_midway(kernel, strategy, source, draw, threads):
    operator = compiled(source + SLOW_EMIT, strategy, threads)
    quick = compiled(source, "serial", 1)
    x, segments = draw(ROWS)
    right, out = quick.scan(x, **segments), np.full_like(x, -1)
    first = slice(100_000)
    with interrupted_when(lambda: np.array_equal(out[first], right[first])):
        operator.scan(x, out=out, **segments)
    left = out.copy()
    assert not np.array_equal(left, right)

    x, segments = draw(1 << 17)
    again, stats = operator.scan(x, return_stats=True, **segments)
    assert np.array_equal(again, quick.scan(x, **segments))
    assert stats.kernel == kernel if kernel else stats.repaired == 1
    assert np.array_equal(out, left), "a thread went on writing"


@pytest.mark.parametrize("threads", [1, 4])
def test_ctrl_c_ends_a_band(threads):
    operator = compiled(SLOW_SUM, "serial", threads)
    lines = np.broadcast_to(np.ones(4096), (1 << 24, 4096))
    assert operator.reduce(lines[:256], axis=0, return_stats=True)[1].kernel == "band-loop"
    with interrupted_when(after_ticks(3)):
        operator.reduce(lines, axis=0)


def test_ctrl_c_ends_the_loop_over_groups():
    """Only a quick step gets this kernel. It writes a group's result at each of its rows."""
    operator = compiled("double step(double s, double x) { return s + exp(x - 1); }", "serial", 1)
    ids, out = np.zeros(1 << 29, np.int32), np.zeros(1)

    def run(rows):
        return operator.reduce(ENDLESS[:rows], ids=ids[:rows], count=1, out=out, return_stats=True)

    with interrupted_when(lambda: out[0] > 0):
        run(len(ids))
    assert out[0] < len(ids)
    assert run(ROWS)[1].kernel == "group-loop"
    assert out[0] == ROWS


def test_ctrl_c_ends_the_ordering_of_groups():
    operator = compiled(SUM, "serial", 1)
    x, keys = digits(ROWS), np.zeros(ROWS, np.int8)
    order, out = np.random.default_rng(0).random(ROWS), np.full(ROWS, -1.0)
    operator.scan(x, by=keys, order_by=order)
    with interrupted_when(after_ticks(1)):
        operator.scan(x, by=keys, order_by=order, out=out)
    assert (out == -1).all()


def test_ctrl_c_ends_a_summary():
    operator = compiled(SLOW_SUM, "scan", 4)
    partition = scanjit._call.Call(operator._operator, ENDLESS, True, {})
    summariser = scanjit._core.Summariser(partition.program.scan)
    with interrupted_when(after_ticks(3)):
        summariser.summarise(partition.request, 0)


def test_a_handler_may_run_a_scan_and_raise_anything():
    operator, seen = compiled(SLOW_SUM, "scan", 4), []
    operator.reduce(np.ones(10))

    def handler():
        signal.setitimer(signal.ITIMER_REAL, 0)
        seen.append(operator.reduce(np.ones(200_000)))
        raise TimeoutError("enough")

    with pytest.raises(TimeoutError, match="enough"), ticking(handler):
        operator.reduce(ENDLESS)
    assert seen == [200_000]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_thread_that_forks_with_the_gil_does_not_block_the_handlers():
    operator, running, forked = compiled(SLOW_SUM, "scan", 4), threading.Event(), threading.Event()
    operator.reduce(np.ones(10))

    def fork():
        running.wait()
        os.waitpid(os.fork() or os._exit(0), 0)
        forked.set()

    def has_forked(ready=after_ticks(2)):  # noqa: B008
        if ready():
            running.set()
        return forked.is_set()

    threading.Thread(target=fork).start()
    with interrupted_when(has_forked):
        operator.reduce(ENDLESS)
