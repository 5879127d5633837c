"""The arrays that a request points to, other than its inputs and segments."""

import math
from typing import Any

import numpy as np

from . import _core
from ._arrays import ExecutionSpace, library_of
from ._errors import ArgumentError
from ._segments import Layout
from ._table import array_of


class Memory:
    """Holds each array for as long as the request needs it."""

    def __init__(self, space: ExecutionSpace, layout: Layout, rows: int) -> None:
        self.space = space
        self._layout = layout
        self._rows = rows
        self._segment_shape = layout.shape
        self._held: list[_core.Tensor] = []

    def segment_shape(self) -> tuple[int, ...]:
        """Of an array with room for every segment. Until one is given, any row may start one."""
        return self._segment_shape or (self._rows,)

    def fit_segments(self, array: Any, label: str) -> None:
        """Where the data decides how many segments there are, the first such array sets a limit."""
        shape = tuple(np.shape(array))
        if self._segment_shape is None:
            self._segment_shape = (math.prod(shape),)
            self._layout.checked_late = True
        elif len(shape) > 1 and shape != self._segment_shape:
            raise ArgumentError(
                "column-length", f"{label} has the shape {shape}, not {self._segment_shape}"
            )

    def borrow(self, array: Any, label: str, writable: bool = False) -> _core.Tensor:
        self._held.append(self.space.view(array, label, writable))
        return self._held[-1]

    def setting(self, value: Any, label: str, type: str | None) -> _core.Tensor | float:
        """One number, or a tensor with one for each segment."""
        if isinstance(value, int | float):
            return value
        if self._layout.keys and library_of(value) == "pandas":
            raise ArgumentError(
                "index",
                f"{label} is taken by position, so its index would be ignored; give an array with "
                "the groups in order of first appearance",
            )
        labelled = self._layout.form == "ids" and library_of(value) == "pandas"
        if labelled and list(getattr(value, "index", range(len(value)))) != list(range(len(value))):
            raise ArgumentError(
                "index", f"{label} is taken by position, so its index must be the ids in order"
            )
        listed = isinstance(value, list | tuple) and type is not None
        array = _converted(value, str(type), label) if listed else array_of(value, label)
        if array.ndim == 0:
            return array.item()  # type: ignore[no-any-return]
        self.fit_segments(array, label)
        return self.borrow(array.reshape(-1) if array.ndim > 1 else array, label)

    def new(
        self, shape: tuple[int, ...], type: str, zeroed: bool = False
    ) -> tuple[Any, _core.Tensor]:
        array = self.space.new(shape, type, zeroed)
        self._held.append(self.space.writable_view(array))
        return array, self._held[-1]

    def result(self, new: Any, rows: int | None) -> Any:
        """The first `rows` of a new array, or all, without a hold on much more than they need."""
        array = self.space.hand_over(new)
        if rows is None or rows == array.shape[0]:
            return array
        return array[:rows] if 2 * rows > array.shape[0] else self.space.copied(array[:rows])


def _converted(values: Any, type: str, label: str) -> Any:
    """Python's numbers as an array. Floating-point types round, and nothing else may change."""
    try:
        array = np.array(values, type)
        if "float" in type or np.array_equal(array.astype(object), np.array(values, object)):
            return array
    except (OverflowError, TypeError, ValueError):
        pass
    raise ArgumentError("parameter-value", f"{label} is {type}, which cannot hold all its values")
