"""One batch as a call: naming its outputs, widening its columns and auditing a traced function."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from . import _core
from ._arrays import library_of
from ._call import Call
from ._columns import values_of
from ._errors import ArgumentError
from ._operators import Operator, Source
from ._saved import Columns
from ._segments import key_names
from ._times import is_time


class NamedCall(Call):
    """Under an entry's name, a scalar output has that name, and a struct's fields that prefix."""

    def __init__(
        self, name: str, operator: Operator, data: Any, final: bool, options: Mapping[str, Any]
    ) -> None:
        super().__init__(operator, data, final, options)
        self._name = name

    def wrap(self, outputs: dict[str, Any], kept: int | None) -> Any:
        if self._name:
            is_scalar = list(self.program.analysis.outputs) == ["out"]
            outputs = {
                self._name if is_scalar else f"{self._name}_{own}": values
                for own, values in outputs.items()
            }
        return super().wrap(outputs, kept)


def call_over(
    entry: str,
    operator: Operator,
    batch: Any,
    reduce: bool,
    options: dict[str, Any],
    types: Mapping[str, str],
) -> Call:
    """With inputs at least as wide as `types`. A frame's column may be whole in one batch only."""
    # Without a wait there is no audit, which needs the keys' states.
    unaudited = {**options, "wait": False}
    call = NamedCall(entry, operator, batch, reduce, unaudited)
    if len(call.layout.rows) != 1:
        raise ArgumentError("combination", "a stream's parameters cannot make a sweep")
    others = [
        name
        for name, own in call.inputs.types.items()
        if types.get(name, own) != own and (is_time(own) or not isinstance(operator, Source))
    ]
    if not others:
        return call
    table = call.table
    keys = () if table.names is None else key_names(options)
    columns = table.inputs(list(call.inputs.types), options["bind"], keys)
    columns |= {name: _widened(columns[name], types[name], f"input {name!r}") for name in others}
    data = () if isinstance(table.data, tuple) else table.data
    return NamedCall(entry, operator, data, reduce, unaudited | {"bind": columns})


def _widened(column: Any, type: str, label: str) -> Any:
    values = values_of(column, label)
    if not isinstance(values.array, np.ndarray) or type == "bfloat16":
        return column
    nulls = np.ma.nomask if values.validity is None else values.nulls()
    if values.time:
        return _in_unit(
            column, np.ma.MaskedArray(values.array.view(values.time.type), nulls), type, label
        )
    if is_time(type):
        raise ArgumentError("column-type", f"{label} has numbers, but earlier batches had {type}")
    wide = values.array.astype(np.result_type(values.array, type))
    return np.ma.MaskedArray(wide, nulls) if values.holder or values.validity else wide


def _in_unit(column: Any, masked: Any, type: str, label: str) -> Any:
    """The state counts ticks, so their unit cannot change."""
    times = masked.filled(masked.dtype.type("NaT", np.datetime_data(masked.dtype)[0]))
    alike = np.dtype(type).kind == times.dtype.kind
    if not (
        alike and np.array_equal(times.astype(type).astype(times.dtype), times, equal_nan=True)
    ):
        raise ArgumentError(
            "column-type",
            f"{label} is {times.dtype}, but earlier batches had {type}, which cannot hold it; "
            "give them all one type",
        )
    # These two keep the zone.
    if library_of(column) == "pandas" and getattr(column.dtype, "tz", None):
        return getattr(column, "dt", column).as_unit(np.datetime_data(type)[0])
    if library_of(column) == "polars" and getattr(column.dtype, "time_zone", None):
        return column.dt.cast_time_unit(np.datetime_data(type)[0])
    return times.astype(type)


def audit(
    operator: Operator,
    call: Call,
    core: _core.Stream,
    keys: list[_core.KeyColumn],
    options: Mapping[str, Any],
) -> None:
    """Whether Python's integers stay within 64 bits, from the states that the keys have."""
    if not call.program.guard:
        return
    has_state = (
        options.get("window") is None and not call.program.analysis.lags and call.space.gpu is None
    )
    own = {**options, "initial_state": _States(call, core, keys) if has_state else None}
    call.program.guard(operator, call.fitted.parameters, call.table.data, own, call.inputs.shape)


class _States(Mapping[str, Any]):
    """Those of the batch's keys, which are looked up only if they are asked for."""

    def __init__(self, call: Call, core: _core.Stream, keys: list[_core.KeyColumn]) -> None:
        self._call, self._core, self._keys = call, core, keys

    @functools.cached_property
    def _arrays(self) -> dict[str, Any]:
        call = self._call
        names = list(call.fitted.by_callers_names(call.program.analysis.state))
        names.append("started_" if "started" in names else "started")
        rows = call.layout.first_rows() if self._keys else slice(None)
        columns: Columns = self._core.state(self._keys)
        return {name: values[rows] for name, (_, values, _) in zip(names, columns, strict=True)}

    def __getitem__(self, name: str) -> Any:
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)
