"""Traces a function that calls JAX, whose functions take no stand-ins but JAX's own.

So JAX traces the function, and its record is translated. That needs the arguments' types, which a
tape does without.
"""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from ._elementwise import operation
from ._errors import OperatorError
from ._jaxpr import Translation
from ._lag import for_jax
from ._tape import KINDS, Node, refuse
from ._times import is_time
from ._tracer import Tracer
from ._typed import TypedTape
from ._typing import concrete, is_weak, types_of

_MOST_PASSES = 8
_ADVICE = {
    "TracerBoolConversionError": (
        "a traced value is neither true nor false until the scan runs. For `a if c else b` or an "
        "`if`, write jnp.where(c, a, b); for `and`, `or` and `not`, write &, | and ~; for max and "
        "min, write jnp.maximum and jnp.minimum"
    ),
    "TracerArrayConversionError": (
        "a function that calls JAX cannot also call NumPy on a traced value; use jax.numpy for all"
    ),
    "": "a traced value is no Python number. For math.exp(x) write jnp.exp(x), and for float(x) "
    "write x.astype(float). To index a table or bound a loop, write the operator in C++",
}


class _Argument(NamedTuple):
    type: str
    is_weak: bool  #: Whether it takes the type of what it meets.

    @classmethod
    def of(cls, type: str) -> "_Argument":
        return cls(concrete(type), is_weak(type) and type != "pybool")


def trace_with_jax(tracer: Tracer, name: str, leaves: Sequence[Node]) -> Any:
    """Records one of the tracer's functions, which reads these leaves, and returns its result."""
    tape, size = tracer.tape, len(tracer.tape.nodes)
    state = [*map(_Argument.of, _start_types(tracer) if name == "step" else _state_types(tracer))]
    # As in the loop, the state takes the types of the step's results, until they stay the same.
    for _ in range(_MOST_PASSES):
        result, weak = _trace(
            tracer, name, {leaf: _argument(tracer, leaf, state) for leaf in leaves}
        )
        if name != "step":
            return result
        before, state = (
            state,
            [
                _Argument(concrete(type), old.is_weak and new)
                for type, old, new in zip(_state_types(tracer), state, weak, strict=True)
            ],
        )
        if state == before:
            return result
        tracer.functions.pop()
        tape.rewind(size)
    refuse("the state's type changes from row to row; give start the type that it should have")


def _argument(tracer: Tracer, leaf: Node, state: Sequence[_Argument]) -> _Argument:
    kind, key = leaf
    if kind != "state":
        tracer.assumed[key] = tracer.types().get(key, "float64")
    found: _Argument = state[key] if kind == "state" else _Argument.of(tracer.assumed[key])
    if is_time(found.type):
        refuse(f"JAX has no {found.type}, so a function that calls JAX cannot take one")
    return found


def _names(tracer: Tracer) -> dict[str, str]:
    captured = tracer.tape.captured.items()
    own = {name: KINDS.get(type(value)) or value.dtype.name for name, value in captured}
    columns = (node[1] for node in tracer.tape.nodes if node[0] == "column")
    return dict.fromkeys(columns, "float64") | tracer.types() | own


def _start_types(tracer: Tracer) -> list[str]:
    names, nodes = _names(tracer), tracer.tape.nodes
    if not tracer.functions:
        return [names.get("acc", "int")]
    typed = types_of(nodes, {n: names[n[1]] for n in nodes if n[0] in ("column", "parameter")})
    return [names.get("acc", typed[place][0]) for place in tracer.functions[0][2]]


def _state_types(tracer: Tracer) -> list[str]:
    if all(each[0] != "step" for each in tracer.functions):
        return []
    names, nodes = _names(tracer), tuple(tracer.tape.nodes)
    return TypedTape(nodes, tuple(tracer.functions), names, names.get("acc"), {}).state


def _trace(
    tracer: Tracer, name: str, arguments: Mapping[Node, _Argument]
) -> tuple[Any, list[bool]]:
    """The function's result, and whether each of its numbers is weak."""
    tape = tracer.tape
    seen: list[Any] = []

    def flat(*values: Any) -> list[Any]:
        taken, result = tracer.call(name, dict(zip(arguments, values, strict=True)).__getitem__)
        named = tracer.fields_of(name, result)
        seen[:] = taken, result, named
        return [*named.values()] if named else [result]

    is_wide = any("64" in each.type and not each.is_weak for each in arguments.values())
    mode = functools.partial(jax.enable_x64, is_wide or jax.config.jax_enable_x64)
    tracer.modes[name] = mode
    with mode(), for_jax():
        types = [jax.dtypes.canonicalize_dtype(each.type) for each in arguments.values()]
        shapes = [
            jax.ShapeDtypeStruct((), type, weak_type=each.is_weak)
            for type, each in zip(types, arguments.values(), strict=True)
        ]
        try:
            closed = jax.make_jaxpr(flat)(*shapes)
        except jax.errors.JAXTypeError as error:
            raise OperatorError("trace", _ADVICE.get(type(error).__name__, _ADVICE[""])) from error
        columns, result, named = seen
        if len(closed.out_avals) != len(named or [None]):
            refuse("a state or an output is a number, or a tuple or a dict of numbers")
        leaves = [*map(tape.add, arguments)]
        inputs = [operation(type.name)(leaf) for type, leaf in zip(types, leaves, strict=True)]
        translation = Translation(tape, getattr(tracer.given[name], "__code__", None))
        # Each result gets a place of its own, so that each has one origin.
        values = [
            operation(concrete(aval.dtype.name))(translation.value_of(each))
            for each, aval in zip(
                translation.results(closed, inputs), closed.out_avals, strict=True
            )
        ]
    for index, value in enumerate(values):
        again = functools.partial(_on_numbers, closed, index, mode)
        tape.origins[value._place] = (again, *(leaf._place for leaf in leaves))
    tracer.record(
        name, None, tuple(columns), dict(zip(named, values, strict=True)) if named else values[0]
    )
    return result, [aval.weak_type for aval in closed.out_avals]


def _on_numbers(closed: Any, index: int, mode: Any, *numbers: Any) -> Any:
    with mode():
        pairs = zip(numbers, closed.in_avals, strict=True)
        operands = [np.asarray(number).astype(aval.dtype) for number, aval in pairs]
        return np.asarray(jax.core.eval_jaxpr(closed.jaxpr, closed.consts, *operands)[index])[()]
