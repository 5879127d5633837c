"""The types that earlier batches had, which a later one must not narrow.

An expression or a function takes its types from the data, but a frame's column may be whole in one
batch, have fractions in the next and be empty in the third.
"""

import contextlib
import functools
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ._arrays import library_of, type_name
from ._call import Call
from ._columns import Values
from ._errors import ArgumentError, OperatorError, listed, warn_of
from ._functions import Function
from ._inputs import Adapt
from ._operators import Operator, Source
from ._results import Time
from ._times import in_unit, is_time

#: The type of saved integers that do not tell their width.
WHOLE = "int"


class History(NamedTuple):
    inputs: Mapping[str, str] = {}  #: As one call over the batches so far would have them.
    state: Mapping[str, str] = {}  #: Of a state's columns, until `inputs` accounts for them.
    unit: str = ""  #: Of the inputs' times. For a function it may be several, with spaces between.


def usual_type(state: Mapping[str, str]) -> str:
    """A guess at an input that led to such a state, with which no value is rounded."""
    types = set(state.values()) - {"bool"}
    if "uint64" in types and not any("float" in type for type in types):
        return "uint64"
    return np.result_type(*types).name if types else "float64"


def fits(saved: str, own: str) -> bool:
    return np.can_cast(saved, own) or (saved, own) == (WHOLE, "uint64")


def call_after(
    history: History,
    operator: Operator,
    make: Callable[[Adapt], Call],
    state_of: Callable[[Call], Mapping[str, str]],
) -> tuple[Call, History]:
    """A call whose types hold all that came before it, and the history once it has run."""
    blank: set[str] = set()
    declared = operator.untyped().analysis.inputs if isinstance(operator, Source) else None

    def adapt(types: Mapping[str, str], guess: str | None, name: str, values: Values) -> Values:
        type = types.get(name)
        is_blank = _is_blank(values, operator.nulls)
        # A function's saved times are converted to the unit of a batch that has any values.
        keeps_unit = is_blank or not isinstance(operator, Function)
        if values.time and not type and history.unit and keeps_unit:
            type = in_unit(values.time.type, history.unit)
        if is_blank:
            blank.add(name)
            if not (type or values.time):
                type = operator.types.get(name, guess) if declared is None else declared.get(name)
            return _blank_of(type, values) if type and type != "bfloat16" else values
        if type and (values.time or is_time(type)):
            return _converted(values, type, f"input {name!r}")
        return _widened(values, type) if type and declared is None else values

    def over(types: Mapping[str, str]) -> Call:
        guess = usual_type(history.state) if history.state else None
        try:
            return make(functools.partial(adapt, types, guess))
        except OperatorError:
            if not blank:
                raise
            return make(functools.partial(adapt, types, "int64"))

    types = dict(history.inputs)
    call = over(types)
    # The last columns are those that an input has to itself.
    for column, saved in reversed([*history.state.items()] if declared is None else []):
        if fits(saved, own := state_of(call).get(column, saved)):
            continue
        wider = {}
        for name, type in call.inputs.types.items():
            if is_time(type) or type == "bfloat16" or np.can_cast(saved, type):
                continue
            wide = np.result_type(type, saved).name
            with contextlib.suppress(OperatorError):
                if fits(saved, state_of(over(types | {name: wide}))[column]):
                    wider[name] = wide
        if len(wider) > 1 or (wider and saved == WHOLE and "int" in own):
            warn_of(
                f"the state's {column!r} is taken for {np.dtype(saved)}, but this batch would make "
                f"it {own}. It does not show what earlier batches had in {listed(wider)}, so each "
                "is widened; to choose, give their 'types'"
            )
        if wider:
            call = over(types := types | wider)

    shown = {name: type for name, type in call.inputs.types.items() if name not in blank}
    inputs = {**history.inputs, **shown}
    unknown = blank - inputs.keys()
    units = sorted({time.unit for name, time in call.inputs.times.items() if name not in unknown})
    unit = " ".join(units) or (history.unit if unknown else "")
    return call, History(inputs, history.state if unknown else {}, unit)


def _is_blank(values: Values, nulls: str) -> bool:
    """With no value, a column says nothing of its type. Under `nan`, a null is a value."""
    if not isinstance(values.array, np.ndarray):
        return False
    return not values.array.size or bool(
        nulls != "nan" and values.validity and values.nulls().all()
    )


def _blank_of(type: str, values: Values) -> Values:
    if not is_time(type):
        return values._replace(array=np.zeros(values.array.shape, type), time=None)
    time = values.time.in_unit(type) if values.time else Time(type)
    return values._replace(array=np.zeros(values.array.shape, np.int64), time=time)


def _widened(values: Values, type: str) -> Values:
    array: Any = values.array
    own = array.dtype.name if isinstance(array, np.ndarray) else type_name(array.dtype)
    if (
        own == type
        or not {own, type}.isdisjoint(("bfloat16", "object"))
        or own[:3] in ("str", "byt")
    ):
        return values
    wide = np.result_type(own, type).name
    if library_of(array) == "torch":
        return values._replace(array=array.to(getattr(sys.modules["torch"], wide)))
    return values._replace(array=array.astype(wide))


def _converted(values: Values, type: str, label: str) -> Values:
    """The state counts ticks, so their unit cannot change."""
    if values.time is None:
        raise ArgumentError("column-type", f"{label} has numbers, but earlier batches had {type}")
    if values.time.type == type:
        return values
    ticks = np.where(values.nulls(), 0, values.array) if values.validity else values.array
    times = ticks.astype(np.int64, copy=False).view(values.time.type)
    alike = np.dtype(type).kind == times.dtype.kind
    if not (alike and np.array_equal(times.astype(type).astype(times.dtype), times)):
        raise ArgumentError(
            "column-type",
            f"{label} is {times.dtype}, but earlier batches had {type}, which cannot hold it; "
            "give them all one type",
        )
    return values._replace(array=times.astype(type).view(np.int64), time=values.time.in_unit(type))
