"""A function that tracing cannot see through is refused, and one that only looks so is not."""

import collections
import contextlib
import cProfile
import datetime
import functools
import io
import itertools
import logging
import math
import numbers
import queue
import random
import sys
import threading
import time
import types
from contextvars import ContextVar

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scanjit
from scanjit import where

pytestmark = pytest.mark.filterwarnings("ignore::scanjit.OperatorWarning")

X = np.array([3.0, 1.0, 4.0])
calls = 0


def bump():
    global calls
    calls += 1


class Counter:
    shared = 0

    def __init__(self):
        self.count = 0

    def __call__(self, o, x):
        self.count += 1
        return o + x

    def share(self):
        Counter.shared += 1


class Slotted:
    __slots__ = ("last",)


def counting():
    count = 0

    def count_one():
        nonlocal count
        count += 1

    return count_one


def draw_locally():
    import random as chance

    return chance.random() < 2


def doing(effect):
    """A step whose tape shows nothing of the effect."""

    def step(o, x):
        effect(x)
        return o + x

    return step


def bound(effect, value):
    return lambda x: effect(value, x)


@pytest.mark.parametrize(
    ("effect", "message"),
    [
        (bound(lambda seen, x: seen.append(x), []), "changes value"),
        (bound(lambda seen, x: seen.append(1), collections.deque()), "changes value"),
        (bound(lambda last, x: last.__setitem__(-1, x), [0] * 5000), "changes value"),
        (bound(lambda d, x: d["a"].update(n=d["a"]["n"] + 1), {"a": {"n": 0}}), r"\['a'\]\['n'\]"),
        (bound(lambda a, x: np.add(a, 1, out=a), np.zeros(3)), "changes value"),
        (bound(lambda o, x: setattr(o, "last", x), types.SimpleNamespace()), r"value\.last"),
        (bound(lambda o, x: setattr(o, "last", x), Slotted()), r"value\.last"),
        (bound(lambda o, x: o.share(), Counter()), r"\.shared"),
        (bound(lambda q, x: q.put(1), queue.Queue()), "changes value"),
        (bound(lambda q, x: q.put(1), queue.SimpleQueue()), "changes value"),
        (bound(lambda o, x: setattr(o, "last", x), threading.local()), r"value\.last"),
        (bound(lambda v, x: v.set(v.get() + 1), ContextVar("v", default=0)), "changes value"),
        (bound(lambda c, x: c.update(c + 1), pd.Series([0])), "changes value"),
        (bound(lambda count, x: count(), counting()), "changes count"),
        (lambda x: bump(), "changes calls"),
        (lambda x: globals().update({"calls": globals()["calls"] + 1}), "changes calls"),
        (bound(lambda rows, x: next(rows), enumerate(itertools.repeat(1))), "advances value"),
        (lambda x, seen=[]: seen.append(1), "changes seen"),  # noqa: B006
        (bound(lambda rows, x: next(rows), iter([1] * 99)), "advances value"),
        (bound(lambda rows, x: next(rows), itertools.count()), "advances value"),
        (bound(lambda rows, x: next(rows), itertools.cycle([1])), "advances value"),
        (bound(lambda rows, x: next(rows), (1 for _ in range(99))), "advances value"),
        (bound(lambda rows, x: next(rows), map(abs, [1] * 99)), "advances value"),
        (bound(lambda rows, x: next(rows), iter([1])), "fails when it is called again"),
        (bound(lambda file, x: file.readline(), io.StringIO("1\n" * 99)), "advances value"),
        (lambda x: random.random(), "random numbers"),
        (lambda x: draw_locally(), "random numbers"),
        (lambda x: np.random.rand(), "random numbers"),
        (lambda x: np.random.default_rng().random(), "random numbers"),
        (bound(lambda rng, x: rng.normal(), np.random.default_rng(0)), "random numbers from value"),
        (bound(lambda rng, x: rng.choice([1, 1]), random.Random(0)), "random numbers"),
    ],
)
def test_a_side_effect_is_refused(effect, message):
    scanjit.scan(doing(lambda x: None), X)  # That the same step has passed is no excuse.
    for _ in range(2 - ("again" in message)):
        with pytest.raises(scanjit.OperatorError, match=message):
            scanjit.scan(doing(effect), X)


