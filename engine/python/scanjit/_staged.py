"""Calls that a framework differentiates or compiles. PyTorch and JAX share all of this.

Such a call is a description and some operands. For the operands' types it is staged, once: an
ordinary `Call` on placeholders gives a request, the results' types, and how to wrap those.
"""

import functools
import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from . import _core
from ._analysis import ArrayName
from ._call import Call
from ._description import Description, Operand, Traced, mapped, with_operands
from ._errors import ArgumentError
from ._functions import Function
from ._keyed import KeyedState
from ._operators import Operator, Source
from ._placeholders import ArrayType, Placeholder, Staging
from ._segments import form_of, key_list

_UNSTAGED = ("out", "final_state", "scratch", "stream", "return_stats", "return_offsets")
_ALWAYS_STAGED = frozenset(["axis", "offsets", "parameters", "initial_state", "reverse"])
#: Snapshots save a pass over the inputs, and are kept if they take no more than this share of them.
_MOST_SAVED = 0.05
_MOST_STAGED = 512
_COUNTING = "bool step(bool any) { return true; }"

Types = tuple[ArrayType, ...]


def _refuse(what: str, advice: str = "") -> ArgumentError:
    return ArgumentError(
        "combination", f"a call that is differentiated or compiled cannot have {what}{advice}"
    )


class Value(NamedTuple):
    """What an operand that can have a gradient is to the operator."""

    is_input: bool
    elements: int  #: The last dimensions, which are those of an array-valued name.


class Staged:
    """The forward run's buffers are the operands, the results, and any snapshots that it saves."""

    def __init__(self, text: str, operands: Types) -> None:
        self.space = Staging(operands, None)
        self.description = operator, data, final, options = Description.read(
            text, self.space.operands
        )
        self.space.segments = options.get("segments")
        self.call = call = Call(operator, data, final, {**options, "wait": False})
        _check_call(call)
        self._tree = call.run(lambda request: None)  # type: ignore[arg-type,return-value]
        self.operands, self.results = operands, tuple(self.space.types[len(operands) :])
        self._run = _core.StagedRun(call.program.scan, call.request)
        self.values: dict[int, Value] = {}
        for buffer, (kind, name) in self._run.values().items():
            array: ArrayName | None = getattr(call.program.arrays, kind).get(name)
            self.values[buffer] = Value(kind == "inputs", len(array.shape) if array else 0)
        self.forward = functools.cache(self._forward)
        self.backward = functools.lru_cache(16)(self._backward)

    def wrap(self, results: Sequence[Any]) -> Any:
        """As the call returns them."""
        return self._real(self._tree, results)

    def _real(self, value: Any, results: Sequence[Any]) -> Any:
        if not isinstance(value, Placeholder):
            return mapped(value, lambda each: self._real(each, results))
        result = results[value.buffer - len(self.operands)]
        return result[0] if value.is_element else result

    @property
    def has_listed_settings(self) -> bool:
        return any(isinstance(each, list) for each in _settings_in(self.description.options))

    @functools.cached_property
    def _snapshot_size(self) -> tuple[int, int]:
        """Of one snapshot, in bytes, and how far apart they are."""
        total, rows = self._run.snapshot_size()
        layout = self.call.layout
        return total // max(layout.lines() * -(-layout.rows[layout.axis] // rows), 1), rows

    def snapshots(self, rows: Sequence[Any] | None = None) -> tuple[Any, ...]:
        """Their shape, in bytes. `rows` may give the data's with symbolic sizes."""
        size, every = self._snapshot_size
        shape, axis = list(rows or self.call.layout.rows), self.call.layout.axis
        shape[axis] = (shape[axis] + every - 1) // every
        return (*shape, size)

    @functools.cached_property
    def should_save(self) -> bool:
        """Raises if the call has no gradient."""
        inputs = (self.operands[buffer] for buffer, each in self.values.items() if each.is_input)
        size = sum(math.prod(each.shape) * _bytes_of(each.dtype) for each in inputs)
        return 0 < math.prod(self.snapshots()) <= _MOST_SAVED * size

    def _with_snapshots(self, buffer: int) -> _core.StagedRun:
        return self._run.with_snapshots(
            ArrayType.dense(self.snapshots(), "uint8").in_buffer(buffer)
        )

    def _forward(self, saves: bool) -> _core.StagedRun:
        return self._with_snapshots(len(self.space.types)) if saves else self._run

    def _backward(
        self, saved: bool, gradients: tuple[ArrayType | None, ...]
    ) -> _core.StagedRun | None:
        """`gradients` are those that the results have, and then those that the operands get. Its
        buffers are the operands, the snapshots, and those. None if they are all zero."""
        count = len(self.operands)
        subjects = (*range(count, len(self.space.types)), *range(count))
        present = [(at, each) for at, each in zip(subjects, gradients, strict=True) if each]
        run = self._with_snapshots(count) if saved else self._run
        return run.backward(
            {at: each.in_buffer(buffer) for buffer, (at, each) in enumerate(present, count + 1)}
        )


