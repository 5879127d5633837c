"""The arrays that a request points to, other than its inputs and segments."""

from typing import Any

import numpy as np

from . import _core
from ._analysis import ArrayName
from ._arrays import ExecutionSpace, library_of
from ._columns import array_of
from ._errors import ArgumentError
from ._segments import Layout
from ._shapes import Shape, without_elements
from ._times import is_time, ticks_of


class Memory:
    """Holds each array for as long as the request needs it."""

    def __init__(self, space: ExecutionSpace, layout: Layout, is_complex: bool) -> None:
        self.space, self.layout = space, layout
        #: Whether the caller has given a complex array, and so gets complex results as such.
        self.is_complex = is_complex
        self._room = layout.count
        self._held: list[_core.Tensor] = []
        #: Settings that are right only if each line turns out to have so many segments.
        self.doubts: list[tuple[int, str, str]] = []

    def segment_shape(self) -> Shape:
        """Of an array with room for every segment. Until one is given, any row may start one."""
        layout = self.layout
        return layout.segment_shape(layout.rows[layout.axis] if self._room is None else self._room)

    def fit_segments(self, value: Any, array: ArrayName | None, label: str, written: bool) -> None:
        """Where the data decides how many segments there are, the first such array sets a limit."""
        layout = self.layout
        shape = without_elements(tuple(np.shape(value)), array, label)
        if not written:
            layout.sweep(shape, label)
        back = len(layout.rows) - layout.axis
        room = shape[-back] if back <= len(shape) else 1
        is_open, has_lines = layout.count is None, len(layout.rows) > 1
        if is_open and has_lines and written and len(shape) != len(layout.rows):
            raise ArgumentError(
                "column-length",
                f"{label} has the shape {shape}, not the segments', {layout.segments_text()}",
            )
        # Room to spare would hide an array that was meant to be flat, over all the lines.
        if is_open and has_lines and not written and len(shape) == back == 1 and room != 1:
            self.expect(room, f"{label} has {room} values")
        if self._room is None and (written or room != 1):
            self._room, layout.checked_late = room, True

    def expect(self, segments: int, fact: str, advice: str = "") -> None:
        """The call is an error, for that reason, unless each line has so many segments."""
        self.doubts.append((segments, fact, advice))
        self.layout.checked_late = True

    def doubt(self, value: Any, label: str) -> None:
        """For a parameter with a value for each row, which may have been meant as a column."""
        layout, fact = self.layout, f"{label} has a value for each row"
        if layout.count is None and len(layout.rows) == 1:
            # A GPU's caller cannot cheaply count the segments, so may give room for any number.
            if self.space.gpu is None:
                self.expect(layout.rows[0], fact, "; pass it as a column")
        elif len(layout.rows) > np.ndim(value) and library_of(value) in ("pandas", "polars"):
            raise ArgumentError(
                "column-length", f"{fact}; pass it as a column, or for a sweep as an array"
            )

    def check_doubts(self, segments: int) -> None:
        lines = self.layout.lines()
        for size, fact, advice in self.doubts:
            if segments not in (0, size * lines):
                raise ArgumentError(
                    "column-length",
                    f"{fact}, not one for each of the {segments // lines} segments"
                    f"{' of a line' * (lines > 1)}{advice}",
                )

    def borrow(
        self, array: Any, label: str, writable: bool = False, time: str | None = None
    ) -> _core.Tensor:
        """For what is a `time` of that type, it takes such times as well as ticks."""
        if isinstance(array, np.ndarray) and array.dtype.kind in "mM":
            if time is None or array.dtype != time:
                raise ArgumentError(
                    "array", f"{label} must be {time or 'numbers'}, not {array.dtype}"
                )
            array = array.view(np.int64)
        self._held.append(self.space.view(array, label, writable))
        return self._held[-1]

    def setting(
        self,
        value: Any,
        label: str,
        type: str | None,
        name: ArrayName | None,
        time: str | None = None,
    ) -> _core.Tensor | float:
        """One number, or a tensor with one for each segment. It may widen the run to a sweep."""
        if isinstance(value, int | float):
            return value
        if self.layout.keys and library_of(value) == "pandas":
            raise ArgumentError(
                "index",
                f"{label} is taken by position, so its index would be ignored; give an array with "
                "the groups in order of first appearance",
            )
        labelled = self.layout.form == "ids" and library_of(value) == "pandas"
        if labelled and list(getattr(value, "index", range(len(value)))) != list(range(len(value))):
            raise ArgumentError(
                "index", f"{label} is taken by position, so its index must be the ids in order"
            )
        if time and isinstance(value := ticks_of(value, time, label), int):
            return value
        listed = isinstance(value, list | tuple) and type is not None
        array = _converted(value, str(type), label) if listed else array_of(value, label)
        given = str(array.dtype)
        is_complex = "complex" in given
        self.is_complex |= is_complex
        is_number = not (is_complex or is_time(given) or getattr(array, "requires_grad", False))
        if array.ndim == 0 and self.space.has_values and is_number:
            return array.item()  # type: ignore[no-any-return]
        self.fit_segments(array, name, label, written=False)
        return self.borrow(array, label)

    def is_shaped(self, value: _core.Tensor | float, is_array: bool) -> bool:
        """Whether the library has to know a setting's shape, or else takes it as a column."""
        if not isinstance(value, _core.Tensor):
            return False
        if is_array or len(self.layout.rows) > 1 or not value.shape:
            return True
        return value.shape[0] == 1 and self.segment_shape() != (1,)

    def new(
        self, shape: Shape, type: str, zeroed: bool = False, order: list[int] | None = None
    ) -> tuple[Any, _core.Tensor]:
        """With an `order`, the array has its axes so, and the tensor has them as in `shape`."""
        array = self.space.new(
            tuple(shape[each] for each in order) if order else shape, type, zeroed
        )
        tensor = self.space.writable_view(array)
        self._held.append(tensor.transposed(_undoing(order)) if order else tensor)
        return array, self._held[-1]

    def result(
        self, new: Any, rows: int | None, axis: int = 0, order: list[int] | None = None
    ) -> Any:
        """The first `rows` along an axis, or all, without a hold on much more than they need."""
        array = self.space.hand_over(new)
        if order:
            return self.space.transposed(array, _undoing(order))
        if rows is None or rows == array.shape[axis]:
            return array
        first = array[(slice(None),) * axis + (slice(rows),)]
        return first if 2 * rows > array.shape[axis] else self.space.copied(first)


def _undoing(order: list[int]) -> list[int]:
    return list(map(order.index, sorted(order)))


def _converted(values: Any, type: str, label: str) -> Any:
    """Python's numbers as an array. Floating-point types round, and nothing else may change."""
    try:
        array = np.array(values, type)
        if (
            "float" in type
            or "complex" in type
            or np.array_equal(array.astype(object), np.array(values, object))
        ):
            return array
    except (OverflowError, TypeError, ValueError):
        pass
    raise ArgumentError("parameter-value", f"{label} is {type}, which cannot hold all its values")
