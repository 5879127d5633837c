"""Writes an operator's audit: the same loop, with flags for Python integers that did not fit."""

from ._integers import Hazard
from ._lowering import Writer, spelled, struct
from ._typed import TracedFunction
from ._typing import limits

#: What the audit gives for a row where things have gone wrong. Otherwise it gives 0.
TOO_WIDE, MISFIT = 1, 2

_LOST = "audit_lost"  #: A number of more than 64 bits was read.
_WRAPPED = "audit_wrapped"  #: One is in the state.
_MISFIT = "audit_misfit"  #: A number met a NumPy type that cannot hold it.
_NEVER = "audit_never"  #: A parameter that is false, which the compiler cannot know.


class AuditWriter(Writer):
    _skips_rows = False

    def source_for(self, skips_rows: bool) -> str:
        tape, self._skips_rows = self._tape, skips_rows
        self._fields = self._fields or ("out",)
        code = [
            struct(
                "State", (*self._fields, _LOST, _WRAPPED, _MISFIT), [*tape.stored, *["bool"] * 3]
            ),
            f"bool {_NEVER} = false;",
        ]
        readers = [each for each in tape.functions.values() if each.name in ("emit", "keep")]
        code += map(self._watching, tape.functions.values())
        for function in tape.functions.values():
            if function not in readers:
                code.append(self._composed(function, [] if function.name == "init" else readers))
        # With no `emit`, the state is read as the output.
        lost = f"state.{_LOST}" + ("" if "emit" in tape.functions else f" || state.{_WRAPPED}")
        verdict = f"{lost} ? {TOO_WIDE} : state.{_MISFIT} ? {MISFIT} : 0"
        # A float, since that can stand for a row that is skipped.
        code.append(f"float emit(State state) {{ return {verdict}; }}")
        return self._with_declarations(code)

    def _watching(self, function: TracedFunction) -> str:
        """The function under another name, which returns the state with its flags."""
        tape, hazards = self._tape, self._integers.hazards[function.name]
        flags: dict[str, list[str]] = {_LOST: [], _WRAPPED: [], _MISFIT: []}
        for each in hazards:
            flag = (
                _WRAPPED
                if each.variable is not None
                else _LOST
                if each.type == "int64"
                else _MISFIT
            )
            flags[flag].append(self._condition(each))
        if function.name in ("emit", "keep"):
            results = [f"state.{spelled(field)}" for field in self._fields or ()]
            flags[_WRAPPED].append(f"state.{_WRAPPED}")
            # The same rows are missing only if the same inputs are read.
            shown = function.results if self._skips_rows else ()
            flags[_MISFIT] += (f"({_NEVER} && {self._operand(e, 'float64')} > 0)" for e in shown)
        else:
            results = list(map(self._operand, function.results, tape.stored))
        if function.name not in ("init", "first"):
            flags[_LOST].append(f"state.{_LOST}")
            flags[_MISFIT].append(f"state.{_MISFIT}")
            read = {tape.nodes[place] for place in tape.needed(function)}
            stored = (each for found in self._integers.hazards.values() for each in found)
            if function.name == "step" or any(("state", e.variable) in read for e in stored):
                flags[_LOST].append(f"state.{_WRAPPED}")
        results += [" || ".join(conditions) or "false" for conditions in flags.values()]
        head = self._head("State", f"{function.name}_t", function.name, function.columns)
        body = [*self._statements(function), f"  return {{{', '.join(results)}}};"]
        return "\n".join([head, *body, "}"])

    def _composed(self, function: TracedFunction, readers: list[TracedFunction]) -> str:
        result = "state" if function.name == "step" else ""
        for each in (function, *readers):
            result = (
                f"{each.name}_t({', '.join(filter(None, [result, *map(spelled, each.columns)]))})"
            )
        columns = dict.fromkeys(c for each in (function, *readers) for c in each.columns)
        return f"{self._head('State', function.name, function.name, columns)} return {result}; }}"

    def _condition(self, hazard: Hazard) -> str:
        place = hazard.place
        if self._tape.nodes[place][0] == "round_to_int" and hazard.type == "int64":
            return f"!(std::abs({self._estimate(place)}) < 0x1p63)"
        if hazard.type != "int64":
            low, high = limits(hazard.type)
            value = self._operand(place, "float64")
            return f"!({float(low)} <= {value} && {value} <= {float(high)})"
        if hazard.modulus is None:
            return f"{self._wraps(place)} != 0"
        modulus = self._operand(hazard.modulus, "int64")
        return f"({self._wraps(place)} != 0 && ({modulus} & ({modulus} - 1)) != 0)"