stage = functools.lru_cache(_MOST_STAGED)(Staged)
# A model makes the same few calls again and again, and a GPU may take less time over each.
_DESCRIBED: dict[Hashable, str] = {}


def _bytes_of(dtype: str) -> int:
    return 2 if dtype == "bfloat16" else np.dtype(dtype).itemsize


def _settings_in(options: Mapping[str, Any]) -> list[Any]:
    if (state := options.get("initial_state")) is None:
        return [*options["parameters"].values()]
    states = (
        state.values() if isinstance(state, Mapping) else state if type(state) is tuple else [state]
    )
    return [*options["parameters"].values(), *states]


def _with_own_columns(data: Any, options: dict[str, Any]) -> Any:
    """Each input becomes an array, and an operand that no other input shares."""

    def array(column: Any) -> Any:
        return np.asarray(column) if isinstance(column, list) else column

    if type(data) is tuple:
        return tuple(map(array, data))
    if isinstance(data, Mapping) and (bind := options.get("bind")):
        options["bind"] = mapped(bind, lambda c: array(data.get(c, c) if isinstance(c, str) else c))
    return mapped(data, array) if isinstance(data, Mapping | tuple) else array(data)


def _check_call(call: Call) -> None:
    if call.program.analysis.compacts:
        raise _refuse("an operator with 'keep'")
    if call._outputs._nulls is not None:
        raise _refuse("an integer output that can be null")
    if call._memory.doubts:
        raise _refuse("a value for each of an unknown number of segments", "; use ids or offsets")


def _check_options(options: Mapping[str, Any]) -> None:
    if _ALWAYS_STAGED.issuperset(options):
        return
    for name in _UNSTAGED:
        if options.get(name) is not None and options[name] is not False:
            raise _refuse(repr(name))
    for name in ("by", "runs", "order_by"):
        if options.get(name) is not None and len(key_list(options[name])) > 1:
            raise _refuse(f"several keys in {name!r}", "; combine them into one array")
    if options.get("order_by") is not None and form_of(options) is None:
        raise _refuse("'order_by' alone", "; give it 'by' or 'ids' too")
    if options.get("by") is not None and options.get("return_state"):
        raise _refuse("a state for each key of 'by'", "; number the groups, and pass 'ids'")
    refuse_keyed_state(options)


def refuse_keyed_state(options: Mapping[str, Any]) -> None:
    has_keys = options.get("by") is not None or options.get("runs") is not None
    if has_keys and isinstance(options.get("initial_state"), KeyedState):
        raise _refuse("a state that is matched by its keys", "; number the groups, and pass 'ids'")


