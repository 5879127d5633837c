"""The keywords that divide rows into segments, as the library's forms."""

import datetime
import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _core
from ._arrays import ExecutionSpace
from ._columns import array_of
from ._errors import ArgumentError
from ._keys import key_columns
from ._shapes import Shape
from ._table import Table

_FORMS = frozenset(["by", "runs", "heads", "ids", "offsets", "ranges", "length"])
_WHOLE = _core.Segments()


def form_of(options: Mapping[str, Any]) -> str | None:
    """What divides the rows, or each line of an array."""
    form = None
    for name, value in options.items():
        if name in _FORMS and value is not None:
            if form:
                raise ArgumentError("combination", f"{form!r} and {name!r} both give the segments")
            form = name
    if options.get("order_by") is not None and form not in (None, "by", "ids"):
        raise ArgumentError("combination", "'order_by' goes with 'by' or 'ids', or alone")
    if (options.get("count") is not None) != (form == "ids"):
        raise ArgumentError("combination", "'ids' and their 'count' go together")
    return form


def key_list(given: Any, names: Sequence[Any] | None = ()) -> Sequence[Any]:
    """Keys are a column, a name, or a list of those. `names` are the data's, if it has any."""
    if not isinstance(given, (list, tuple)):
        return [given]
    # A list of plain values is one column, unless they could be meant as names.
    values = all(map(is_one_key, given))
    if values and names is not None and all(map(np.isscalar, given)):
        values = not given or not all(isinstance(each, str) or each in names for each in given)
    return [given] if values else given


def is_one_key(given: Any) -> bool:
    """And so no column of them."""
    return (
        np.isscalar(given)
        or isinstance(given, datetime.date | datetime.time | datetime.timedelta | None)
        or type(given).__name__ == "NAType"
    )


def key_names(options: Mapping[str, Any]) -> list[Any]:
    forms = ("by", "runs", "heads", "ids", "order_by", "on")
    return [
        key
        for form in forms
        if form in options
        for key in key_list(options[form])
        if isinstance(key, (str, int))
    ]


