"""Calls an operator's Python functions on stand-ins, and notes what each returns."""

import copy
import inspect
import itertools
import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from types import FunctionType
from typing import Any

import numpy as np

from ._errors import listed
from ._frameworks import needs_jax
from ._operators import start_error
from ._tape import Node, Tape, refuse
from ._typed import Traced

AnyFunction = Callable[..., Any]

_NO_TENSOR = (
    "a traced value is one number, with no length. torch.tensor and torch.as_tensor cannot be "
    "traced, and torch's other functions take the value as it is"
)
_NO_KEY = (
    "a traced value cannot be looked up in a set or a dict. For x in {3, 5} write "
    "(x == 3) | (x == 5); for a table, write the operator in C++"
)


class Tracer:
    __slots__ = (
        *("tape", "functions", "start", "given", "types", "assumed", "modes"),
        *("_parameters", "_fields", "_make_state"),
    )

    def __init__(
        self,
        start: Any,
        given: Mapping[str, AnyFunction],
        parameters: Mapping[str, Any],
        types: Callable[[], dict[str, str]],
    ) -> None:
        """`given` has the step, and any of `first`, `emit` and `keep`, in the order of a row.

        `types` gives those of the columns and parameters, which only JAX asks for.
        """
        self.start, self.given, self.types = start, given, types
        self.assumed: dict[str, str] = {}  #: The types that the tape depends on.
        #: For each function that JAX traced, what puts JAX in the mode that it did so in.
        self.modes: dict[str, Callable[[], AbstractContextManager[Any]]] = {}
        self.tape = Tape()
        self.functions: list[Traced] = []
        self._parameters = parameters
        self._fields: tuple[str, ...] | None = None
        self._make_state: Callable[[Any], Any] = tuple
        if start is not None:
            self._begin(start, given["step"])
        for name, function in given.items():
            if name != "first":
                self._trace(name, function)

    def again(self) -> "Tracer":
        return Tracer(self.start, self.given, self._parameters, self.types)

    def copy(self) -> "Tracer":
        """With a tape of its own to change."""
        other = copy.copy(self)
        other.tape = Tape()
        other.tape.nodes, other.tape.captured = list(self.tape.nodes), dict(self.tape.captured)
        other.tape.dates, other.tape.origins = self.tape.dates, self.tape.origins
        return other

    def _begin(self, start: Any, step: AnyFunction) -> None:
        """The start also says what the state looks like."""
        if callable(start):
            start = self._trace("first", start)
        elif isinstance(start, str):
            columns = tuple([n for n in arguments_of(step)[0][1:] if n not in self._parameters])
            if start != "first":
                if start not in columns:
                    raise start_error(f"{start!r} is not among the step's, {listed(columns)}")
                columns = (start,)
            if not columns:
                refuse("start='first' needs a step that takes a column")
            values = tuple([self.tape.add(("column", name)) for name in columns])
            start = self.record("first", None, columns, values if values[1:] else values[0])
        else:
            self.record("init", None, (), start)
        self._fields = self.functions[0][3]
        if isinstance(start, dict):
            self._make_state = lambda values: dict(zip(start, values, strict=True))
        elif self._fields:
            self._make_state = getattr(start, "_make", tuple)

    def call(self, name: str, value_of: Callable[[Node], Any]) -> tuple[list[str], Any]:
        """The columns that one function takes, and its result, given a value for each leaf."""
        function, parameters = self.given[name], self._parameters
        required, optional = arguments_of(function)
        arguments = []
        if name != "first":
            if not required:
                refuse(f"{name} must take the state as its first argument")
            required = required[1:]
            if self._fields:
                state = [value_of(("state", index)) for index in range(len(self._fields))]
                arguments.append(self._make_state(state))
            else:
                arguments.append(value_of(("state", 0)))
        columns = []
        for each in required:
            if each not in parameters:
                columns.append(each)
            arguments.append(value_of(("parameter" if each in parameters else "column", each)))
        keywords = {}
        for each in optional:
            if each in parameters:
                keywords[each] = value_of(("parameter", each))
        return columns, function(*arguments, **keywords)

    def _trace(self, name: str, function: AnyFunction) -> Any:
        size = len(self.tape.nodes)
        try:
            columns, result = self.call(name, self.tape.add)
        except Exception as error:
            if "torch" in sys.modules and str(error) == "object of type 'Value' has no len()":
                refuse(_NO_TENSOR)
            if "unhashable type: 'Value'" in str(error):
                refuse(_NO_KEY)
            if not needs_jax(error):
                raise
        else:
            if self.tape.refusal:
                refuse(
                    f"{name} caught this refusal and went on, as it would not for a number: "
                    + self.tape.refusal
                )
            return self.record(name, function, tuple(columns), result)

        from ._trace_jax import trace_with_jax  # Which imports JAX.

        # A call begins by adding its arguments.
        leaves = [*itertools.takewhile(self._is_argument, self.tape.nodes[size:])]
        self.tape.rewind(size)
        return trace_with_jax(self, name, leaves)

    def _is_argument(self, node: Node) -> bool:
        return node[0] in ("state", "column", "parameter") and node[1] not in self.tape.captured

    def fields_of(self, name: str, result: Any) -> dict[str, Any] | None:
        """Unless the result of this function is one number."""
        if not isinstance(result, (tuple, list, dict)):
            return None
        return by_field(result, self._fields if name == "step" else None)

    def record(
        self, name: str, function: AnyFunction | None, columns: tuple[str, ...], result: Any
    ) -> Any:
        code = getattr(function, "__code__", None)
        if (named := self.fields_of(name, result)) is None:
            fields, places = None, [self.tape.place_of(result, code)]
        else:
            fields, places = tuple(named), [self.tape.place_of(v, code) for v in named.values()]
        if name == "step" and fields != self._fields:
            refuse("the step must return what start is; for a state of two, pass start=(a, b)")
        if name == "keep" and fields:
            refuse("keep must return one truth value")
        self.functions.append((name, columns, tuple(places), fields))
        return result


def by_field(result: Any, expected: tuple[str, ...] | None) -> dict[str, Any]:
    """Several numbers, under the names of the state if they fit it, and otherwise their own."""
    if not result:
        refuse("a state or an output needs at least one number")
    if isinstance(result, dict):
        if not all(isinstance(name, str) and name.isidentifier() for name in result):
            refuse("the keys of a state or an output must be identifiers")
        return (
            {name: result[name] for name in expected}
            if expected and set(expected) == set(result)
            else result
        )
    if not expected or len(expected) != len(result):
        expected = getattr(result, "_fields", None) or tuple(f"out_{i}" for i in range(len(result)))
    return dict(zip(expected, result, strict=True))


def arguments_of(function: AnyFunction) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names of those that it needs, and of those that it can do without."""
    if type(function) is FunctionType and not function.__dict__:  # Which is far quicker.
        code = function.__code__
        needed = code.co_argcount - len(function.__defaults__ or ())
        names = code.co_varnames
        return names[:needed], names[needed : code.co_argcount + code.co_kwonlyargcount]
    if isinstance(function, np.ufunc) or function in (max, min):
        return ("acc", "x"), ()
    listed = inspect.signature(function).parameters.values()
    positional = [p for p in listed if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    required = tuple(p.name for p in positional if p.default is p.empty)
    return required, tuple(p.name for p in listed if p.name not in required)
