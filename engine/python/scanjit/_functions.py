"""Python functions as operators. Each call sees the numbers that they capture at that time."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import NoneType
from typing import Any

from ._engine import Program
from ._errors import ArgumentError, Error, listed
from ._guard import Guard
from ._integers import Integers
from ._lowering import Misfit, Writer, spelled
from ._operators import Fitted, Operator, type_of
from ._purity import fingerprint
from ._ranges import range_of_size, size_of
from ._reach import name_of
from ._tape import KINDS, WEAK, Node
from ._tracer import AnyFunction, Tracer, arguments_of
from ._typed import Traced, TypedTape
from ._vetting import Vetting

#: A parameter's name, its type, and its size if it is one of Python's numbers.
Described = tuple[str, str, tuple[int, ...]]

_PLAIN_STARTS = (NoneType, str, *WEAK)
# Tracing takes longer than the rest of a small call.
_TRACED: dict[tuple[Any, ...], Fitted] = {}


@dataclass(slots=True)
class Function(Operator):
    step: AnyFunction
    emit: AnyFunction | None
    keep: AnyFunction | None

    def columns(self, parameters: Mapping[str, Any]) -> Sequence[str]:
        names = arguments_of(self.step)[0][1:]
        for function, skipped in ((self.start, 0), (self.emit, 1), (self.keep, 1)):
            if callable(function):
                names = tuple(dict.fromkeys(names + arguments_of(function)[0][skipped:]))
        return [name for name in names if name not in parameters] if parameters else names

    def fit(self, columns: dict[str, str], parameters: Mapping[str, Any]) -> Fitted:
        plain = not (self.emit or self.keep) and type(self.start) in _PLAIN_STARTS
        if not (plain and (same := fingerprint(self.step))):
            fitted = self._trace(columns, parameters)
        else:
            key = (
                same,
                repr(self.start),
                self._options(),
                (*columns.items(),),
                (*self.types.items(),) if self.types else (),
                _described(parameters) if parameters else (),
            )
            if not (known := _TRACED.get(key)):
                if len(_TRACED) >= 256:
                    _TRACED.clear()
                known = _TRACED[key] = self._trace(columns, parameters)
            fitted = known
        if not parameters:
            return fitted
        program, captured, renamed = fitted
        if renamed:
            parameters = {spelled(name): value for name, value in parameters.items()}
        return Fitted(program, {**parameters, **captured}, renamed)

    def _options(self) -> tuple[Any, ...]:
        """What decides the program, apart from its source."""
        return self.file, self.strategy, self.exact, self.relaxed, self.engine, self.nulls

    def _trace(self, columns: dict[str, str], parameters: Mapping[str, Any]) -> Fitted:
        """Of the parameters' values, this gives only the captured ones."""
        if self.types:
            self._check_types(parameters)
        given = {"first": self.start} if callable(self.start) else {}
        given["step"] = self.step
        if self.emit:
            given["emit"] = self.emit
        if self.keep:
            given["keep"] = self.keep
        tracer = Tracer(self.start, given, parameters)
        try:
            fitted = self._fit(tracer, columns, parameters)
        except Error as error:
            if error.code == "parameter-value" or not tracer.tape.fix_bit_patterns():
                raise
            return self._fit(tracer, columns, parameters)
        if not fitted.program.analysis.parallel and tracer.tape.fix_bit_patterns():
            fixed = self._fit(tracer, columns, parameters)
            return fixed if fixed.program.analysis.parallel else fitted
        return fitted

    def _check_types(self, parameters: Mapping[str, Any]) -> None:
        known = dict.fromkeys(("acc", *self.columns({}), *arguments_of(self.step)[1], *parameters))
        if unknown := [name for name in self.types if name not in known]:
            raise ArgumentError(
                "unknown-name", f"types has {unknown[0]!r}, but the operator has {listed(known)}"
            )

    def _fit(
        self, tracer: Tracer, columns: dict[str, str], parameters: Mapping[str, Any]
    ) -> Fitted:
        captured = dict(tracer.tape.captured)
        values = {**parameters, **captured}
        try:
            lowered = _lower(
                tuple(tracer.tape.nodes),
                tuple(tracer.functions),
                (*columns.items(),),
                _described(values),
                (*self.types.items(),),
            )
        except Misfit as misfit:
            raise _misfit_error(tracer, misfit, values[misfit.name]) from None
        tested = lowered.vetting.check(tracer)
        key = (self._options(), tested)
        if not (program := lowered.programs.get(key)):
            program = self._program(lowered.source, None)
            if tested or lowered.guard.safe_rows is not None:
                program = program._replace(guard=functools.partial(lowered.guard, tested))
            if self.engine is None:  # Another engine's threads must end when the caller drops it.
                lowered.programs[key] = program
        for name in lowered.too_wide:
            captured[name] = float(captured[name])
        return Fitted(program, captured, lowered.renamed)


@dataclass(frozen=True, slots=True)
class _Lowered:
    source: str
    renamed: dict[str, str]  #: The Python name of each C++ name that differs.
    too_wide: list[str]  #: Captured integers that only a `double` can hold.
    vetting: Vetting
    guard: Guard
    programs: dict[tuple[Any, ...], Program] = field(default_factory=dict)


@functools.lru_cache(256)
def _lower(
    nodes: tuple[Node, ...],
    functions: tuple[Traced, ...],
    columns: tuple[tuple[str, str], ...],
    parameters: tuple[Described, ...],
    types: tuple[tuple[str, str], ...],
) -> _Lowered:
    chosen = dict(types)
    names = dict(columns) | {name: type for name, type, _ in parameters} | chosen
    tape = TypedTape(nodes, functions, names, chosen.get("acc"))
    ranges = {name: range_of_size(size) for name, _, size in parameters if size}
    integers = Integers(tape, ranges)
    writer = Writer(tape, integers)
    source, renamed = writer.source(), writer.renamed()
    too_wide = [
        name
        for name, known in ranges.items()
        if name.startswith("captured_") and not (known.fits("int64") or known.fits("uint64"))
    ]
    return _Lowered(source, renamed, too_wide, Vetting(tape), Guard(tape, integers, renamed))


def _described(parameters: Mapping[str, Any]) -> tuple[Described, ...]:
    described = []
    for name, value in parameters.items():
        described.append((name, KINDS.get(type(value)) or _kind_of(value), size_of(value)))
    return tuple(described)


def _kind_of(value: Any) -> str:
    kind = type_of(value)
    return "pybool" if kind == "bool" and isinstance(value, list | tuple) else kind


def _misfit_error(tracer: Tracer, misfit: Misfit, value: Any) -> ArgumentError:
    if misfit.name not in tracer.tape.captured:
        subject = f"the parameter {misfit.name!r}, which is {value},"
    elif name := name_of(value, tracer):
        subject = f"the captured variable {name!r}, which is {value},"
    else:
        subject = f"{value}, which is computed from captured variables,"
    return ArgumentError(
        "parameter-value",
        f"{subject} meets a value of {misfit.type}, which cannot hold it; widen that with astype",
    )
