"""Writes a traced operator as C++ source, for columns and parameters of given types."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ._integers import ESTIMATES, MANY_ROWS, Integers
from ._nats import Nats
from ._tape import refuse
from ._time_formulas import TIME_HELPERS, converted, time_formula
from ._times import as_ticks, is_time
from ._typed import TracedFunction, TypedTape
from ._typing import concrete, holds, is_weak, limits, promoted
from ._ufuncs import CLIPS, COMPARISONS, CPP_TYPES, FORMULAS, HELPERS, SYMMETRIC, TIES

# Names that mean something to C++, to scanjit or to the code written here, and may in Python not.
_TAKEN = re.compile(
    r"v\d+(_wide)?|\w+_t|[A-Z][A-Z0-9_]{2,}|State|Output|state|numpy|std|step|init|first|emit|keep"
    r"|encode|compose|decode|associative|lag"
    r"|alignas|alignof|asm|auto|bitand|bitor|bool|case|catch|char|compl"
    r"|concept|const|constexpr|decltype|default|delete|do|double|enum|explicit|export|extern|false"
    r"|float|friend|goto|inline|int|long|mutable|namespace|new|noexcept|nullptr|operator|private"
    r"|protected|public|register|requires|short|signed|sizeof|static|struct|switch|template|this"
    r"|throw|true|typedef|typeid|typename|union|unsigned|using|virtual|void|volatile|xor"
)


_GIVEN = ("literal", "parameter")


class Misfit(Exception):
    """The parameter of this name is a Python integer, and meets a type that cannot hold it."""

    def __init__(self, name: str, type: str) -> None:
        self.name, self.type = name, type


def spelled(name: str) -> str:
    return f"{name}_" if _TAKEN.fullmatch(name) else name


def cpp_type(type: str) -> str:
    return CPP_TYPES[as_ticks(concrete(type))]


class Writer:
    def __init__(
        self,
        tape: TypedTape,
        integers: Integers,
        nats: Nats,
        ties: Mapping[str, str] | None = None,
    ) -> None:
        """With `ties`, operations that a monoid may depend on use those, and the rest `TIES[0]`."""
        self._tape = tape
        self._ties = ties
        self._integers = integers
        self._nats = nats
        self._fields = tape.step.fields
        self._uses: dict[str, set[str]] = defaultdict(set)  # The types each parameter is read as.
        self._estimated: set[int] = set()  # The places whose estimates are read.

    def source(self) -> str:
        tape = self._tape
        code = [self._function(each) for each in tape.functions.values()]
        if (emit := tape.functions.get("emit")) and emit.fields:
            code.insert(0, struct("Output", emit.fields, tape.result_types(emit)))
        if self._fields:
            code.insert(0, struct("State", self._fields, tape.stored))
        return self._with_declarations(code)

    def renamed(self) -> dict[str, str]:
        """The Python name of each C++ name that differs."""
        fields = (name for each in self._tape.functions.values() for name in each.fields or ())
        return {spelled(n): n for n in (*self._tape.names, *fields) if spelled(n) != n}

    def _with_declarations(self, code: list[str]) -> str:
        tape = self._tape
        places = {node[1]: p for p, node in enumerate(tape.nodes) if node[0] == "parameter"}
        for name, place in reversed(places.items()):
            uses = self._uses[name] - {"bool"}
            # Analysis sees more of a parameter that needs no conversion.
            alone = is_weak(tape.types[place]) and len(uses) == 1
            if "float32" in uses and self._integers.is_misfit(place, "int64"):
                alone = False  # It may become infinite, which the library does not let a value do.
            type = min(uses) if alone else self._computed_as(place)
            code.insert(0, f"extern {cpp_type(type)} {spelled(name)};")
        if any("numpy::" in each for each in code):
            code.insert(0, HELPERS)
        if any(map(is_time, (*tape.types, *tape.state))):
            code.insert(0, TIME_HELPERS)
        return "\n".join(code)

    def _function(self, function: TracedFunction) -> str:
        types = self._tape.result_types(function)
        result = ", ".join(map(self._operand, function.results, types))
        returns = cpp_type(types[0])
        if function.fields:
            returns, result = "Output" if function.name == "emit" else "State", f"{{{result}}}"
        head = self._head(returns, function.name, function.name, function.columns)
        return "\n".join([head, *self._statements(function), f"  return {result};", "}"])

    def _head(self, returns: str, name: str, role: str, columns: Iterable[str]) -> str:
        state = "State" if self._fields else cpp_type(self._tape.stored[0])
        arguments = [] if role in ("init", "first") else [f"{state} state"]
        arguments += [f"{cpp_type(self._tape.names[c])} {spelled(c)}" for c in columns]
        return f"{returns} {name}({', '.join(arguments)}) {{"

    def _statements(self, function: TracedFunction) -> list[str]:
        """Call this once the results are written, since they may ask for estimates."""
        tape, lines = self._tape, []
        for place in reversed(tape.needed(function)):
            if place in self._estimated:
                name, *operands = tape.nodes[place]
                formula = ESTIMATES[name].format(*map(self._estimate, operands))
                lines.append(f"  const double v{place}_wide = {formula};")
            if tape.taken[place]:
                type = cpp_type(tape.types[place])
                lines.append(f"  const {type} v{place} = {self._formula(place)};")
        return lines[::-1]

    def _formula(self, place: int) -> str:
        tape = self._tape
        name, *places = tape.nodes[place]
        types = tape.taken[place]
        if name == "lag":
            return self._lag(places, types)
        if any(map(is_time, types)):
            return self._time_formula(CLIPS.get(name) or name, places, types)
        if name in CPP_TYPES:  # A conversion may lose what it likes.
            wide = "float" in name and tape.types[places[0]] == "int"
            return self._operand(places[0], name if wide else self._computed_as(places[0]))
        if name == "round":
            return self._rounded(place)
        if name in COMPARISONS and (types[0] != types[1] or "int" in types[0]):
            types = self._compared_as(places, types)
        if name in CLIPS:
            operands = [self._operand(places[0], types[0]), self._bound(name, places[1], types[0])]
        else:
            operands = list(map(self._operand, places, types))
        if CLIPS.get(name, name) in SYMMETRIC:
            is_reversed = len(tape.reads[places[1]]) > len(tape.reads[places[0]])
            tie = self._at_ties(place).get(name)
            if tie and "float" in types[0] and (is_reversed or name not in CLIPS):
                return tie.format(*operands[:: -1 if is_reversed and name not in CLIPS else 1])
            name, operands = CLIPS.get(name, name), operands[:: -1 if is_reversed else 1]
        if name in COMPARISONS and types[0] != types[1]:
            return f"std::cmp_{name}({', '.join(operands)})"
        dtype = np.dtype(types[-1])
        if name == "power":
            exponent = tape.number(places[1])
            if dtype.kind != "f" and not (isinstance(exponent, int) and 0 <= exponent <= 64):
                refuse(
                    "an integer's power must be a plain number from 0 to 64; or use astype(float)"
                )
            if dtype.kind != "f" or exponent in (1, 2):
                return " * ".join([operands[0]] * int(exponent or 0)) or "1"
        formula = FORMULAS[name]
        if not isinstance(formula, str):
            formula = next(text for kinds, text in formula.items() if dtype.kind in kinds)
        return formula.format(*operands, bits=8 * dtype.itemsize)

    def _at_ties(self, place: int) -> Mapping[str, str]:
        if self._ties is None:
            return {}
        in_step = place <= max(self._tape.step.results)  # `emit` and `keep` come after it.
        return self._ties if in_step and self._tape.reads[place] else TIES[0]

    def _lag(self, places: list[int], types: tuple[str, ...]) -> str:
        operands = list(map(self._operand, places, types))
        text = f"lag({', '.join(operands)})"
        if not (places[2:] and (reach := self._tape.reach(places[2])) and reach.has_nat):
            return text
        # Only a fill of NaN tells the library that the row is missing, where nulls are left out.
        value, rows, fill = operands
        mark = "NAN" if self._tape.number(places[2]) else f"{fill} == numpy::nat ? NAN : 0.0"
        return f"std::isnan(lag(double({value}), {rows}, {mark})) ? numpy::nat : {text}"

    def _time_formula(self, name: str, places: list[int], types: tuple[str, ...]) -> str:
        operands = list(map(self._operand, places, types))
        if is_time(name):
            return operands[0]
        doubtful = [
            text
            for text, place, type in zip(operands, places, types, strict=False)
            if is_time(type) and self._nats.may_be(place)
        ]
        return time_formula(name, types, operands, doubtful)

    def _rounded(self, place: int) -> str:
        tape = self._tape
        _, number, digits = tape.nodes[place]
        type, count = tape.taken[place][0], int(tape.number(digits) or 0)
        if "int" in type and count >= 0:
            return self._operand(number, type)
        real = type if "float" in type else "float64"
        value, factor = self._operand(number, real), _literal(10.0 ** abs(count), real)
        if tape.types[place] == "float":
            return f"numpy::round_{'whole' if count < 0 else 'fraction'}({value}, {factor})"
        if count >= 0:
            return f"std::rint({value} * {factor}) / {factor}"
        rounded = f"std::rint({value} / {factor}) * {factor}"
        return rounded if type in (real, "uint64") else f"int64_t({rounded})"

    def _bound(self, name: str, place: int, type: str) -> str:
        """`np.clip` ignores a Python integer that is beyond the type on its own side."""
        if self._tape.types[place] != "int" or "int" not in type:
            return self._operand(place, type)
        (low, high), known = limits(type), self._integers.ranges[place]
        is_beyond = known.low < low if name == "clip_below" else known.high > high
        if not is_beyond:
            return self._operand(place, type)
        limit, clamp = (low, "max") if name == "clip_below" else (high, "min")
        if known.high < low or known.low > high:
            return _literal(limit, type)
        own = self._computed_as(place)
        if not holds(own, limit):
            return self._operand(place, type)
        value = self._operand(place, own)
        return f"{cpp_type(type)}(std::{clamp}({value}, {_literal(limit, own)}))"

    def _compared_as(self, places: list[int], types: tuple[str, ...]) -> tuple[str, ...]:
        """Integers compare by value. Analysis sees more where they can share a type."""
        for place, other in zip(places, reversed(types), strict=True):
            if (number := self._tape.number(place)) is not None and holds(other, number):
                return other, other
        own = tuple(
            self._computed_as(place) if self._tape.types[place] == "int" else type
            for place, type in zip(places, types, strict=True)
        )
        common = promoted(*own)
        return (common, common) if "int" in common or "float64" in own else own

    def _computed_as(self, place: int) -> str:
        """A Python integer that is given, and not computed, may be too large for `int64`."""
        if self._tape.types[place] == "int" and self._tape.nodes[place][0] in _GIVEN:
            fits = self._integers.ranges[place].fits
            return next(filter(fits, ("int64", "uint64")), "float64")
        return concrete(self._tape.types[place])

    def _estimate(self, place: int) -> str:
        if not self._integers.may_wrap(place):
            return self._operand(place, "float64")
        self._estimated.add(place)
        return f"v{place}_wide"

    def _wraps(self, place: int) -> str:
        """How many times 2^64 a Python integer exceeds its low 64 bits by."""
        return f"numpy::wraps(v{place}, {self._estimate(place)})"

    def _operand(self, place: int, type: str) -> str:
        if not is_time(type):
            return self._number(place, type)
        own = self._tape.types[place]
        if is_time(own):
            if (reach := self._tape.reach(place)) and not reach.fits(type):
                refuse(
                    f"a constant or parameter of {own} meets a value of {type}, which cannot hold "
                    "it; use a nearer time, or NaT with np.fmin or np.fmax"
                )
            return converted(self._number(place, "int64"), own, type, self._nats.may_be(place))
        if "float" in own:
            return f"numpy::ticks({self._number(place, 'float64')})"
        return self._number(place, "int64")

    def _number(self, place: int, type: str) -> str:
        """Of a time, its ticks."""
        tape = self._tape
        kind, key = tape.nodes[place][:2]
        if (number := tape.number(place)) is not None:
            return _literal(number, type)
        own = concrete(tape.types[place])
        if kind == "state":
            text = f"state.{spelled(self._fields[key])}" if self._fields else "state"
            own = tape.stored[key]
        else:
            text = spelled(key) if kind in ("column", "parameter") else f"v{place}"
        if kind == "parameter":
            is_whole = tape.types[place] == "int" and "int" in type
            if is_whole and self._integers.is_misfit(place, type):
                raise Misfit(key, type)
            self._uses[key].add(type)
        elif "float" in type and self._integers.may_wrap(place, MANY_ROWS):
            text = f"double({text}) + 0x1p64 * {self._wraps(place)}"
        elif as_ticks(own) == type:
            return text
        return f"{cpp_type(type)}({text})"


def struct(name: str, fields: Sequence[str], types: Sequence[str]) -> str:
    members = (f"{cpp_type(t)} {spelled(f)};" for f, t in zip(fields, types, strict=True))
    return f"struct {name} {{ {' '.join(members)} }};"


def _literal(number: float, type: str) -> str:
    if type == "bool":
        return "true" if number else "false"
    if not holds(type, number):
        refuse(f"{number} meets a value of {type}, which cannot hold it; widen that with astype")
    if "float" in type:
        text = repr(float(number)).replace("inf", "INFINITY").replace("nan", "NAN")
    else:
        text = f"{int(number)}" + ("u" if abs(number) >= 2**63 else "")
    return f"{cpp_type(type)}({text})"
