"""Polars' expressions. All the columns of a call go to one function as one struct, so it is called
once whatever the number of groups. Polars moves no filter or slice past such a function, and cuts
its input into no batches."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from ._call import Call
from ._errors import ArgumentError, Error, listed
from ._operators import Operator
from ._segments import form_of, key_list

_OF_KEYS = ("by", "runs", "order_by")
_OF_ONE_COLUMN = ("heads", "ids", "on")
_KEYWORDS = (
    *_OF_KEYS,
    *_OF_ONE_COLUMN,
    *("count", "length", "window", "min_rows"),
    *("parameters", "bind", "exclusive", "reverse", "outputs", "initial_state"),
)


def expression_of(operator: Operator, data: Any, final: bool, options: Mapping[str, Any]) -> Any:
    given = {
        name: value for name, value in options.items() if value is not None and value is not False
    }
    if unknown := [name for name in given if name not in _KEYWORDS]:
        raise ArgumentError(
            "polars", f"a Polars expression has no {unknown[0]!r}; it takes {listed(_KEYWORDS)}"
        )
    if (form := form_of(given)) and final:
        raise ArgumentError(
            "polars",
            f"as an expression, a reduction gives one value and takes no {form!r}; put it in "
            "group_by(...).agg(...), or for many groups pass reduce the collected frame",
        )
    if isinstance(data, tuple):
        wanted = operator.columns(operator.parameters_for(given))
        free = [name for name in wanted if name not in given.get("bind", ())]
        if len(free) != len(data):
            raise ArgumentError(
                "missing-column",
                f"the tuple has {len(data)} columns, but the operator takes {listed(free)}",
            )
        data = dict(zip(free, data, strict=True))

    function = _Function(operator.snapshot(operator.parameters_for(given)), final, data, given)
    fields = pl.struct(each.alias(str(i)) for i, each in enumerate(function.columns))
    dtype = pl.dtype_of(fields.map_batches(function.sample))
    name = function.columns[0].meta.output_name(raise_if_undetermined=False)
    return fields.map_batches(function, dtype, returns_scalar=final).alias(name or "out")


def _remakeable(error: Error) -> Exception:
    """Polars adds its context to an error by calling its class with only a longer message."""

    def init(self: Error, message: str) -> None:
        Error.__init__(self, error.code, message, error.diagnostics)

    kind = type(error)
    remade: Exception = type(kind.__name__, (kind,), {"__init__": init, "__module__": "scanjit"})(
        str(error)
    )
    return remade


class _Function:
    """A call in which each column is the number of a field, until Polars supplies those."""

    def __init__(self, operator: Operator, final: bool, data: Any, options: dict[str, Any]) -> None:
        self.columns: list[Any] = []
        self._operator, self._final = operator, final
        self._names = list(data) if isinstance(data, Mapping) else None
        for each in data.values() if isinstance(data, Mapping) else [data]:
            self._add(each)
        self._options = options | {"parameters": operator.parameters_for(options)}
        self._bound = {name: self._field(each) for name, each in options.get("bind", {}).items()}
        self._keys = {
            name: [self._field(each) for each in key_list(options[name])]
            for name in (*_OF_KEYS, *_OF_ONE_COLUMN)
            if name in options
        }

    def __call__(self, struct: Any) -> Any:
        try:
            return self._run(struct)
        except Error as error:
            raise _remakeable(error) from None

    def _run(self, struct: Any) -> Any:
        fields = struct.struct.unnest().get_columns()

        def column(field: int | str) -> Any:
            return fields[field] if isinstance(field, int) else field

        options = self._options | {"bind": {name: column(i) for name, i in self._bound.items()}}
        for name, keys in self._keys.items():
            options[name] = [*map(column, keys)] if name in _OF_KEYS else column(keys[0])
        names = self._names
        data = fields[0] if names is None else pl.DataFrame(dict(zip(names, fields, strict=False)))
        call = Call(self._operator, data, self._final, options)
        if call.program.analysis.compacts or len(call.layout.rows) > 1:
            raise ArgumentError(
                "polars",
                "an expression has a value for each row, so it takes neither 'keep' nor a sweep; "
                "emit a flag and filter by that, or pass the collected frame",
            )
        outputs = call.described(call.run_unwrapped()[0])
        if not outputs:
            raise ArgumentError("missing-column", "an expression needs at least one output")
        result = call.table.wrap(outputs, True)
        return result.to_struct() if isinstance(result, pl.DataFrame) else result

    def sample(self, struct: Any) -> Any:
        """Polars finds the type by calling this on rows that it makes up, and would hide an error
        here behind one of its own. So that is left for the real call to raise."""
        try:
            return self._run(struct.clear())
        except (Error, TypeError, ValueError):
            return pl.Series(dtype=pl.Float64)

    def _field(self, given: Any) -> int | str:
        """A name in the caller's mapping stays one."""
        is_own = isinstance(given, str) and given in (self._names or ())
        return given if is_own else self._add(given)

    def _add(self, given: Any) -> int:
        if not isinstance(given, str | pl.Expr):
            raise TypeError(
                "beside a Polars expression, a column is a name or an expression, "
                f"not {type(given).__name__}"
            )
        expression = pl.col(given) if isinstance(given, str) else given
        if expression.meta.has_multiple_outputs():
            raise ArgumentError("polars", f"{expression} may stand for several columns; pass one")
        self.columns.append(expression)
        return len(self.columns) - 1
