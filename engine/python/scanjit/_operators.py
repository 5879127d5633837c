"""Operators as the caller gave them, and how each becomes a program once it meets its data."""

import functools
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._analysis import ArrayNames
from ._arrays import type_name
from ._engine import CompileArguments, Engine, Program, shared_engine
from ._errors import ArgumentError, OperatorError
from ._tape import WEAK
from ._times import as_ticks, time_of

#: Each call asks, and reading the tokens would take longer than a small scan does.
expression_names = functools.lru_cache(256)(_core.expression_names)
_LAG = re.compile(r"\blag\s*\(")


class Fitted(NamedTuple):
    program: Program
    parameters: Mapping[str, Any]  #: By the program's names.
    renamed: Mapping[str, str]  #: The caller's name for each of the program's that differs.

    @property
    def times(self) -> Mapping[str, str]:
        return self.program.times

    @property
    def state_times(self) -> Mapping[str, str]:
        return self.program.state_times

    def by_callers_names(self, types: Mapping[str, str]) -> dict[str, tuple[str, str]]:
        """The program's own name, and the type, for each of its inputs, outputs or variables."""
        return {self.renamed.get(own, own): (own, type) for own, type in types.items()}


@dataclass(slots=True)
class Operator:
    """What all operators have. A subclass has `columns` and `fit`."""

    file: str
    start: Any
    types: dict[str, str]
    parameters: Mapping[str, Any]
    strategy: str
    exact: bool
    relaxed: bool
    engine: Engine | None
    nulls: str = field(default="nan", kw_only=True)

    def columns(self, parameters: Mapping[str, Any]) -> Sequence[str]:
        """The names that may be input columns, in order."""
        raise NotImplementedError

    def parameters_for(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """A call's, over those that were given to `compile`."""
        return {**self.parameters, **(options.get("parameters") or {})}

    def arrays(self) -> ArrayNames:
        """The names that stand for several scalars."""
        return ArrayNames({}, {}, {}, {})

    def fit(self, columns: dict[str, str], parameters: Mapping[str, Any]) -> Fitted:
        """The program for columns of these types."""
        raise NotImplementedError

    def identity(self) -> Hashable | None:
        """All but the parameters that decides what it does now; none if only tracing can tell."""
        raise NotImplementedError

    def _settings(self) -> tuple[Any, ...]:
        plans = (self.strategy, self.exact, self.relaxed, self.nulls)
        engine = self.engine and self.engine._settings
        return type(self), self.file, repr(self.start), *plans, engine, *self.types.items()

    def snapshot(self, parameters: Mapping[str, Any]) -> "Operator":
        """For a later `fit` with parameters of these names, whatever is captured by then."""
        return self

    def for_gradients(self, program: Program) -> Program:
        """The one to differentiate, in place of a program from `fit`."""
        return (self.engine or shared_engine())._for_gradients(program)

    def untyped(self) -> Program:
        columns = dict.fromkeys(self.columns(self.parameters), "float64")
        try:
            return self.fit(columns, self.parameters).program
        except OperatorError as error:
            error.add_note("With no data, columns are float64 unless compile is given their types.")
            raise

    def _program(
        self,
        source: str,
        start: str | float | None,
        types: tuple[tuple[str, str], ...] = (),
        parameters: tuple[str, ...] = (),
    ) -> Program:
        plans = (self.strategy, self.exact, self.relaxed)
        arguments = CompileArguments(
            source, self.file, start, repr(start), *plans, types, parameters, self.nulls
        )
        try:
            return (self.engine or shared_engine())._program(arguments)
        except OperatorError as error:
            if error.code == "start" and isinstance(start, str) and start != "first":
                raise start_error(str(error)) from None
            raise


@dataclass(slots=True)
class Source(Operator):
    """C++ that declares its own types."""

    text: str
    _compiled: Program | None = field(default=None, repr=False, compare=False)

    def __reduce__(self) -> tuple[Any, ...]:
        given = {each.name: getattr(self, each.name) for each in fields(self) if each.compare}
        return functools.partial(Source, **given), ()

    def identity(self) -> Hashable:
        return self.text, self._settings()

    def columns(self, parameters: Mapping[str, Any]) -> Sequence[str]:
        return tuple(self.untyped().analysis.inputs)

    def arrays(self) -> ArrayNames:
        return self.untyped().arrays

    def fit(self, columns: dict[str, str], parameters: Mapping[str, Any]) -> Fitted:
        _refuse_times(parameters)
        return Fitted(self.untyped(), parameters, {})

    def untyped(self) -> Program:
        if self._compiled is None:
            self._compiled = self._program(self.text, self.start)
        return self._compiled


@dataclass(slots=True)
class Expression(Operator):
    """A bare C++ expression, whose names take the types of their data."""

    text: str

    def identity(self) -> Hashable:
        return self.text, self._settings()

    def columns(self, parameters: Mapping[str, Any]) -> Sequence[str]:
        return [name for name in expression_names(self.text) or () if name not in parameters]

    def fit(self, columns: dict[str, str], parameters: Mapping[str, Any]) -> Fitted:
        _refuse_times(parameters)
        types = {name: as_ticks(type) for name, type in (columns | self.types).items()}
        # The library would make an untyped parameter among integers a double.
        whole = "acc" not in types and "float" not in "".join(types.values())
        for name, value in parameters.items():
            type = type_of(value)
            if type == "int" and whole:
                types.setdefault(name, "uint64" if np.asarray(value).dtype.kind == "u" else "int64")
            elif type == "int" and _LAG.search(self.text) and np.any(np.abs(value) > 2**24):
                types.setdefault(name, "float64")  # A `float` would round a number of rows.
            elif type not in ("int", "float"):
                types.setdefault(name, type)
        program = self._program(self.text, self.start, tuple(types.items()), tuple(parameters))
        return Fitted(program, parameters, {})


def _refuse_times(parameters: Mapping[str, Any]) -> None:
    for name, value in parameters.items():
        if type(value) not in WEAK and time_of(value) is not None:
            raise ArgumentError(
                "parameter-value",
                f"the parameter {name!r} is a time, but C++ sees times as ticks of their column's "
                "own unit; pass a number of those, or write the step as a Python function",
            )


def start_error(reason: str) -> ArgumentError:
    return ArgumentError("start", f"start is a value, 'first' or the name of an input: {reason}")


def type_of(value: Any) -> str:
    """Of a parameter's value, or of its values for each segment."""
    if weak := WEAK.get(type(value)):
        return weak
    if (times := time_of(value)) is not None:
        return str(times.dtype.name)
    if isinstance(value, list | tuple):
        return {"b": "bool", "f": "float"}.get(np.asarray(value).dtype.kind, "int")
    if not hasattr(value, "dtype"):
        raise ArgumentError("parameter-value", f"{value!r} is not a number or an array of numbers")
    return type_name(value.dtype)
