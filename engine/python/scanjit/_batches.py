"""One batch as a call: naming its outputs, checking its zones, and auditing a traced function."""

import functools
import math
from collections.abc import Iterator, Mapping
from typing import Any

from . import _core
from ._call import Call
from ._clocks import is_utc, require_zones_alike, zones_of
from ._errors import ArgumentError
from ._inputs import Adapt
from ._operators import Operator
from ._saved import Columns


class NamedCall(Call):
    """Under an entry's name, a scalar output has that name, and a struct's fields that prefix."""

    def __init__(
        self,
        name: str,
        operator: Operator,
        data: Any,
        final: bool,
        options: Mapping[str, Any],
        adapt: Adapt | None = None,
    ) -> None:
        super().__init__(operator, data, final, options, adapt=adapt)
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
    adapt: Adapt,
) -> Call:
    # Without a wait there is no audit, which needs the keys' states.
    call = NamedCall(entry, operator, batch, reduce, {**options, "wait": False}, adapt)
    if len(call.layout.rows) != 1:
        raise ArgumentError("combination", "a stream's parameters cannot make a sweep")
    return call


def zones_after(known: Mapping[str, Any], call: Call) -> Mapping[str, Any]:
    """The zone of each column of times so far. One cannot gain or lose it from batch to batch."""
    zones = {f"input {name!r}": zone for name, zone in zones_of(call.inputs.values).items()}
    if call.time_of_on and math.prod(call.inputs.shape):
        zones["'on'"] = call.time_of_on.zone
    for label, zone in zones.items():
        if label in known:
            require_zones_alike([(label, zone), (f"an earlier batch's {label}", known[label])])
    # UTC goes with either kind, so it does not displace one.
    return {**known, **{label: zone for label, zone in zones.items() if not is_utc(zone)}}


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
    call.program.guard(
        operator,
        call.fitted.parameters,
        call.table.data,
        own,
        call.inputs.shape,
        lambda name, _: call.inputs.values[name],
    )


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
        columns: Columns = self._core.state(self._keys)[: len(names)]
        return {name: values[rows] for name, (_, values, _) in zip(names, columns, strict=True)}

    def __getitem__(self, name: str) -> Any:
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)
