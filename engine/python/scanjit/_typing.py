"""The types of a tape's values and of its state, by Python's and NumPy's rules of promotion."""

import contextlib
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._errors import OperatorError
from ._tape import LEAVES, Node, needed_for, number_of, refuse
from ._time_formulas import TIME_FORMULAS
from ._times import NAT, is_time
from ._ufuncs import CLIPS, COMPARISONS, CPP_TYPES, SPECIAL

# Python's own numbers, from the narrowest.
_STORED = {"pybool": "bool", "int": "int64", "float": "float64"}
_EXAMPLES = {"pybool": False, "int": 0, "float": 0.0}
_HALVES = ("float16", "bfloat16")
# A start that NumPy would widen takes these as they are. Sums of fewer bits would soon wrap.
_NOT_WIDENED = ("bool", "int32", "uint32", "uint64", "float32")
_KEEP_BOOLS = ("bitwise_and", "bitwise_or", "bitwise_xor")
_START_AS_TIME = (
    "a state that holds a time starts from one, as with start='first', start=np.datetime64('NaT') "
    "or start=lambda x, t: (x, t)"
)

#: A value's type, and the types to which its operands are converted.
Typed = tuple[str, tuple[str, ...]]


def is_weak(type: str) -> bool:
    return type in _STORED


def concrete(type: str) -> str:
    """The type in which a value is computed."""
    return "float32" if type in _HALVES else _STORED.get(type, type)


def promoted(a: str, b: str) -> str:
    if is_weak(a) and is_weak(b):
        return max(a, b, key=list(_STORED).index)
    # NumPy would take a duration for the time that long after 1970.
    if a.startswith("datetime") == b.startswith("datetime"):
        with contextlib.suppress(TypeError, OverflowError):
            return np.result_type(*(_EXAMPLES.get(type, type) for type in (a, b))).name
    advice = "; a missing duration is np.timedelta64('NaT')" * ("datetime64" in (a, b))
    refuse(f"no one type holds both {a} and {b}{advice}")


def limits(type: str) -> tuple[int, int]:
    if is_time(type):
        return NAT + 1, ~NAT
    return (0, 1) if type == "bool" else (np.iinfo(type).min, np.iinfo(type).max)


def holds(type: str, number: float) -> bool:
    if np.dtype(type).kind == "f":
        return True
    low, high = limits(type)
    return low <= number <= high and number == int(number)


def called_places(nodes: Sequence[Node]) -> set[int]:
    """Of the operations that were one of NumPy's functions, and not one of Python's operators."""
    return {node[1] for node in nodes if node[0] == "asarray"}


def types_of(nodes: Sequence[Node], leaves: Mapping[Node, str], strict: bool = True) -> list[Typed]:
    """Unless `strict`, NumPy's functions of Python's numbers give Python's numbers."""
    called = called_places(nodes)
    typed: list[Typed] = []
    for place, node in enumerate(nodes):
        name = node[0]
        if name in LEAVES:
            type = node[1] if name == "literal" else leaves[node]
            typed.append((type if is_weak(type) else concrete(type), ()))
            continue
        operands = [typed[each][0] for each in node[1:]]
        if place in called:
            operands = ["bool" if type == "pybool" else type for type in operands]
            if strict and all(map(is_weak, operands[name == "where" :])):
                operands = list(map(concrete, operands))
        elif name == "promote":  # NumPy makes an array of a reduction's values.
            operands = list(map(concrete, operands))
        elif strict and name in CLIPS:
            operands[0] = concrete(operands[0])
        typed.append(_apply(name, operands))
    return typed


def settle(
    nodes: Sequence[Node], leaves: Mapping[Node, str], starts: Sequence[int], results: Sequence[int]
) -> tuple[list[str], list[str]]:
    """The types in which the state is read and stored: those that the loop ends up with.

    `starts` and `results` are the places of the start, if there is one, and of the step's results.
    """

    def fixed_point(state: list[str], strict: bool) -> list[str]:
        while True:
            # `emit` and `keep` come later on the tape, and never see the start.
            typed = types_of(nodes[: max(results) + 1], with_state(leaves, state), strict)
            after = list(map(widened, state, (typed[place][0] for place in results)))
            if after == state:
                return state
            state = after

    def widened(old: str, new: str) -> str:
        # With no start, a step that only returns truth values has one for its state.
        if (old, concrete(new), bool(starts)) == ("int", "bool", False):
            return new
        if (
            is_time(new)
            and not starts
            and all(nodes[p][0] != "state" for p in needed_for(nodes, results))
        ):
            return new
        counts_ticks = old == "int" and new.startswith("timedelta")
        if (is_time(old) or is_time(new)) and old[:8] != new[:8] and not counts_ticks:
            refuse(f"the state starts as {old}, and the step makes it {new}; {_START_AS_TIME}")
        return promoted(old, new)

    first = ["int"] * len(results)
    if starts:
        typed = types_of(nodes[: max(starts) + 1], leaves)
        first = [typed[place][0] for place in starts]
    # np.maximum(0, 0) has 64 bits, which would make a state among int32 rows an int64.
    try:
        lenient = fixed_point(first, False)
    except OperatorError:  # For types that the loop never has.
        lenient = first
    stored = fixed_point(
        [new if new in _NOT_WIDENED else old for old, new in zip(first, lenient, strict=True)], True
    )
    flags = [
        index
        for index, place in enumerate(starts)
        if (first[index], stored[index]) == ("int", "int64") and number_of(nodes[place]) in (0, 1)
    ]
    return _with_flags(nodes, leaves, results, stored, flags), list(map(concrete, stored))


