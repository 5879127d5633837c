"""The checks that a tape means what its functions do. They are too slow for every call."""

import functools
import gc
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from ._effects import refuse_side_effects
from ._lag import lag, on_samples
from ._pitfalls import refuse_changing_unit, refuse_odd_first_row, warn_of_pitfalls
from ._tape import where
from ._tracer import Tracer
from ._type_tests import Tested, check_type_tests
from ._typed import TypedTape
from ._watch import Watch

_WRAPPERS: dict[type, str] = {functools.partial: "func", MethodType: "__func__"}


class Vetting:
    """Of one tape. Several functions may write it, and each is checked when it first does."""

    def __init__(self, tape: TypedTape) -> None:
        self._tape = tape
        # By the functions' identity: what is left to check, and the captured numbers that
        # they passed with. Those are none once they have passed with others too.
        self._passed: dict[tuple[Any, ...], tuple[Tested | None, list[Any] | None]] = {}

    def check(self, tracer: Tracer, earlier: Watch | None) -> Tested | None:
        """Returns what is left to check on the data. An `earlier` trace had no side effects."""
        key = _identity(tracer)
        passed = self._passed.get(key)
        if passed and passed[1] is None:
            return passed[0]
        # A change of captured numbers may be the first sign that they are drawn at random.
        captured = tracer.tape.captured
        numbers = [*captured.values()]
        if passed and passed[1] == numbers:
            return passed[0]

        watch = earlier or refuse_side_effects(tracer)
        with np.errstate(all="ignore"), on_samples():
            tested = check_type_tests(tracer, self._tape, watch)
            refuse_odd_first_row(self._tape, captured)
            refuse_changing_unit(self._tape, captured)
        if not self._passed:
            warn_of_pitfalls(self._tape)
        if len(self._passed) >= 64:
            self._passed.clear()
        self._passed[key] = tested, numbers if numbers and not passed else None
        return tested


def _identity(tracer: Tracer) -> tuple[Any, ...]:
    """The same for a lambda that is made anew for each call, unless it reaches other code."""
    key: list[Any] = []
    reached: list[Any] = [*tracer.given.values()]
    seen = {where, lag}
    for each in reached:  # Which grows.
        if type(each) is not FunctionType:
            key.append(type(each))
            if type(each) in _WRAPPERS:
                reached.append(getattr(each, _WRAPPERS[type(each)]))
        elif each not in seen:
            seen.add(each)
            key.append(code := each.__code__)
            if each.__closure__:
                reached += gc.get_referents(*each.__closure__)
            if code.co_names:
                reached += [
                    f for f in map(each.__globals__.get, code.co_names) if type(f) is FunctionType
                ]
    return tuple(key)
