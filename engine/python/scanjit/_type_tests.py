"""Refuses functions that treat a stand-in otherwise than a number.

`x is None`, `isinstance(x, float)` and `except ZeroDivisionError` never reach the tape. Most such
code is harmless, like a helper that checks for a missing argument. So a function that has any is
called on real numbers, and must return what its tape does.
"""

import contextlib
import copy
import dis
import functools
import re
from collections.abc import Callable, Mapping
from numbers import Number
from sys import modules
from typing import Any, NamedTuple

import numpy as np

from ._frameworks import is_jax_array, is_tensor, numpy_scalar
from ._reach import reach
from ._replay import agree, as_type, replay, samples, start_of, with_counters
from ._tape import Node, refuse
from ._times import NAT, is_time, time_of
from ._tracer import Tracer, by_field
from ._typed import TracedFunction, TypedTape
from ._watch import Watch

_TELLING_NAMES = re.compile(
    r"is(?!nan|nat|inf|finite|na$|null$)\w+|type|hasattr|getattr|callable|id|dir|hash|str|repr|format"
    r"|iterable|suppress|__class__"
)
_TELLING_OPERATIONS = {
    "IS_OP": "`is`",
    "_NONE": "`is None`",
    "MATCH_": "`match`",
    "PUSH_EXC_INFO": "`except`",
    "FORMAT_": "an f-string",
}
_MOST_NUMBERS = 40

_Results = Callable[[Mapping[Node, Any]], Any]


class Tested(NamedTuple):
    """Columns whose tests the tape answers rightly only for some data."""

    for_null: tuple[str, ...]
    for_python_type: tuple[str, ...]


def check_type_tests(tracer: Tracer, tape: TypedTape, watch: Watch) -> Tested | None:
    if not (tests := _tests_in(watch)):
        return None
    constants = [each for code in watch.own for each in code.co_consts]
    constants += [value for _, value in reach(tracer, watch)]
    numbers = [each for each in constants if type(each) in (int, float) and abs(each) < 1e300]
    now = tracer.again().tape.captured  # The trace may be a snapshot's.
    captured = {name: now.get(name, value) for name, value in tracer.tape.captured.items()}
    rows = list(samples(tape, captured, [*dict.fromkeys(numbers)][:_MOST_NUMBERS]))
    later = list(with_counters(tape, rows))
    first = []
    if tape.start is None or tape.start.name == "init":
        first = [leaves | start_of(tape, leaves) for leaves in rows[::4]]

    wants_tensors = "torch" in modules and _uses_torch(tracer, watch)
    if tracer.tape.origins:  # PyTorch and JAX round in their own ways, so they compute their parts.
        tape = copy.copy(tape)
        tape.nodes = tuple(tracer.tape.origins.get(p, node) for p, node in enumerate(tape.nodes))

    nulls = [None, *([modules["pandas"].NA, modules["pandas"].NaT] if "pandas" in modules else [])]
    if any("masked" in name for code in watch.own for name in code.co_names):
        nulls.append(np.ma.masked)

    for_null, for_python_type = [], []
    for name in tracer.given:
        function = tape.functions[name]
        trials = later + first if name == "step" else later  # The others never see the start.
        tensors = [*map(_as_tensors, trials)] if wants_tensors else []
        results = functools.partial(_results, tracer, function)
        differs = functools.partial(_differs, tape, function, results, "`except`" in tests)
        for leaves in filter(differs, trials + tensors):
            _refuse(function, leaves, tests)
        for column in function.columns:
            leaf, type_ = ("column", column), tape.names[column]
            if "float" in type_ or is_time(type_):
                fill = as_type(NAT, type_) if is_time(type_) else np.float64(np.nan)
                if _looks_for(nulls, results, trials + tensors, leaf, fill):
                    for_null.append(column)
            pythons = (each | {leaf: _as_pythons(each[leaf])} for each in trials[::4])
            if any(_differs(tape, function, results, False, each) for each in pythons):
                for_python_type.append(column)
        no_start = name == "step" and tracer.start is None
        if no_start and _looks_for([None], results, trials + tensors, ("state", 0), 0):
            refuse(
                "the step asks whether the state is None, but with no start the state begins at 0. "
                "Pass start='first' to begin with the first row, or start=lambda x: ... to begin "
                "with a function of it"
            )
    return Tested((*for_null,), (*for_python_type,)) if for_null or for_python_type else None


