"""Bounds on the Python integers of a tape, after a given number of rows."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ._tape import LEAVES
from ._typed import TypedTape
from ._typing import limits

#: Stands for no bound, and keeps the numbers here small.
_HUGE = 2**200
_FLOAT32_MAX = (2 - 2**-23) * 2**127


class Range(NamedTuple):
    """From `low - slope * m` to `high + slope * m`, where `m` is one state variable's magnitude."""

    low: int
    high: int
    slope: int = 0

    @property
    def magnitude(self) -> int:
        return max(-self.low, self.high)

    @property
    def is_natural(self) -> bool:
        return self.low >= 0 and not self.slope

    def fits(self, type: str) -> bool:
        low, high = limits(type)
        return low <= self.low and self.high <= high


_ANY = Range(-_HUGE, _HUGE)


def size_of(value: Any) -> tuple[int, ...]:
    """For Python's numbers, as much as decides which types hold them: a sign and a bit count."""
    if type(value) is float:
        return (128,) if _FLOAT32_MAX < abs(value) < math.inf else ()
    if type(value) is int:
        return (value.bit_length() if value >= 0 else ~(~value).bit_length(),)
    if type(value) in (list, tuple) and value and set(map(type, value)) == {int}:
        return size_of(min(value)) + size_of(max(value))
    return ()


def range_of_size(size: Sequence[int]) -> Range:
    ends = [(1 << s >> 1, (1 << s) - 1) if s >= 0 else (-(1 << ~s), ~(1 << ~s >> 1)) for s in size]
    return Range(ends[0][0], ends[-1][1])


def ranges_after(tape: TypedTape, parameters: Mapping[str, Range], rows: int) -> list[Range]:
    """For each place. Only those of integers and bools mean anything."""
    counters = [index for index, type in enumerate(tape.state) if type == "int"]
    starts = dict.fromkeys(counters, Range(0, 0))
    if tape.start:
        ranges = _evaluate(tape, parameters, starts)
        starts = {index: ranges[tape.start.results[index]] for index in counters}
    state = dict(starts)
    # Each pass settles at least one more variable, unless some feed each other.
    for attempt in range(2 * len(counters) + 2):
        before = dict(state)
        for index in counters:
            ranges = _evaluate(tape, parameters, state | {index: Range(0, 0, 1)})
            state[index] = _repeated(starts[index], ranges[tape.step.results[index]], rows)
        if state == before:
            break
        if attempt >= len(counters):
            starts |= {index: _ANY for index in counters if state[index] != before[index]}
    return _evaluate(tape, parameters, state)


def _repeated(start: Range, step: Range, rows: int) -> Range:
    if not step.slope:
        return _hull(start, step)
    growth = step.slope ** min(rows, 200)
    bound = min(growth * (start.magnitude + rows * step.magnitude), _HUGE)
    return Range(-bound, bound)


def _evaluate(
    tape: TypedTape, parameters: Mapping[str, Range], state: Mapping[int, Range]
) -> list[Range]:
    ranges: list[Range] = []
    for place, (name, *operands) in enumerate(tape.nodes):
        type = tape.types[place]
        if type != "int":
            found = _ANY if "float" in type else Range(*limits(type.removeprefix("py")))
        elif name == "literal":
            found = Range(*[int(operands[1])] * 2)
        elif name in LEAVES:
            known: Mapping[Any, Range] = state if name == "state" else parameters
            found = known.get(operands[0], Range(*limits("int64")))
        else:
            low, high, slope = _apply(name, *(ranges[each] for each in operands))
            found = _ANY if max(-low, high, slope) >= _HUGE else Range(low, high, slope)
        ranges.append(found)
    return ranges


def _apply(name: str, a: Range, b: Range = _ANY, c: Range = _ANY) -> Range:
    match name:
        case "where":
            return _hull(b, c)
        case "positive" | "round_to_int":
            return a
        case "round":  # Which at most doubles, and changes nothing if there are digits to keep.
            return a if b.low >= 0 else _product(a, Range(0, 2))
        case "negative":
            return Range(-a.high, -a.low, a.slope)
        case "invert":
            return Range(~a.high, ~a.low, a.slope)
        case "absolute":
            return Range(0, a.magnitude, a.slope)
        case "add":
            return Range(a.low + b.low, a.high + b.high, a.slope + b.slope)
        case "subtract":
            return Range(a.low - b.high, a.high - b.low, a.slope + b.slope)
        case "multiply":
            return _product(a, b)
        case "power" if 0 <= b.low == b.high <= 64:
            result = Range(1, 1)
            for _ in range(b.high):
                result = _product(result, a)
            return result
        case "left_shift" if not b.slope and b.high < 200:
            return _product(a, Range(1 << max(b.low, 0), 1 << max(b.high, 0)))
        case "floor_divide" if b.is_natural and b.low > 0 and not a.slope:
            return Range(min(a.low // b.low, 0), max(a.high // b.low, 0))
        case "right_shift" if b.is_natural and not a.slope:
            return Range(min(a.low >> b.low, 0), max(a.high >> b.low, 0))
        case "floor_divide" | "right_shift":
            return Range(-a.magnitude, a.magnitude, a.slope)
        case "remainder":
            return Range(min(b.low + 1, 0), max(b.high - 1, 0), b.slope)
        case "bitwise_and" if a.is_natural or b.is_natural:
            return Range(0, min(each.high for each in (a, b) if each.is_natural))
        case "bitwise_or" | "bitwise_xor" if a.is_natural and b.is_natural:
            return Range(0, (1 << max(a.high, b.high).bit_length()) - 1)
        case "bitwise_and" | "bitwise_or" | "bitwise_xor":
            bound = a.magnitude + b.magnitude
            return Range(-bound, bound, a.slope + b.slope)
    return _ANY


def _hull(a: Range, b: Range) -> Range:
    return Range(min(a.low, b.low), max(a.high, b.high), max(a.slope, b.slope))


def _product(a: Range, b: Range) -> Range:
    if a.slope and b.slope:
        return _ANY
    corners = [x * y for x in a[:2] for y in b[:2]]
    return Range(min(corners), max(corners), a.slope * b.magnitude + b.slope * a.magnitude)