def _with_flags(
    nodes: Sequence[Node],
    leaves: Mapping[Node, str],
    results: Sequence[int],
    stored: list[str],
    flags: list[int],
) -> list[str]:
    """A variable that starts at 0 or 1 and is then given NumPy's bools is read as one."""
    if not flags:
        return stored
    typed = types_of(nodes[: max(results) + 1], with_state(leaves, stored))
    flags = [index for index in flags if typed[results[index]][0] == "bool"]
    read = ["bool" if index in flags else type for index, type in enumerate(stored)]
    try:
        types_of(nodes, with_state(leaves, read))
    except OperatorError:  # Such as a difference of two bools, which has a meaning for integers.
        return stored
    return read


def with_state(leaves: Mapping[Node, str], state: Sequence[str]) -> dict[Node, str]:
    return {**leaves, **{("state", index): type for index, type in enumerate(state)}}


def _apply(name: str, operands: list[str]) -> Typed:
    first = operands[0]
    if name in CPP_TYPES or is_time(name):
        return name, (name,)
    if name == "lag":
        if "int" not in operands[1]:
            refuse(f"the number of rows in scanjit.lag must be an integer, not {operands[1]}")
        type = promoted(concrete(first), operands[-1]) if operands[2:] else concrete(first)
        return type, (type, "int64", type)[: len(operands)]
    if any(map(is_time, operands)):
        return _apply_to_times(name, operands)
    if name in ("asarray", "round"):
        type = "int" if (name, first) == ("round", "pybool") else first
        if (name, first) == ("round", "bool"):
            refuse("NumPy cannot round a bool; write astype(int)")
        return type, (concrete(type),)
    if name in ("isna", "notna", "round_to_int"):
        return "int" if name == "round_to_int" else "pybool", (concrete(first),)
    if name in ("as_summed", "as_averaged"):
        widest = "float64" if name == "as_averaged" else "uint64" if "uint" in first else "int64"
        type = first if "float" in first or is_weak(first) else widest
        return type, (concrete(type),)
    if name == "largest":
        return first, (concrete(first),)
    if name == "like":  # One of Python's numbers is no reason to lose anything.
        type = promoted(*operands) if is_weak(operands[1]) else operands[1]
        return type, (concrete(type),)
    if name == "promote":
        type = promoted(*operands)
        return type, (concrete(type),)
    if name in CLIPS:
        type = promoted(promoted(first, operands[-1]), operands[1])
        if not is_weak(operands[1]):  # Python's numbers have the last word, and the least.
            type = promoted(promoted(first, operands[1]), operands[-1])
        return type, (concrete(type),) * 2
    if name == "where":
        type = promoted(*operands[1:])
        return type, ("bool", concrete(type), concrete(type))

    weak = all(map(is_weak, operands))
    if weak and set(operands) == {"pybool"} and name in _KEEP_BOOLS:
        return "pybool", ("bool", "bool")
    operands = [("int" if weak else "bool") if type == "pybool" else type for type in operands]
    if name in COMPARISONS:
        type = "pybool" if weak else "bool"
        if all("int" in each for each in operands) and len(set(map(concrete, operands))) > 1:
            return type, tuple(map(concrete, operands))  # Compared by value, as they are.
        return type, (concrete(promoted(*operands)),) * 2

    name = "exp" if name in SPECIAL else name
    result, taken = _resolved(name, list(map(concrete, operands)) if weak else operands)
    if weak:
        result = {"int64": "int", "float64": "float"}.get(result, result)
    return result, taken


def _apply_to_times(name: str, operands: list[str]) -> Typed:
    first = operands[0]
    if CLIPS.get(name, name) not in TIME_FORMULAS or (name == "where" and is_time(first)):
        time = next(filter(is_time, operands))
        refuse(
            f"{name} cannot be traced for {time}. Compare it, or make a number of a duration, as "
            "in (t - last) / np.timedelta64(1, 's')"
        )
    if name in ("isna", "notna"):
        return "pybool", (first,)
    if name in ("asarray", "as_summed", "as_averaged"):
        return first, (first,)
    if name == "where":
        type = promoted(*operands[1:])
        return type, ("bool", type, type)
    if name == "promote" or name in CLIPS:
        type = functools.reduce(promoted, operands)
        return type, (type,) * (1 + (name in CLIPS))
    return _resolved(name, ["bool" if type == "pybool" else type for type in operands])


def _resolved(name: str, operands: list[str]) -> Typed:
    """By the ufunc's own rules."""
    given: list[Any] = [type(_EXAMPLES[t]) if is_weak(t) else np.dtype(t) for t in operands]
    try:
        *taken, result = (
            concrete(each.name) for each in getattr(np, name).resolve_dtypes((*given, None))
        )
    except (TypeError, OverflowError):
        may_be_start = any(map(is_time, operands)) and any(map(is_weak, operands))
        advice = f". If that is the state: {_START_AS_TIME}" * may_be_start
        refuse(f"NumPy has no {name} of {' and '.join(operands)}{advice}")
    return result, tuple(taken)