def _uses_torch(tracer: Tracer, watch: Watch) -> bool:
    is_named = any(
        "torch" in code.co_names or "torch" in code.co_freevars or "Tensor" in code.co_names
        for code in watch.own
    )
    return is_named or bool(tracer.tape.origins and not tracer.modes)


def _as_tensors(leaves: Mapping[Node, Any]) -> dict[Node, Any]:
    """As a loop over tensors gets them. Captured numbers stay what the function has."""
    return {
        leaf: value
        if time_of(value) is not None or str(leaf[1]).startswith("captured_")
        else modules["torch"].as_tensor(value)
        for leaf, value in leaves.items()
    }


def _as_pythons(value: Any) -> Any:
    """As a loop over a frame's column gets it."""
    if value.dtype.kind not in "mM":
        return value.item()
    if np.isnat(value):
        return value
    time = value.astype(f"{value.dtype.kind}8[us]").item()  # Nanoseconds would give an integer.
    if pandas := modules.get("pandas"):
        return (pandas.Timestamp if value.dtype.kind == "M" else pandas.Timedelta)(time)
    return time


def _tests_in(watch: Watch) -> list[str]:
    found = [getattr(function, "__name__", "") for function in watch.built_ins]
    found += [name for code in watch.own for name in code.co_names]
    found += ["__class__" for code in watch.standard if "__class__" in code.co_names]
    tests = [name for name in found if _TELLING_NAMES.fullmatch(name)]
    operations = {each.opname for code in watch.own for each in dis.get_instructions(code)}
    tests += [
        text for part, text in _TELLING_OPERATIONS.items() if any(part in op for op in operations)
    ]
    return list(dict.fromkeys(tests))


def _results(tracer: Tracer, function: TracedFunction, leaves: Mapping[Node, Any]) -> Any:
    """What the function returns, as a list; none if it raises, since so would the loop."""
    try:
        with tracer.modes.get(function.name, contextlib.nullcontext)():
            _, result = tracer.call(function.name, leaves.__getitem__)
        if not isinstance(result, tuple | list | dict):
            return [_plain(result)]
        return [*map(_plain, by_field(result, function.fields).values())]
    except Exception:
        return None


def _plain(value: Any) -> Any:
    return numpy_scalar(value) if is_tensor(value) or is_jax_array(value) else value


def _are_numbers(results: Any) -> bool:
    return results is not None and all(
        isinstance(each[()] if isinstance(each, np.ndarray) else each, Number | np.bool_)
        or time_of(each) is not None
        for each in results
    )


def _differs(
    tape: TypedTape,
    function: TracedFunction,
    results: _Results,
    may_catch: bool,
    leaves: Mapping[Node, Any],
) -> bool:
    if (found := results(leaves)) is None:
        return False
    try:
        values = replay(tape, tape.needed(function), leaves)
        return not (_are_numbers(found) and agree(found, map(values.get, function.results)))
    except ZeroDivisionError:  # The function must have caught it, or gone round it.
        return may_catch
    except (ArithmeticError, AttributeError, RuntimeError, TypeError, ValueError):
        return False


def _refuse(function: TracedFunction, leaves: Mapping[Node, Any], tests: list[str]) -> None:
    row = ", ".join(f"{name}={leaves['column', name]!r}" for name in function.columns)
    refuse(
        f"{function.name} does not do for real numbers{row and f' such as {row}'} what it does "
        f"when it is traced. It uses {' and '.join(tests)}, but a traced value has no Python type "
        "or identity, and raises no arithmetic error. Decide by the data's dtype outside the "
        "function, and by a value with scanjit.where, as in where(np.isnan(x), a, b) for nulls"
    )


class _Opaque:
    """Like None in everything but its identity."""

    def __bool__(self) -> bool:
        return False


def _looks_for(
    nulls: list[Any], results: _Results, trials: list[dict[Node, Any]], leaf: Node, fill: Any
) -> bool:
    """Whether a null at this leaf gives another result than the number that takes its place."""
    for leaves in trials[::4]:
        for null in nulls:
            if _are_numbers(with_null := results(leaves | {leaf: null})):
                others = [results(leaves | {leaf: each}) for each in (fill, _Opaque())]
                if not any(_are_numbers(each) and agree(with_null, each) for each in others):
                    return True
    return False
