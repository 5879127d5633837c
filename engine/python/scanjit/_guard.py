"""What only the data can show to be wrong with a traced function, checked before each run."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._arrays import library_of
from ._audit import MISFIT, TOO_WIDE, AuditWriter
from ._call import Call
from ._integers import MANY_ROWS, Integers
from ._operators import Fitted, Operator
from ._segments import key_names
from ._table import Table, array_of
from ._tape import refuse
from ._type_tests import Tested
from ._typed import TypedTape

# The keywords that say where results go, and not what the loop computes.
_OF_RESULTS = frozenset(["out", "outputs", "final_state", "exclusive", "scratch"])
_OF_PYTHON_NUMBERS = ("builtins", "pandas", "polars", "pyarrow")


class Guard:
    def __init__(self, tape: TypedTape, integers: Integers, renamed: Mapping[str, str]) -> None:
        self._tape, self._integers, self._renamed = tape, integers, renamed
        #: How long a segment can be with no need of an audit; none if there is no limit.
        self.safe_rows = integers.safe_rows()

    def __call__(
        self,
        tested: Tested | None,
        operator: Operator,
        settings: Mapping[str, Any],
        data: Any,
        options: Mapping[str, Any],
        shape: tuple[int, ...],
    ) -> None:
        if tested and type(data) is not np.ndarray:
            _check_columns(tested, operator, data, options)
        # The audit's answer has to be waited for.
        if self.safe_rows is not None and options.get("wait") is not False:
            axis = options.get("axis")
            rows = options.get("length") or (math.prod(shape) if axis is None else shape[axis])
            if rows + MANY_ROWS * (options.get("initial_state") is not None) > self.safe_rows:
                self._audit(operator, settings, data, options)

    @functools.cached_property
    def _source(self) -> str:
        return AuditWriter(self._tape, self._integers).source()

    def _audit(
        self, operator: Operator, settings: Mapping[str, Any], data: Any, options: Mapping[str, Any]
    ) -> None:
        own = {
            name: value
            for name, value in options.items()
            if name not in _OF_RESULTS and not name.startswith("return_")
        }
        state = own.get("initial_state")
        if state is not None and not isinstance(state, Mapping):
            values = state if isinstance(state, tuple) else (state,)
            own["initial_state"] = dict(zip(self._tape.step.fields or ["out"], values, strict=True))
        audit = _Audit(
            *(operator.file, None, {}, operator.parameters, "auto", operator.exact),
            *(operator.relaxed, operator.engine, operator, self._source, settings, self._renamed),
            nulls=operator.nulls,
        )
        verdicts = array_of(Call(audit, data, False, own).run(), "the audit")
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

    def columns(self, parameters: Mapping[str, Any]) -> Sequence[str]:
        return self.audited.columns(parameters)

    def fit(self, columns: dict[str, str], parameters: Mapping[str, Any]) -> Fitted:
        return Fitted(self._program(self.source, None), self.settings, self.renamed)


def _check_columns(
    tested: Tested, operator: Operator, data: Any, options: Mapping[str, Any]
) -> None:
    table = Table(data)
    wanted = operator.columns(operator.parameters_for(options))
    keys = () if table.names is None else key_names(options)
    for name, column in table.inputs(wanted, options.get("bind") or {}, keys).items():
        if name in tested.for_python_type and library_of(column) in _OF_PYTHON_NUMBERS:
            refuse(
                f"the operator tests the type of {name!r}. A loop over this column gets Python's "
                "numbers, but a traced value is none. Decide by the column's dtype outside the "
                "function"
            )
        if name in tested.for_null and operator.nulls == "nan" and _has_nulls(column):
            refuse(
                f"the operator asks whether {name!r} is None or NA, which a traced value never is: "
                "this column's nulls reach it as NaN. Pass nulls='skip' or nulls='hold' to leave "
                f"those rows out, or write scanjit.where(np.isnan({name}), a, b)"
            )


def _has_nulls(column: Any) -> bool:
    match library_of(column):
        case "polars":
            return bool(column.null_count())
        case "pyarrow":
            return bool(column.null_count)
        case "pandas":
            return bool(column.isna().any())
    return bool(np.ma.is_masked(column)) if isinstance(column, np.ndarray) else False