def test_effects_on_results_are_refused_in_every_function():
    count, first, last = 0, True, 0.0

    def change(o, x):
        nonlocal last
        difference, last = x - last, x
        return difference

    def weighted(o, x):
        nonlocal count
        count += 1
        return o + count * x

    def skip_one(o, x):
        nonlocal first
        skipped, first = first, False
        return o if skipped else o + x

    for step, options, message in [
        (weighted, {}, "changes count.*in the state"),
        (change, {}, "changes last.*in the state"),
        (skip_one, {}, "something else each time"),
        (lambda o, x: o + x * random.random(), {}, "random numbers.*as a column"),
        (lambda o, x: o + x * pd.Timestamp.now().value, {}, "each time"),
        (lambda o, x: o + x * time.time(), {}, "each time"),
        (Counter(), {}, "count"),
        (Counter().__call__, {}, r"self\.count"),
        (np.add, {"emit": lambda o: bump() or o}, "calls"),
        (np.add, {"keep": lambda o: o > random.random()}, "random"),
        (np.add, {"start": lambda x: bump() or x}, "calls"),
    ]:
        with pytest.raises(scanjit.OperatorError, match=message):
            scanjit.scan(step, X, **options)


def test_a_step_that_has_passed_is_checked_again_when_it_changes():
    noisy = False
    gain = float("2")
    scan = scanjit.compile(lambda o, x: o + x * (random.random() if noisy else gain))
    assert scan.reduce(X) == scan.reduce(X) == 16
    noisy = True
    with pytest.raises(scanjit.OperatorError, match="random"):
        scan.reduce(X)


def test_a_helper_that_is_defined_anew_is_checked(monkeypatch):
    scan = scanjit.compile(lambda o, x: o + total(x))
    assert scan.reduce(X) == 8
    monkeypatch.setitem(globals(), "total", lambda x: bump() or x)
    with pytest.raises(scanjit.OperatorError, match="calls"):
        scan.reduce(X)


@pytest.mark.parametrize(
    "effect",
    [
        bound(lambda memo, x: memo.setdefault("k", math.exp(1)), {}),
        bound(lambda o, x: setattr(o, "taps", [0.5 + len("a")]), types.SimpleNamespace()),
        bound(lambda cached, x: cached(3), functools.cache(math.exp)),
        bound(lambda frame, x: frame["a"].mean(), pd.DataFrame({"a": [1, 2]})),
        bound(lambda rows, x: sum(iter(rows)), [1, 2]),
        lambda x: [].append(x),
        lambda x: np.random.default_rng(1).random() + random.Random(1).random(),
        lambda x: print("tracing", file=sys.stderr),
        lambda x: logging.getLogger("steps").warning("tracing"),
        lambda x: logging.getLogger("steps").debug("at %s", time.perf_counter()),
        lambda x: datetime.date.today().year - x,
    ],
)
def test_what_changes_no_later_row_is_no_side_effect(effect):
    assert scanjit.reduce(doing(effect), X) == 8


def test_printing_to_a_file_is_no_side_effect(tmp_path):
    with open(tmp_path / "log", "w") as log:
        assert scanjit.reduce(doing(lambda x: print("tracing", file=log)), X) == 8


def test_a_profiler_is_left_running():
    with cProfile.Profile() as profile:
        with pytest.raises(scanjit.OperatorError, match="changes"):
            scanjit.scan(Counter(), X)
        bump()
    assert any(getattr(each.code, "co_name", "") == "bump" for each in profile.getstats())


def swallowing(o, x):
    try:
        if x > 2:
            return o
    except Exception:
        pass
    return o + x


def suppressing(o, x):
    with contextlib.suppress(ValueError):
        x = math.log(x)
    return o + x


@pytest.mark.parametrize(("step", "advice"), [(swallowing, "where"), (suppressing, "np.exp")])
def test_a_refusal_cannot_be_caught(step, advice):
    with pytest.raises(scanjit.OperatorError, match=f"caught this refusal.*{advice}"):
        scanjit.scan(step, X)


@pytest.mark.parametrize(
    ("step", "data"),
    [
        (lambda o, x: o if x is None else o + x, pl.Series([3.0, None, 4.0])),
        (lambda o, x: o + (0 if x is None else x), pa.table({"x": [3.0, None, 4.0]})),
        (lambda o, x: o + x if x is not pd.NA else o, pd.Series([3, None, 4], dtype="Float64")),
        (lambda o, x: o if x is np.ma.masked else o + x, np.ma.array(X, mask=[0, 1, 0])),
    ],
)
def test_a_test_for_nulls_is_refused_if_there_are_any(step, data):
    with pytest.raises(scanjit.OperatorError, match=r"nulls.*np.isnan\(x\)"):
        scanjit.scan(step, data)
    assert scanjit.reduce(step, X) == scanjit.reduce(step, pl.Series(X)) == 8


