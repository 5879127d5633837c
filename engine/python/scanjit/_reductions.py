"""`np.sum`, `np.mean` and their like, of a tuple or a list of traced values.

NumPy has no protocol for these. It makes an array of objects and folds that with Python's
operators, which gives other types and another order of additions than it would for numbers. So the
whole reduction is written on the tape when NumPy asks for the first element, and every element that
it gets is that result, inert until NumPy has finished folding.
"""

import functools
from collections.abc import Sequence
from types import FrameType
from typing import Any

import numpy as np

from ._tape import Tape, Value

_FOLDS = {
    "sum": "add",
    "mean": "add",
    "prod": "multiply",
    **dict.fromkeys(("max", "amax"), "maximum"),
    **dict.fromkeys(("min", "amin"), "minimum"),
}
_WIDENINGS = {"sum": "as_summed", "prod": "as_summed", "mean": "as_averaged"}


def as_element(value: Value, frame: FrameType | None) -> Any:
    """The array that stands for `value`, which the code in `frame` has asked for."""
    tape, outermost = value._tape, None
    while frame is not None and frame.f_globals.get("__name__", "").startswith("numpy."):
        outermost, frame = frame, frame.f_back
    if tape.reduction is None:
        name = outermost.f_code.co_name if outermost else ""
        arguments = outermost.f_locals if outermost else {}
        values = arguments.get("a")
        if not (
            name in _FOLDS
            and isinstance(values, tuple | list)
            and all(type(each) is Value for each in values)
            and _has_no_options(arguments)
        ):
            tape.refuse(
                (f"this call of np.{name} cannot be traced: " if name else "")
                + "traced values make no array and no NumPy scalar. np.sum, np.prod, np.mean, "
                "np.max and np.min take a tuple or a list of traced values, and nothing else. For "
                "np.dot, write sum(a * b for a, b in zip(taps, state)), and for np.float32(x) "
                "write x.astype(np.float32). To index a table, write the operator in C++"
            )
        result = _reduced(tape, name, values)
        operations = len(values) - 1 + (name == "mean")
        if not operations:
            return _array_of(result)
        tape.reduction = result
        result.__class__ = _Inert
        tape.inert_for = operations
    return _array_of(tape.reduction)


def _has_no_options(arguments: dict[str, Any]) -> bool:
    unset = getattr(np, "_NoValue", None)
    options = ("axis", "dtype", "out", "keepdims", "initial", "where")
    return all(arguments.get(name) is None or arguments[name] is unset for name in options)


def _array_of(value: Value) -> Any:
    array = np.empty(1, object)
    array[0] = value
    return array


def _reduced(tape: Tape, name: str, values: Sequence[Value]) -> Value:
    def apply(operation: str, *operands: Any) -> Value:
        return tape.apply(operation, operands, None)

    widest = functools.reduce(functools.partial(apply, "promote"), values, values[0])
    if name in _WIDENINGS:
        widest = apply(_WIDENINGS[name], widest)
    values = [apply("promote", each, widest) for each in values]
    if _FOLDS[name] != "add":
        return functools.reduce(functools.partial(apply, _FOLDS[name]), values)
    total = apply("add", 0, _pairwise_sum(values))
    return apply("divide", total, len(values)) if name == "mean" else total


def _pairwise_sum(values: Sequence[Any]) -> Any:
    """In NumPy's order, so that it rounds as NumPy's does."""
    count = len(values)
    if count < 8:
        return sum(values[1:], values[0])
    if count > 128:
        half = count // 16 * 8
        return _pairwise_sum(values[:half]) + _pairwise_sum(values[half:])
    whole = count // 8 * 8
    lanes = [sum(values[lane + 8 : whole : 8], values[lane]) for lane in range(8)]
    while len(lanes) > 1:
        lanes = [a + b for a, b in zip(lanes[::2], lanes[1::2], strict=True)]
    return sum(values[whole:], lanes[0])


class _Inert(Value):
    """A result that absorbs the operations of NumPy's fold, and is then an ordinary value."""

    __slots__ = ()

    def _absorb(self, _: Any) -> Any:
        tape = self._tape
        tape.inert_for -= 1
        if not tape.inert_for:
            tape.reduction, self.__class__ = None, Value  # type: ignore[assignment]
        return self

    def _compare(self, other: Any) -> Any:
        self._absorb(other)
        return True

    __add__ = __mul__ = __truediv__ = _absorb
    __ge__ = __le__ = _compare