class Layout:
    """The segments of one call."""

    __slots__ = (
        "form",
        "rows",
        "axis",
        "count",
        "divided",
        "keys",
        "checked_late",
        "_line",
        "_held",
        "_combined",
    )

    def __init__(
        self,
        form: str | None,
        options: Mapping[str, Any],
        table: Table,
        space: ExecutionSpace,
        rows: Shape,
    ) -> None:
        self.form, self.divided = form, form is not None
        #: Of an array with a value for each row.
        self.rows = rows
        #: The segments of each line; none where the data decides their number.
        self.count: int | None = None
        #: The caller's own key columns, by name.
        self.keys: dict[Any, Any] = {}
        #: Whether only a GPU can tell that the segments are bad.
        self.checked_late = False
        self._held: list[_core.Tensor] = []

        axis = options.get("axis")
        if axis is None and len(rows) != 1:
            raise ArgumentError(
                "segments",
                f"the data has {len(rows)} dimensions, so it needs an axis to run along",
            )
        self.axis = 0 if axis is None else axis_of(axis, rows)
        if form is None:
            self._line, self.count = _WHOLE, 1
            if (order := self._order(options, table, space)) is not None:
                zeros = space.writable_view(space.new((rows[self.axis],), "int32", zeroed=True))
                self._held.append(zeros)
                self._line = _core.Segments.ids(zeros, 1, order)
        elif form == "length":
            length = _count(options, "length")
            self._line = _core.Segments.length(length)
            self.count = -(-rows[self.axis] // max(length, 1))
        elif form == "offsets":
            offsets = self._bounds(options["offsets"], "offsets", space)
            self._line, self.count = _core.Segments.offsets(offsets), max(offsets.shape[0] - 1, 0)
        elif form == "ranges":
            if len(options["ranges"]) not in (2, 3):
                raise ArgumentError("segments", "ranges are (begin, end[, output_begin])")
            bounds = [self._bounds(each, "ranges", space) for each in options["ranges"]]
            self._line, self.count = _core.Segments.ranges(*bounds), bounds[0].shape[0]
        else:
            self.count = space.segments
            self._from_rows(form, options, table, space)

    def segments(self) -> _core.Segments:
        return self._line if len(self.rows) == 1 else self._line.along(self.rows, self.axis)

    def is_only_ordered(self) -> bool:
        """The library's segments then have an axis of length 1 that the caller's lack."""
        return not self.divided and self._line is not _WHOLE

    def lines(self) -> int:
        return math.prod(self.rows[: self.axis] + self.rows[self.axis + 1 :])

    def segment_shape(self, count: int) -> Shape:
        """Of an array with a value for each segment, if each line has so many."""
        before, after = self.rows[: self.axis], self.rows[self.axis + 1 :]
        return (*before, count, *after) if self.divided else before + after or (1,)

    def segments_text(self) -> str:
        """Their shape for a message, with `n` for a count that the data decides."""
        return str(self.segment_shape(-1 if self.count is None else self.count)).replace("-1", "n")

    def sweep(self, shape: Shape, label: str) -> None:
        """Widens the run to a setting's shape, which may have more dimensions than the segments."""
        before, after = self.rows[: self.axis], self.rows[self.axis + 1 :]
        own = (*before, 1, *after) if self.divided else before + after
        is_flat = shape == (self.lines() * (self.count or 0),) or (self.divided and len(own) == 1)
        if len(shape) == 1 and is_flat:
            return
        try:
            whole = np.broadcast_shapes(own, shape)
        except ValueError:
            raise ArgumentError(
                "column-length",
                f"{label} has the shape {shape}, which does not fit the segments', "
                + self.segments_text(),
            ) from None
        length, axis = self.rows[self.axis], self.axis + len(whole) - len(own)
        if len(whole) > 1 and self.is_only_ordered():
            raise ArgumentError(
                "combination", f"{label} is an array over several axes, so 'order_by' needs 'by'"
            )
        self.rows, self.axis = (*whole[:axis], length, *whole[axis + self.divided :]), axis

    def _from_rows(
        self, form: str, options: Mapping[str, Any], table: Table, space: ExecutionSpace
    ) -> None:
        order = self._order(options, table, space)
        if form in ("heads", "ids"):
            values = self._column(array_of(table.column(options[form], form), form), form, space)
            if form == "heads":
                self._line = _core.Segments.heads(values)
            else:
                count = _count(options, "count")
                self._line, self.count = _core.Segments.ids(values, count, order), count
                self.checked_late = True
            return

        for number, key in enumerate(key_list(options[form], table.names)):
            name = key if isinstance(key, (str, int)) else getattr(key, "name", None)
            name = f"key_{number}" if name in (None, "", *self.keys) else name
            self.keys[name] = table.column(key, "the key")
        keys = self._combined = _core.combine_keys(
            key_columns(self.keys.values(), "the key", space)
        )
        runs = form == "runs"
        self._line = _core.Segments.runs(keys) if runs else _core.Segments.groups(keys, order)

    def _order(
        self, options: Mapping[str, Any], table: Table, space: ExecutionSpace
    ) -> _core.Tensor | None:
        if options.get("order_by") is None:
            return None
        keys = key_list(options["order_by"], table.names)
        columns = [table.column(key, "order_by") for key in keys]
        self._held.append(_core.rank_keys(key_columns(columns, "order_by", space, ordered=True)))
        return self._held[-1]

    def first_rows(self) -> Any:
        """Of each group or run, where its keys can be read."""
        keys = [_core.KeyColumn(self._combined, "the key")]
        return _core.find_runs(keys) if self.form == "runs" else _core.find_groups(keys)[1]

    def _column(self, array: Any, label: str, space: ExecutionSpace) -> _core.Tensor:
        tensor = space.view(array, label)
        if len(tensor.shape) != 1:
            raise ArgumentError("segments", f"{label} must have one dimension, not {tensor.shape}")
        self._held.append(tensor)
        return tensor

    def _bounds(self, given: Any, label: str, space: ExecutionSpace) -> _core.Tensor:
        array = array_of(given, label)
        if isinstance(array, np.ndarray):
            array = np.ascontiguousarray(array, np.int64 if array.size == 0 else None)
            self.checked_late |= label == "ranges"
        else:
            self.checked_late = True
        return self._column(array, label, space)


def axis_of(given: Any, shape: tuple[int, ...]) -> int:
    axis = operator.index(given)
    if not -len(shape) <= axis < len(shape):
        raise ArgumentError("segments", f"an array of {len(shape)} dimensions has no axis {axis}")
    return axis % len(shape)


def _count(options: Mapping[str, Any], name: str) -> int:
    count = operator.index(options[name])
    if not 0 <= count < 2**63:
        raise ArgumentError("segments", f"the {name} cannot be {count}")
    return count
