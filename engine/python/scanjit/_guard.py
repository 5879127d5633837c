"""What only the data can show to be wrong with a traced function, checked before each run."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._arrays import library_of
from ._audit import MISFIT, TOO_WIDE, AuditWriter
from ._call import Call
from ._columns import has_nulls
from ._errors import ArgumentError
from ._inputs import Adapt
from ._integers import MANY_ROWS, Integers
from ._keyed import keyed_like
from ._nats import Nats
from ._operators import Fitted, Operator
from ._pitfalls import columns_kept_as_floats
from ._segments import key_names
from ._table import Table
from ._tape import refuse
from ._times import has_nat
from ._timing import Timing
from ._type_tests import Tested
from ._typed import TypedTape

# The keywords that say where results go, and not what the loop computes.
_OF_RESULTS = frozenset(["out", "outputs", "final_state", "exclusive", "scratch"])
_OF_PYTHON_NUMBERS = ("builtins", "pandas", "polars", "pyarrow")
_ON_THE_HOST = (*_OF_PYTHON_NUMBERS, "numpy")


class Guard:
    def __init__(
        self, tape: TypedTape, integers: Integers, nats: Nats, renamed: Mapping[str, str]
    ) -> None:
        self._tape, self._integers, self._nats, self._renamed = tape, integers, nats, renamed
        self._sources: dict[bool, str] = {}
        # How long a segment can be with no need of an audit; none if there is no limit.
        self._safe_rows = integers.safe_rows()
        self._as_floats = columns_kept_as_floats(tape)
        self.is_needed = self._safe_rows is not None or bool(nats.trusted or self._as_floats)

    def __call__(
        self,
        tested: Tested | None,
        operator: Operator,
        settings: Mapping[str, Any],
        data: Any,
        options: Mapping[str, Any],
        shape: tuple[int, ...],
        adapt: Adapt | None = None,
    ) -> None:
        if tested and type(data) is not np.ndarray:
            _check_columns(tested, operator, data, options)
        if self._nats.trusted:
            self._refuse_nats(operator, data, options)
        if self._as_floats:
            self._refuse_rounded_integers(_columns_of(operator, data, options))
        # The audit's answer has to be waited for.
        if self._safe_rows is not None and options.get("wait") is not False:
            axis = options.get("axis")
            rows = options.get("length") or (math.prod(shape) if axis is None else shape[axis])
            if type(width := options.get("window")) is int and options.get("on") is None:
                rows = min(rows, width)
            if rows + MANY_ROWS * (options.get("initial_state") is not None) > self._safe_rows:
                self._audit(operator, settings, data, options, adapt)

    def _source(self, skips_rows: bool) -> str:
        if skips_rows not in self._sources:
            writer = AuditWriter(self._tape, self._integers, self._nats)
            self._sources[skips_rows] = writer.source_for(skips_rows)
        return self._sources[skips_rows]

    def _initial_state(self, options: Mapping[str, Any]) -> dict[str, Any]:
        state = options.get("initial_state")
        if state is None or isinstance(state, Mapping):
            return dict(state or {})
        values = state if isinstance(state, tuple) else (state,)
        return dict(zip(self._tape.step.fields or ["out"], values, strict=False))

    def _refuse_nats(self, operator: Operator, data: Any, options: Mapping[str, Any]) -> None:
        state, fields = self._initial_state(options), self._tape.step.fields or ["out"]
        for kind, key in sorted(self._nats.trusted):
            name = fields[key] if kind == "state" else key
            value = (state if kind == "state" else _columns_of(operator, data, options)).get(name)
            if library_of(value) in _ON_THE_HOST and has_nat(value):
                raise ArgumentError(
                    "nulls",
                    f"the {kind} {name!r} has a NaT, which would stay in the state, and a scan "
                    "cannot follow that. Pass strategy='serial' to get NaT as NumPy does",
                )

    def _refuse_rounded_integers(self, columns: Mapping[str, Any]) -> None:
        for name, type in self._as_floats.items():
            if library_of(columns.get(name)) not in _ON_THE_HOST:
                continue
            values, most = np.asarray(columns[name]), 2 ** (np.finfo(type).nmant + 1)
            if values.dtype.kind in "iuf" and ((values > most) | (values < -most)).any():
                refuse(
                    f"the state is {type} because of its start, and would round the large integers "
                    f"of {name!r}, which the loop keeps whole. Start from an integer or from the "
                    f"first row, or write {name}.astype(float) if they should round"
                )

    def _audit(
        self,
        operator: Operator,
        settings: Mapping[str, Any],
        data: Any,
        options: Mapping[str, Any],
        adapt: Adapt | None,
    ) -> None:
        own = {
            name: value
            for name, value in options.items()
            if name not in _OF_RESULTS and not name.startswith("return_")
        }
        if (given := own.get("initial_state")) is not None:
            # What `hold` keeps for `emit` is no part of the audit's state.
            names = (*(self._tape.step.fields or ["out"]), "started", "started_")
            state = {n: value for n, value in self._initial_state(options).items() if n in names}
            own["initial_state"] = keyed_like(given, state)
        audit = _Audit(
            *(operator.file, None, {}, operator.parameters, "auto", operator.exact),
            *(operator.relaxed, operator.engine, operator),
            *(self._source(operator.nulls != "nan"), settings, self._renamed),
            self._tape.times_of(self._tape.step),
            nulls=operator.nulls,
        )
        (verdicts,) = Call(audit, data, False, own, adapt=adapt).run_unwrapped()[0].values()
        if (verdicts == TOO_WIDE).any():
            refuse(
                "on this data, a Python integer in the operator grows beyond the 64 bits that it "
                "is computed in. Make it a float, as in start=(0.0, 1.0) or (n + 1.0) ** 4, or "
                "reduce it sooner with % or &; or start it from np.int64(0) if it should wrap"
            )
        if (verdicts == MISFIT).any():
            hazards = (each for found in self._integers.hazards.values() for each in found)
            types = " or ".join(sorted({each.type for each in hazards} - {"int64"}))
            refuse(
                f"on this data, a Python integer in the operator meets a value of {types}, which "
                "cannot hold it; widen that with astype"
            )


@dataclass(slots=True)
class _Audit(Operator):
    audited: Operator
    source: str
    settings: Mapping[str, Any]
    renamed: Mapping[str, str]
    state_times: Mapping[str, str]

    def columns(self, parameters: Mapping[str, Any]) -> Sequence[str]:
        return self.audited.columns(parameters)

    def fit(self, columns: dict[str, str], parameters: Mapping[str, Any]) -> Fitted:
        program = self._program(self.source, None)._replace(
            state_times=self.state_times, timing=Timing()
        )
        return Fitted(program, self.settings, self.renamed)


def _columns_of(operator: Operator, data: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    table = Table(data)
    wanted = operator.columns(operator.parameters_for(options))
    keys = () if table.names is None else key_names(options)
    return table.inputs(wanted, options.get("bind") or {}, keys)


def _check_columns(
    tested: Tested, operator: Operator, data: Any, options: Mapping[str, Any]
) -> None:
    for name, column in _columns_of(operator, data, options).items():
        if name in tested.for_python_type and library_of(column) in _OF_PYTHON_NUMBERS:
            refuse(
                f"the operator tests the type of {name!r}. A loop over this column gets Python's "
                "numbers, but a traced value is none. Decide by the column's dtype outside the "
                "function"
            )
        if name in tested.for_null and operator.nulls == "nan" and has_nulls(column):
            refuse(
                f"the operator asks whether {name!r} is None or NA, which a traced value never is: "
                "this column's nulls reach it as NaN. Pass nulls='skip' or nulls='hold' to leave "
                f"those rows out, or write scanjit.where(np.isnan({name}), a, b)"
            )
