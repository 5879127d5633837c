"""A call on Dask's collections: finds its columns, and refuses what cannot cross partitions."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import dask
import numpy as np

from ._analysis import ArrayName
from ._call import Call
from ._columns import check_numbers, values_of
from ._errors import ArgumentError, listed
from ._operators import Operator
from ._partitions import Frozen, Job, summariser_of
from ._segments import axis_of, form_of, key_list, key_names
from ._table import Table
from ._times import own_ticks

_KEYWORDS = (
    *("axis", "by", "runs"),
    *("parameters", "bind", "exclusive", "reverse", "outputs", "initial_state"),
)
_ADVICE = {
    **dict.fromkeys(
        ("window", "on", "min_rows"),
        "a window needs rows of the partitions before its own, and only states pass between "
        "them. Call scanjit inside map_overlap, or inside map_partitions if no segment crosses one",
    ),
    "order_by": "sort the rows first",
    "ids": "use 'by'",
    "heads": "give their cumulative sum as 'runs'",
}


def run(operator: Operator, data: Any, final: bool, options: Mapping[str, Any]) -> Any:
    for name, value in options.items():
        if name not in _KEYWORDS and value is not None and value is not False:
            advice = _ADVICE.get(name, f"it takes {listed(_KEYWORDS)}")
            raise ArgumentError("dask", f"a call on Dask's data has no {name!r}; {advice}")
    form = form_of(options) or "axis"
    if form != "axis" and options.get("axis") is not None:
        raise ArgumentError("dask", f"a call on Dask's data takes 'axis' or {form!r}, but not both")
    table = Table(_by_name(data))
    parameters = operator.parameters_for(options)
    parameters = _as_scalars(parameters, operator.arrays().parameters)
    if isinstance(state := options.get("initial_state"), Mapping):
        options = {**options, "initial_state": _as_scalars(state, operator.arrays().state)}
    _check_single(parameters, "a parameter")
    _check_single(options.get("initial_state"), "the initial state")

    found = table.inputs(
        operator.columns(parameters), options.get("bind") or {}, key_names(options)
    )
    frozen = _freeze(operator, table, found, parameters, options.get("initial_state"))
    inputs = [found[name] for name in frozen.inputs] or [table.any_column()]
    given_keys = key_list(options[form]) if form != "axis" else []
    keys = [table.column(key, "the key") for key in given_keys]

    shape = (0,) * getattr(inputs[0], "ndim", 1)
    if options.get("axis") is None and len(shape) != 1:
        raise ArgumentError(
            "segments", f"the data has {len(shape)} dimensions, so it needs an axis to run along"
        )
    job = _job(frozen, inputs, final, form, axis_of(options.get("axis") or 0, shape), options)
    if frozen.untyped().analysis.compacts and (form == "by" or len(shape) > 1):
        raise ArgumentError(
            "dask", "'keep' writes rows segment by segment, so on Dask's data it takes only 'runs'"
        )

    if any(hasattr(column, "divisions") for column in inputs):
        from ._dask_frames import run_frames

        return run_frames(job, data, inputs + keys)
    if dask.config.get("array.query-planning", None):
        raise ArgumentError(
            "dask", "scanjit cannot take Dask's arrays while 'array.query-planning' is on"
        )
    from ._dask_arrays import run_arrays

    names = [key if isinstance(key, str) else f"key_{i}" for i, key in enumerate(given_keys)]
    return run_arrays(job, inputs + keys, names if table.names is not None else [])


def _by_name(data: Any) -> Any:
    """A frame or a record array as a mapping, and anything else as it is."""
    if not dask.is_dask_collection(data):
        return data
    if not hasattr(data, "_meta"):
        raise TypeError(f"scanjit takes Dask's arrays and frames, not {type(data).__name__}")
    names = data.columns if hasattr(data._meta, "columns") else getattr(data.dtype, "names", None)
    return data if names is None else {name: data[name] for name in names}


def _as_scalars(values: Mapping[str, Any], arrays: Mapping[str, ArrayName]) -> dict[str, Any]:
    """With the elements of each array in place of its name."""
    scalars: dict[str, Any] = {}
    for name, value in values.items():
        array = None if dask.is_dask_collection(value) else arrays.get(name)
        if array and not array.is_complex and np.shape(value) == array.shape:
            scalars |= zip(array.scalars, np.array(value, object).flat, strict=True)
        else:
            scalars[name] = value
    return scalars


def _check_single(values: Any, label: str) -> None:
    if isinstance(values, Mapping):
        values = tuple(values.values())
    for value in values if isinstance(values, tuple) else [values]:
        if dask.is_dask_collection(value):
            raise ArgumentError("dask", f"{label} cannot be lazy; compute it first")
        if np.ndim(value) > 0:
            raise ArgumentError("dask", f"on Dask's data {label} is the same for every segment")


def _sample(column: Any, label: str) -> Any:
    """No rows, of the type that the column has in each partition."""
    meta = column._meta if dask.is_dask_collection(column) else np.asarray(column)[:0]
    if type(meta).__module__.partition(".")[0] not in ("numpy", "pandas"):
        raise ArgumentError("dask", f"the partitions of {label} must be NumPy's or pandas's")
    if hasattr(meta, "columns"):
        raise ArgumentError("duplicate-name", f"the frame has several columns for {label}")
    array, _, time, _ = values_of(meta, label)
    check_numbers(meta, array, label)
    return np.empty(0, time.type if time else array.dtype)


def _freeze(
    operator: Operator,
    table: Table,
    found: dict[str, Any],
    parameters: Mapping[str, Any],
    state: Any,
) -> Frozen:
    samples = {name: _sample(column, f"input {name!r}") for name, column in found.items()}
    types = {name: sample.dtype.name for name, sample in samples.items()}
    program, settings, renamed = operator.fit(types, parameters)
    if program.analysis.lags:
        raise ArgumentError(
            "dask",
            "a lag needs rows of the partitions before its own, and only states pass between "
            "them. Pass a column that Dask has shifted, or keep the earlier value in the state",
        )
    inputs = [renamed.get(own, own) for own in program.analysis.inputs]
    unnamed = [name for name in inputs if found.get(name) is table.data]
    if missing := [name for name in inputs if name not in found] + unnamed[1:]:
        raise table.missing(missing[:1])
    if program.guard:
        given = {"wait": False, "parameters": parameters, "initial_state": state}
        program.guard(operator, settings, samples, given, (0,))
    shared = {field.name: getattr(operator, field.name) for field in dataclasses.fields(Operator)}
    numbers = {name: v.item() if hasattr(v, "item") else v for name, v in settings.items()}
    shared |= {"start": None, "parameters": numbers}
    return Frozen(
        **shared,
        arguments=program.arguments,
        inputs=inputs,
        renamed=renamed,
        times=dict(program.times),
        state_times=dict(program.state_times),
        timing=program.timing,
    )


def _job(
    operator: Frozen,
    inputs: list[Any],
    final: bool,
    form: str,
    axis: int,
    options: Mapping[str, Any],
) -> Job:
    """A run over no rows finds what is wrong with the call, and passes its initial state on."""
    names = operator.inputs
    sample = {name: _sample(column, name) for name, column in zip(names, inputs, strict=False)}
    passed = {name: options.get(name) for name in ("exclusive", "reverse", "initial_state")}
    program = operator.untyped()
    outputs = options.get("outputs")
    if outputs is None:
        outputs = [operator.renamed.get(own, own) for own in program.analysis.outputs]
    outputs = (outputs,) if isinstance(outputs, str) else tuple(outputs)
    if not outputs:
        raise ArgumentError("missing-column", "a run needs at least one output")
    passed |= {"outputs": outputs, "return_state": True}
    _, (state,) = Call(operator, sample or np.empty(0), final, passed).run_unwrapped()
    blank = {name: own_ticks(value) for name, value in state.items()}
    exclusive, reverse = bool(passed["exclusive"]), bool(passed["reverse"])
    rounds = summariser_of(program.scan).rounds
    return Job(operator, final, form, axis, outputs, exclusive, reverse, blank, rounds)
