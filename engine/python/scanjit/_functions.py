"""Python functions as operators. Each call sees the numbers that they capture at that time."""

import dataclasses
import functools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from types import NoneType
from typing import Any

from ._effects import refuse_side_effects
from ._engine import Program
from ._errors import ArgumentError, Error, listed
from ._frameworks import isolated
from ._lowered import Described, Lowered, lower
from ._lowering import Misfit, spelled
from ._operators import Fitted, Operator, type_of
from ._purity import fingerprint
from ._ranges import size_of
from ._reach import name_of
from ._tape import KINDS, WEAK, refuse
from ._times import is_time, own_ticks, reach_of, time_of
from ._tracer import AnyFunction, Tracer, arguments_of
from ._type_tests import Tested
from ._watch import Watch

_PLAIN_STARTS = (NoneType, str, *WEAK)
# Tracing takes longer than the rest of a small call.
_TRACED: dict[tuple[Any, ...], Fitted] = {}


@dataclass(slots=True)
class Function(Operator):
    step: AnyFunction
    emit: AnyFunction | None
    keep: AnyFunction | None
    #: Of a snapshot: its one trace, and what was seen to run then.
    _earlier: tuple[Tracer, Watch] | None = field(default=None, repr=False, compare=False)

    def columns(self, parameters: Mapping[str, Any]) -> Sequence[str]:
        names = arguments_of(self.step)[0][1:]
        for function, skipped in ((self.start, 0), (self.emit, 1), (self.keep, 1)):
            if callable(function):
                names = tuple(dict.fromkeys(names + arguments_of(function)[0][skipped:]))
        return [name for name in names if name not in parameters] if parameters else names

    def identity(self) -> Hashable | None:
        plain = not (self.emit or self.keep or self._earlier) and type(self.start) in _PLAIN_STARTS
        same = fingerprint(self.step) if plain else None
        return same and (same, self._settings())

    def fit(self, columns: dict[str, str], parameters: Mapping[str, Any]) -> Fitted:
        if not (same := self.identity()):
            fitted = self._trace(columns, parameters)
        else:
            described = _described(parameters) if parameters else ()
            key = (same, self.engine, (*columns.items(),), described)
            if not (known := _TRACED.get(key)):
                if len(_TRACED) >= 256:
                    _TRACED.clear()
                known = _TRACED[key] = self._trace(columns, parameters)
            fitted = known
        if not parameters:
            return fitted
        program, captured, renamed = fitted
        given = {spelled(n) if renamed else n: own_ticks(value) for n, value in parameters.items()}
        return Fitted(program, {**given, **captured}, renamed)

    def snapshot(self, parameters: Mapping[str, Any]) -> Operator:
        with isolated():
            tracer = self._tracer({}, parameters)
            return dataclasses.replace(self, _earlier=(tracer, refuse_side_effects(tracer)))

    def _tracer(self, columns: dict[str, str], parameters: Mapping[str, Any]) -> Tracer:
        def types() -> dict[str, str]:
            return columns | {name: type for name, type, _ in _described(parameters)} | self.types

        if self._earlier:
            for name, assumed in self._earlier[0].assumed.items():
                if (type := types().get(name, assumed)) != assumed:
                    refuse(
                        "a function that calls JAX is traced for its columns' types, and an "
                        f"expression does not know them yet; pass types={{{name!r}: {type!r}}}"
                    )
            return self._earlier[0].copy()
        given = {"first": self.start} if callable(self.start) else {}
        given["step"] = self.step
        if self.emit:
            given["emit"] = self.emit
        if self.keep:
            given["keep"] = self.keep
        return Tracer(self.start, given, parameters, types)

    def _options(self) -> tuple[Any, ...]:
        """What decides the program, apart from its source."""
        return self.file, self.strategy, self.exact, self.relaxed, self.engine, self.nulls

    def _trace(self, columns: dict[str, str], parameters: Mapping[str, Any]) -> Fitted:
        """Of the parameters' values, this gives only the captured ones."""
        if self.types:
            self._check_types(columns, parameters)
        with isolated():
            return self._best_fit(self._tracer(columns, parameters), columns, parameters)

    def _best_fit(
        self, tracer: Tracer, columns: dict[str, str], parameters: Mapping[str, Any]
    ) -> Fitted:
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

    def _check_types(self, columns: dict[str, str], parameters: Mapping[str, Any]) -> None:
        known = dict.fromkeys(("acc", *self.columns({}), *arguments_of(self.step)[1], *parameters))
        if unknown := [name for name in self.types if name not in known]:
            raise ArgumentError(
                "unknown-name", f"types has {unknown[0]!r}, but the operator has {listed(known)}"
            )
        own = columns | {name: type_of(value) for name, value in parameters.items()}
        for name, type in self.types.items():
            if is_time(type) and is_time(own.get(name, "")) and own[name] != type:
                raise ArgumentError(
                    "column-type", f"{name!r} is {own[name]}, not {type}; convert it with astype"
                )

    def _fit(
        self, tracer: Tracer, columns: dict[str, str], parameters: Mapping[str, Any]
    ) -> Fitted:
        values = {**parameters, **tracer.tape.captured}
        try:
            lowered = lower(
                tuple(tracer.tape.nodes),
                tuple(tracer.functions),
                (*columns.items(),),
                _described(values),
                (*self.types.items(),),
            )
        except Misfit as misfit:
            raise _misfit_error(tracer, misfit, values[misfit.name]) from None
        tested = lowered.vetting.check(tracer, self._earlier[1] if self._earlier else None)
        key = (self._options(), tested)
        if not (program := lowered.programs.get(key)):
            program = self._compile(lowered, tested)
            if self.engine is None:  # Another engine's threads must end when the caller drops it.
                lowered.programs[key] = program
        if tracer.tape.dates:
            program = program._replace(timing=program.timing._replace(constants=tracer.tape.dates))
        captured = {name: own_ticks(value) for name, value in tracer.tape.captured.items()}
        for name in lowered.too_wide:
            captured[name] = float(captured[name])
        return Fitted(program, captured, lowered.renamed)

    def _compile(self, lowered: Lowered, tested: Tested | None) -> Program:
        """The form that trusts its data serves only where that alone has a monoid."""
        form = lowered.form
        if lowered.trusting and self.strategy in ("auto", "scan"):
            probe = dataclasses.replace(self, strategy="auto")
            forms = (form, lowered.trusting)
            form = next(
                (f for f in forms if probe._program(f.source, None).analysis.parallel), form
            )
        is_guarded = tested or form.guard.is_needed
        program = self._program(form.source, None)
        added = {n: t for n, t in lowered.held_times.items() if n in program.analysis.state}
        return program._replace(
            guard=functools.partial(form.guard, tested) if is_guarded else None,
            times=lowered.times,
            state_times=lowered.state_times | added,
            timing=lowered.timing,
            with_ties=form.with_ties,
        )


def _described(parameters: Mapping[str, Any]) -> tuple[Described, ...]:
    described = []
    for name, value in parameters.items():
        kind = KINDS.get(type(value)) or _kind_of(value)
        described.append(
            (name, kind, reach_of(time_of(value)) if is_time(kind) else size_of(value))
        )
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