def test_a_test_for_pythons_numbers_is_refused_where_a_loop_gets_them():
    scan = scanjit.compile(lambda o, x: o + x if isinstance(x, int) else o - x)
    assert scan.reduce(np.array([1, 2])) == scan.reduce({"x": np.array([1, 2])}) == -3
    for data in ([1, 2], pl.Series([1, 2]), pd.DataFrame({"x": [1, 2]})):
        with pytest.raises(scanjit.OperatorError, match="tests the type of 'x'"):
            scan.reduce(data)


def test_a_test_for_an_empty_state_is_refused():
    with pytest.raises(scanjit.OperatorError, match="start='first'"):
        scanjit.scan(lambda o, x: x if o is None else np.minimum(o, x), X)


@functools.singledispatch
def doubled_if_real(x):
    return x


doubled_if_real.register(float, lambda x: 2 * x)


def matching(o, x):
    match x:
        case float():
            return o + x
    return o


def dividing(n, x):
    try:
        return n + 1 + 0 * (1 // n)
    except ZeroDivisionError:
        return 5


def asking(o, x):
    try:
        return o + x.is_integer()
    except AttributeError:
        return o


@pytest.mark.parametrize(
    ("step", "named"),
    [
        (lambda o, x: o + x if isinstance(x, float) else o, "isinstance"),
        (lambda o, x: o + isinstance(x, numbers.Real), "isinstance"),
        (lambda o, x: o if isinstance(x, float) and x == -999 else o + x, "isinstance"),
        (lambda o, x: o if isinstance(x, float) and math.isnan(x) else o + x, "isinstance"),
        (lambda o, x: x if isinstance(o, int) else o * x, "isinstance"),
        (lambda o, x: o + x * (type(x) is np.float64), "type"),
        (lambda o, x: o + x * hasattr(x, "dtype"), "hasattr"),
        (lambda o, x: o + getattr(x, "real", 0), "getattr"),
        (lambda o, x: o + x * np.isscalar(x), "isscalar"),
        (lambda n, x: n + 1 + ((n > 1) is True), "`is`"),
        (lambda o, x: o + doubled_if_real(x), "__class__"),
        (matching, "`match`"),
        (dividing, "`except`"),
        (asking, "`except`"),
    ],
)
def test_a_test_of_type_or_identity_is_refused(step, named):
    with pytest.raises(scanjit.OperatorError, match=f"It uses .*{named}.*scanjit.where"):
        scanjit.scan(step, X)


def clamp(value, low=None):
    return value if low is None else np.maximum(value, low)


def total(value):
    return sum(value) if isinstance(value, tuple) else value


def softly(value):
    return math.tanh(value) if isinstance(value, float) else np.tanh(value)


@pytest.mark.parametrize(
    "step",
    [
        lambda o, x: clamp(o + x) + clamp(x, low=2),
        lambda o, x: total((o, x)) + total(x),
        lambda o, x: o + softly(x),
        lambda o, x: x if o is None else o + x,
        lambda o, x, k=None: where(o == 0, x, o + (2 if k is None else k)),
        lambda o, x: o + (x if not isinstance(x, np.ndarray) else x[0]),
    ],
)
def test_a_test_that_a_number_passes_alike_is_traced(step):
    assert scanjit.reduce(step, X) == pytest.approx(functools.reduce(step, X, 0))


def ratio(a, b):
    try:
        return a / b
    except ZeroDivisionError:
        return np.nan


@pytest.mark.parametrize(
    ("step", "emit"),
    [
        (lambda s, x: (s[0] + 1, s[1] + x), lambda s: ratio(s[1], s[0])),
        (lambda s, x: (s[0] + 1, s[1] + x), lambda s: s[1] * ratio(1, s[0])),
        (lambda s, x: (s[0] + 1, s[1] + ratio(1, s[0] + 1) * (x - s[1])), lambda s: s[1]),
    ],
)
def test_a_guard_against_a_count_that_never_occurs_is_traced(step, emit):
    assert scanjit.reduce(step, X, start=(0, 0.0), emit=emit) == pytest.approx(X.mean())


def test_a_root_of_a_negative_sample_is_no_test_of_type():
    total = scanjit.reduce(lambda o, x: clamp(o + x**0.5), pl.Series(X))
    assert total == pytest.approx(np.sqrt(X).sum())


def test_a_parameter_may_be_tested_for_none():
    def step(o, x, k=None):
        return o + x if k is None else o + k * x

    assert scanjit.reduce(step, X, parameters={"k": 2}) == 16
