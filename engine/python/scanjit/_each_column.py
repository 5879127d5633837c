"""A frame with `axis=0`, scanned column by column. Each keeps its own type, and is not copied."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._analysis import ArrayName
from ._arrays import library_of
from ._call import Call
from ._errors import ArgumentError
from ._inputs import by_array_names
from ._keyed import keyed_like
from ._operators import Operator
from ._segments import key_names
from ._table import Table

_REFUSED = ("out", "final_state", "return_offsets")


def _inputs(operator: Operator, table: Table, options: Mapping[str, Any]) -> Sequence[str]:
    wanted = operator.columns(operator.parameters_for(options))
    return by_array_names(wanted, operator.arrays().inputs, table, {})


def columns_to_scan(operator: Operator, data: Any, options: Mapping[str, Any]) -> Sequence[Any]:
    """Empty unless the operator has one input, which the frame has several columns for."""
    table = Table(data)
    if table.frames is None or table.names is None or options.get("bind"):
        return ()
    wanted = _inputs(operator, table, options)
    keys = key_names(options)
    spare = [name for name in table.names if name not in keys]
    return spare if len(wanted) == 1 and wanted[0] not in table.names and len(spare) > 1 else ()


def run_each_column(
    operator: Operator, data: Any, final: bool, options: Mapping[str, Any], names: Sequence[Any]
) -> Any:
    for keyword in _REFUSED:
        if options.get(keyword) is not None and options[keyword] is not False:
            raise ArgumentError(
                "combination", f"a frame that is scanned column by column takes no {keyword!r}"
            )
    table = Table(data)
    assert table.frames is not None
    parameters = operator.parameters_for(options)
    (input,), arrays = _inputs(operator, table, options), operator.arrays()
    state = options.get("initial_state")
    if arrays.state and not isinstance(state, Mapping | None):
        raise ArgumentError("state", "for a frame, a state that has arrays is given by name")
    columns: dict[Any, Any] = {}
    extras = []
    for number, name in enumerate(names):
        own = {
            **options,
            "bind": {input: table.frames.column(data, name)},
            "parameters": _of_column(parameters, arrays.parameters, names, number),
            "initial_state": keyed_like(state, _of_column(state, arrays.state, names, number)),
        }
        try:
            call = Call(operator, data, final, own)
        except ArgumentError as error:
            raise ArgumentError(error.code, f"in column {name!r}, {error}") from None
        if call.program.analysis.compacts or len(call.layout.rows) > 1:
            raise ArgumentError(
                "combination",
                "a frame that is scanned column by column takes neither 'keep' nor a sweep; an "
                f"array that goes with it has a dimension for its {len(names)} columns",
            )
        outputs, extra = call.run_unwrapped()
        extras.append(extra)
        for output, values in call.described(outputs).items():
            columns[name if len(outputs) == 1 else f"{name}_{output}"] = values

    returned = [_wrap(call, table, columns, final)]
    if options.get("return_state"):
        states = {name: extra[0] for name, extra in zip(names, extras, strict=True)}
        by_column = {key: {name: states[name][key] for name in names} for key in extras[0][0]}
        returned.append(keyed_like(extras[0][0], by_column))
    if options.get("return_stats"):
        returned.append(extras[0][-1])
    return tuple(returned) if len(returned) > 1 else returned[0]


def _of_column(
    values: Any, arrays: Mapping[str, ArrayName], names: Sequence[Any], number: int
) -> Any:
    """One column's share of each setting."""
    if isinstance(values, Mapping):
        return {
            key: _share(value, len(arrays[key].shape) if key in arrays else 0, names, number)
            for key, value in values.items()
        }
    if isinstance(values, tuple):
        return tuple(_share(value, 0, names, number) for value in values)
    return _share(values, 0, names, number)


def _share(value: Any, own_dimensions: int, names: Sequence[Any], number: int) -> Any:
    """The columns go by name, or are an array's last dimension before those of its elements."""
    axis = np.ndim(value) - own_dimensions - 1
    is_series = library_of(value) == "pandas" and value.ndim == 1 and not own_dimensions
    if isinstance(value, Mapping) or (is_series and len(value) == len(names)):
        if names[number] not in value:
            raise ArgumentError("index", f"the values by column have none for {names[number]!r}")
        return value[names[number]]
    if axis < 0 or np.shape(value)[axis] != len(names):
        return value
    if isinstance(value, list):
        return np.array(value, object).take([number], axis).squeeze(axis).tolist()
    return np.take(np.asarray(value), number, axis)


def _wrap(call: Call, table: Table, columns: dict[Any, Any], final: bool) -> Any:
    if not final or call.layout.divided:
        return call.wrap(columns, None)
    frame = table.wrap(columns, False)
    if library_of(frame) != "pandas":
        return frame
    # A series has one type, which may not hold a large integer.
    series, exact = (each.iloc[0].rename(None) for each in (frame, frame.astype(object)))
    return series if series.astype(object).equals(exact) else exact
