"""Carries out a tape on real numbers, with the operators and functions that it was written by."""

import itertools
import math
import operator
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ._lag import sample_lag
from ._tape import LEAVES, Node, where
from ._times import NAT, is_time, time_of
from ._typed import TracedFunction, TypedTape
from ._typing import called_places, concrete, holds, is_weak
from ._ufuncs import CPP_TYPES, SPECIAL

_ORDINARY = (0, 1, 2, 3, -1, -2, 7, 20, 100, 0.5, -2.5, 1e6, -1e6, 1e30, np.nan, np.inf, -np.inf)
_TICKS = (0, 1, 2, 3, -1, -2, 7, 20, 100, NAT)
_TRIALS = 64

_OPERATORS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "power": operator.pow,
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "left_shift": operator.lshift,
    "right_shift": operator.rshift,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": operator.eq,
    "not_equal": operator.ne,
    "negative": operator.neg,
    "positive": operator.pos,
    "absolute": operator.abs,
    "invert": lambda a: ~(int(a) if type(a) is bool else a),
    "where": where,
    "lag": sample_lag,
    "asarray": lambda a: np.asarray(a)[()],
    "round": round,
    "round_to_int": round,
    "isna": lambda a: bool(a != a),
    "notna": lambda a: bool(a == a),
    "clip_below": lambda a, low, _: np.clip(a, low, None),
    "clip_above": lambda a, high: np.clip(a, None, high),
    "promote": lambda a, b: np.array([a, b])[0],
    "as_summed": lambda a: np.sum([a]),
    "as_averaged": lambda a: np.mean([a]),
    "like": lambda a, b: np.asarray(a).astype(np.asarray(b).dtype)[()],
    "largest": lambda a: np.nan_to_num(a + np.inf),
    **{name: getattr(math, name) for name in SPECIAL},
}


def replay(tape: TypedTape, places: Iterable[int], leaves: Mapping[Node, Any]) -> dict[int, Any]:
    """The values at these places, which must be in order and include all that they need."""
    called = called_places(tape.nodes)
    values: dict[int, Any] = {}
    for place in places:
        name, *operands = node = tape.nodes[place]
        if callable(name):  # One of a tape's `origins`.
            values[place] = name(*(values[each] for each in operands))
        elif name == "literal":
            values[place] = as_type(tape.number(place), node[1])
        elif name in LEAVES:
            values[place] = leaves[node]
        elif name in CPP_TYPES or is_time(name):
            values[place] = np.asarray(values[operands[0]]).astype(name)[()]
        else:
            is_numpys = place in called or name not in _OPERATORS
            function = getattr(np, name) if is_numpys else _OPERATORS[name]
            values[place] = function(*(values[each] for each in operands))
    return values


def as_type(number: Any, type: str) -> Any:
    if is_weak(type):
        return {"pybool": bool, "int": int, "float": float}[type](number)
    if is_time(type):
        return np.asarray(number).astype(type)[()]
    return np.dtype(concrete(type)).type(number)


def samples(
    tape: TypedTape, known: Mapping[str, Any], numbers: Sequence[float] = ()
) -> Iterator[dict[Node, Any]]:
    """Values for the leaves, the same on each call. `numbers` are likely to be special to them."""
    pool = [*_ORDINARY, *(each + offset for each in numbers for offset in (0, 1, -1))]
    largest = _largest_integer(tape)
    types = {n: tape.types[p] for p, n in enumerate(tape.nodes) if n[0] in LEAVES[:3]}
    choices = {
        type: _sample_times(type, numbers)
        if is_time(type)
        else [
            as_type(each, type)
            for each in pool
            if holds(concrete(type), each) and (type != "int" or abs(each) <= largest)
        ]
        for type in set(types.values())
    }
    fixed = {("parameter", name): value for name, value in known.items()}
    chance = random.Random(0)
    for trial in range(len(pool) + _TRIALS):
        # The columns meet every number, and then numbers at random.
        yield {
            node: choices[type][trial % len(choices[type])]
            if node[0] == "column" and trial < len(pool)
            else chance.choice(choices[type])
            for node, type in types.items()
        } | fixed


def _sample_times(type: str, numbers: Sequence[float]) -> list[Any]:
    """So few ticks that they overflow in no other unit, unless the function mentions more."""
    ticks = (*_TICKS, *(int(each) for each in numbers if holds(type, each)))
    return [as_type(each, type) for each in ([NAT] if type == "datetime64" else ticks)]


def _largest_integer(tape: TypedTape) -> int:
    """Python would try to make room for 1 << n."""
    return 20 if any(node[0] == "left_shift" for node in tape.nodes) else 2**62


def start_of(tape: TypedTape, leaves: Mapping[Node, Any]) -> dict[Node, Any]:
    """The state as the caller gave it, before it has the types of later rows."""
    if tape.start is None:
        return {("state", 0): 0}
    return state_after(tape, tape.start, leaves)


def state_after(
    tape: TypedTape, function: TracedFunction, leaves: Mapping[Node, Any]
) -> dict[Node, Any]:
    values = replay(tape, tape.needed(function), leaves)
    return {("state", index): values[place] for index, place in enumerate(function.results)}


def with_counters(tape: TypedTape, rows: Iterable[dict[Node, Any]]) -> Iterator[dict[Node, Any]]:
    """Gives the samples' counters values that the step reaches, so that no count is negative."""
    counters = [("state", index) for index, type in enumerate(tape.state) if type == "int"]
    largest = _largest_integer(tape)
    reached: dict[Node, Any] = {}
    for leaves in rows:
        try:
            if counters:
                before = reached or start_of(tape, leaves)
                after = state_after(tape, tape.step, leaves | {n: before[n] for n in counters})
                reached = {n: after[n] for n in counters}
        except (ArithmeticError, TypeError, ValueError):
            pass
        if any(abs(each) > largest for each in reached.values()):
            reached = {}
        yield leaves | reached


def agree(these: Iterable[Any], those: Iterable[Any]) -> bool:
    """Floats may differ as two ways to write one formula do."""
    for pair in itertools.zip_longest(these, those, fillvalue=np.nan):
        if any(time_of(each) is not None for each in pair):
            if not _are_one_time(*pair):
                return False
            continue
        a, b = (np.asarray(each).item() for each in pair)
        is_float = isinstance(a, float) or isinstance(b, float)
        if a != b and not (is_float and np.isclose(float(a), float(b), 1e-4, 1e-7, equal_nan=True)):
            return False
    return True


def _are_one_time(a: Any, b: Any) -> bool:
    a, b = (each if (time := time_of(each)) is None else time for each in (a, b))
    return bool(a == b or (a != a and b != b))