class Framework(Protocol):
    def is_array(self, value: Any) -> bool: ...
    def adopted(self, arrays: list[Any]) -> list[Any]:
        """As its own operands, where some are NumPy's."""

    def type_of(self, array: Any) -> ArrayType: ...
    def values_of(self, array: Any) -> Any:
        """Something that an ordinary call takes. None if they are not known yet."""

    def apply(self, describe: Callable[[bool], str], operands: list[Any]) -> Any:
        """`describe` takes whether the call is to be differentiated."""


def _count_segments(framework: Framework, data: Any, options: Mapping[str, Any]) -> int | None:
    """Where the keys decide that. It has to wait for them."""
    form = form_of(options)
    if form not in ("by", "runs", "heads"):
        return None
    (key,) = key_list(options[form], list(data) if isinstance(data, Mapping) else None)
    key = data[key] if isinstance(key, str) else key
    values = framework.values_of(key) if framework.is_array(key) else np.asarray(key)
    if values is None:
        raise _refuse(
            f"a result for each segment of {form!r}, whose number is not known yet",
            "; use offsets, or ids with their count",
        )
    counter = Source("<operator>", None, {}, {}, "auto", False, False, None, _COUNTING)
    return len(Call(counter, values, True, {form: values}).run_unwrapped()[0]["out"])


def _check_keys_survive(framework: Framework, data: Any, options: Mapping[str, Any]) -> None:
    """JAX makes `float32` of NumPy's `float64`, which can merge keys."""
    for name in ("by", "runs", "order_by"):
        for key in () if options.get(name) is None else key_list(options[name]):
            key = data.get(key) if isinstance(key, str) and isinstance(data, Mapping) else key
            if type(key) is not np.ndarray or key.dtype != np.float64:
                continue
            taken = framework.type_of(framework.adopted([key[:0]])[0]).dtype
            if not np.array_equal(key, key.astype(taken), equal_nan=True):
                raise ArgumentError("column-type", f"the keys of {name!r} would be cut to {taken}")


def _traced(call: Description, types: Types, for_gradients: bool) -> Traced:
    space = Staging(types, call.options.get("segments"))

    def staged(value: Any) -> Any:
        return space.operands[value.number] if isinstance(value, Operand) else mapped(value, staged)

    function, options = call.operator, staged(call.options) | {"wait": False}
    program, given, renamed = Call(function, staged(call.data), call.final, options).fitted
    program = function.for_gradients(program) if for_gradients else program
    parameters = options["parameters"]
    return Traced(
        *(function.file, None, {}, {}, function.strategy, function.exact, function.relaxed),
        *(function.engine, program.arguments.source),
        nulls=function.nulls,
        names=tuple(function.columns(parameters)),
        renamed=renamed,
        captured={
            own: each for own, each in given.items() if renamed.get(own, own) not in parameters
        },
    )


def run_staged(
    framework: Framework, operator: Operator, data: Any, final: bool, options: Mapping[str, Any]
) -> Any:
    _check_options(options)
    options = {**options, "parameters": operator.parameters_for(options)}
    for setting in _settings_in(options):
        if isinstance(setting, list | tuple) and any(map(framework.is_array, setting)):
            raise _refuse("a list of arrays for a setting", "; stack them into one")
    data = _with_own_columns(data, options)
    _check_keys_survive(framework, data, options)
    if final or options.get("return_state"):
        options["segments"] = _count_segments(framework, data, options)
    arrays: list[Any] = []
    data, options = with_operands((data, options), framework.is_array, arrays)
    operands, call = framework.adopted(arrays), Description(operator, data, final, options)

    key = call.key()

    def describe(for_gradients: bool) -> str:
        is_traced = isinstance(operator, Function)
        types = tuple(map(framework.type_of, operands)) if is_traced else ()
        if not (text := _DESCRIBED.get((key, types, for_gradients))):
            fixed = _traced(call, types, for_gradients) if is_traced else operator
            text = call._replace(operator=fixed).text()
            if len(_DESCRIBED) >= _MOST_STAGED:
                _DESCRIBED.clear()
            if key:
                _DESCRIBED[key, types, for_gradients] = text
        return text

    return framework.apply(describe, operands)
