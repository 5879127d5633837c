"""Where a Python integer may be too large for the bits that it is given.

Python's integers have no bounds, and are computed here in 64 bits. Sums and products keep their low
64 bits, which is all that a mask, or a NumPy integer, reads. A conversion to a float recovers the
rest from an estimate in `double`. Any other use of a number that may not fit is a *hazard*, which
has to be watched for when the operator runs.
"""

import functools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ._ranges import Range, ranges_after
from ._typed import TracedFunction, TypedTape
from ._ufuncs import CLIPS, COMPARISONS

#: Estimates are compiled in for what may overflow within so many rows. A state that comes from an
#: earlier call is taken to have seen as many.
MANY_ROWS = 2**31
_MOST_ROWS = 2**40
_ALL_BITS = 1000

#: The estimate of each operation that has one, from those of its operands.
ESTIMATES = {
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "negative": "-{0}",
    "positive": "{0}",
    "invert": "-{0} - 1",
    "left_shift": "{0} == 0 ? 0.0 : {0} * std::exp2({1})",
    "power": "std::pow({0}, {1})",
    "where": "{0} != 0 ? {1} : {2}",
    "round_to_int": "std::rint({0})",
}


class Hazard(NamedTuple):
    place: int
    type: str = "int64"  #: The one that must hold it.
    #: The place of a modulus, if there is no harm when that is a power of two.
    modulus: int | None = None
    #: The state variable that it is stored in, if the harm is only done once that is read.
    variable: int | None = None


class Integers:
    def __init__(self, tape: TypedTape, parameters: Mapping[str, Range]) -> None:
        self._tape = tape
        self._parameters = parameters
        counts = "int" in tape.state
        self._after = functools.cache(
            lambda rows: (
                ranges_after(tape, parameters, rows)
                if counts or rows == _MOST_ROWS
                else self.ranges
            )
        )
        #: After any number of rows.
        self.ranges: list[Range] = self._after(_MOST_ROWS)
        #: How many low bits of each state variable are read, by any function.
        self._state_bits = [0 if "emit" in tape.functions else _ALL_BITS for _ in tape.state]
        while True:
            before = list(self._state_bits)
            self.hazards = {name: self._hazards(each) for name, each in tape.functions.items()}
            if before == self._state_bits:
                break

    def may_wrap(self, place: int, rows: int = _MOST_ROWS) -> bool:
        """Whether this is a computed Python integer that may not fit in 64 bits."""
        return (
            self._tape.types[place] == "int"
            and self._tape.nodes[place][0] in ESTIMATES
            and not self._after(rows)[place].fits("int64")
        )

    def is_misfit(self, place: int, type: str) -> bool:
        """Whether a parameter is known to have a value that the type cannot hold."""
        return self._tape.nodes[place][1] in self._parameters and not self.ranges[place].fits(type)

    def safe_rows(self) -> int | None:
        """How long a segment can be with no hazard coming true; none if there is no limit."""
        hazards = [each for found in self.hazards.values() for each in found]
        if not hazards:
            return None
        safe, unsafe = 0, _MOST_ROWS
        while unsafe - safe > 1 + safe // 16:
            rows = (safe + unsafe) // 2 if unsafe <= 4 * safe else int((safe * unsafe) ** 0.5) + 1
            ranges = self._after(rows)
            if all(ranges[each.place].fits(each.type) for each in hazards):
                safe = rows
            else:
                unsafe = rows
        return safe

    def _hazards(self, function: TracedFunction) -> list[Hazard]:
        """Walks back from the results, to learn how many low bits of each integer are read."""
        tape = self._tape
        bits = dict.fromkeys(tape.needed(function), 0)
        found: list[Hazard] = []

        def read(place: int, count: int, hazard: Hazard | None) -> None:
            bits[place] = max(bits[place], count)
            if hazard and count > 64 and self.may_wrap(place):
                found.append(hazard)

        def convert(place: int, type: str) -> None:
            """For the use of something that is no Python integer."""
            if "float" in type and self.may_wrap(place, MANY_ROWS):
                read(place, _ALL_BITS, None)
            elif "int" not in type:
                read(place, _ALL_BITS, Hazard(place))
            elif tape.reads[place] or not tape.taken[place] or self.ranges[place].fits(type):
                read(place, 64, None)  # A counter wraps, and a leaf is checked beforehand.
            else:
                read(place, _ALL_BITS, None)
                found.append(Hazard(place, type))

        types = tape.result_types(function)
        for index, (place, type) in enumerate(zip(function.results, types, strict=True)):
            if tape.types[place] != "int":
                continue
            if function.name == "emit":
                read(place, _ALL_BITS, Hazard(place))
            elif function.name != "keep" and tape.state[index] == "int":
                read(place, self._state_bits[index], Hazard(place, variable=index))
            else:
                convert(place, type)

        for place in reversed(bits):
            name, *operands = tape.nodes[place]
            if name == "state":
                self._state_bits[operands[0]] = max(self._state_bits[operands[0]], bits[place])
            elif name == "round_to_int" and "float" in tape.taken[place][0]:
                read(place, _ALL_BITS, Hazard(place))  # It saturates, so no bit is right.
            for position, operand, type in self._integer_operands(place):
                if tape.types[place] == "int" and type == "int64":
                    count, estimated = self._bits_read(place, position, bits[place])
                    modulus = operands[1] if (name, position) == ("remainder", 0) else None
                    read(operand, count, None if estimated else Hazard(operand, modulus=modulus))
                elif "int" in type and (name in COMPARISONS or (name in CLIPS and position)):
                    read(operand, _ALL_BITS, Hazard(operand))
                elif name == type and "int" in type:  # `astype` may lose what it likes.
                    read(operand, 64, None)
                else:
                    convert(operand, type)
        return list(dict.fromkeys(found))

    def _integer_operands(self, place: int) -> Iterator[tuple[int, int, str]]:
        tape = self._tape
        pairs = zip(tape.nodes[place][1:], tape.taken[place], strict=False)
        for position, (operand, type) in enumerate(pairs):
            if tape.types[operand] == "int":
                yield position, operand, type

    def _bits_read(self, place: int, position: int, wanted: int) -> tuple[int, bool]:
        """How many of an operand's give `wanted` of the result's, and if an estimate has more."""
        name, *operands = self._tape.nodes[place]
        other = self.ranges[operands[-1 - position]]
        is_known = other.low == other.high >= 0
        if name in ESTIMATES and (name, position) not in (("left_shift", 1), ("power", 1)):
            return wanted, True
        if name == "bitwise_and" and other.is_natural:
            return min(wanted, other.high.bit_length()), False
        if name.startswith("bitwise"):
            return wanted, False
        if (name, position) == ("remainder", 0) and is_known and other.low.bit_count() == 1:
            return min(wanted, other.low.bit_length() - 1), False
        if (name, position) == ("right_shift", 0) and other.is_natural:
            return min(wanted + other.high, 65) if wanted else 0, False
        return _ALL_BITS if wanted else 0, False
