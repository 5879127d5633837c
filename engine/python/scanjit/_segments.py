"""The keywords that divide rows into segments, as the library's forms."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _core
from ._arrays import ExecutionSpace
from ._errors import ArgumentError
from ._keys import key_columns
from ._table import Table, array_of

_FORMS = frozenset(["by", "runs", "heads", "ids", "offsets", "ranges", "length", "axis"])


def form_of(options: Mapping[str, Any]) -> str | None:
    form = None
    for name, value in options.items():
        if name in _FORMS and value is not None:
            if form:
                raise ArgumentError("combination", f"{form!r} and {name!r} both give the segments")
            form = name
    if options.get("order_by") is not None and form not in ("by", "ids"):
        raise ArgumentError("combination", "'order_by' goes with 'by' or 'ids'")
    if (options.get("count") is not None) != (form == "ids"):
        raise ArgumentError("combination", "'ids' and their 'count' go together")
    return form


def key_list(given: Any, names: Sequence[Any] | None = ()) -> Sequence[Any]:
    """Keys are a column, a name, or a list of those. `names` are the data's, if it has any."""
    if not isinstance(given, list | tuple):
        return [given]
    # A list of plain values is one column, unless they could be meant as names.
    values = all(np.isscalar(each) for each in given)
    if values and names is not None:
        values = not given or not all(isinstance(each, str) or each in names for each in given)
    return [given] if values else given


def key_names(options: Mapping[str, Any]) -> list[Any]:
    forms = ("by", "runs", "heads", "ids", "order_by")
    keys = (key for form in forms if form in options for key in key_list(options[form]))
    return [key for key in keys if isinstance(key, str | int)]


class Layout:
    """The segments of one call."""

    __slots__ = ("form", "segments", "shape", "keys", "checked_late", "_held", "_combined")

    def __init__(
        self,
        form: str | None,
        options: Mapping[str, Any],
        table: Table,
        space: ExecutionSpace,
        shape: tuple[int, ...],
    ) -> None:
        self.form = form
        #: Of an array with a value for each segment; none where the data decides their number.
        self.shape: tuple[int, ...] | None = None
        #: The caller's own key columns, by name.
        self.keys: dict[Any, Any] = {}
        #: Whether only a GPU can tell that the segments are bad.
        self.checked_late = False
        self._held: list[_core.Tensor] = []

        if form != "axis" and len(shape) != 1:
            raise ArgumentError(
                "segments",
                f"the data has {len(shape)} dimensions, so it needs an axis to run along",
            )
        if form is None:
            self.segments, self.shape = _core.Segments(), (1,)
        elif form == "axis":
            axis = axis_of(options["axis"], shape)
            self.segments = _core.Segments.axis(shape, axis)
            self.shape = shape[:axis] + shape[axis + 1 :] or (1,)
        elif form == "length":
            length = _count(options, "length")
            self.segments = _core.Segments.length(length)
            self.shape = (-(-shape[0] // max(length, 1)),)
        elif form == "offsets":
            offsets = self._bounds(options["offsets"], "offsets", space)
            self.segments = _core.Segments.offsets(offsets)
            self.shape = (max(offsets.shape[0] - 1, 0),)
        elif form == "ranges":
            if len(options["ranges"]) not in (2, 3):
                raise ArgumentError("segments", "ranges are (begin, end[, output_begin])")
            bounds = [self._bounds(each, "ranges", space) for each in options["ranges"]]
            self.segments, self.shape = _core.Segments.ranges(*bounds), bounds[0].shape
        else:
            self._from_rows(form, options, table, space)

    def _from_rows(
        self, form: str, options: Mapping[str, Any], table: Table, space: ExecutionSpace
    ) -> None:
        order = None
        if options.get("order_by") is not None:
            columns = [
                table.column(key, "order_by") for key in key_list(options["order_by"], table.names)
            ]
            order = _core.rank_keys(key_columns(columns, "order_by", space, ordered=True))
            self._held.append(order)
        if form in ("heads", "ids"):
            values = self._column(array_of(table.column(options[form], form), form), form, space)
            if form == "heads":
                self.segments = _core.Segments.heads(values)
            else:
                count = _count(options, "count")
                self.segments, self.shape = _core.Segments.ids(values, count, order), (count,)
                self.checked_late = True
            return

        for number, key in enumerate(key_list(options[form], table.names)):
            name = key if isinstance(key, str | int) else getattr(key, "name", None)
            name = f"key_{number}" if name in (None, "", *self.keys) else name
            self.keys[name] = table.column(key, "the key")
        keys = self._combined = _core.combine_keys(
            key_columns(self.keys.values(), "the key", space)
        )
        runs = form == "runs"
        self.segments = _core.Segments.runs(keys) if runs else _core.Segments.groups(keys, order)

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
