"""The keywords `window`, `on` and `min_rows`, as the library's window."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._arrays import ExecutionSpace, library_of
from ._columns import Values, check_numbers, values_of
from ._errors import ArgumentError
from ._results import Time
from ._shapes import Shape
from ._table import Table
from ._times import time_of

_KEYWORDS = ("window", "on", "min_rows")


def has_window(options: Mapping[str, Any]) -> bool:
    return not options.keys().isdisjoint(_KEYWORDS) and any(
        options.get(name) is not None for name in _KEYWORDS
    )


class Window:
    """Holds the column that a request points to."""

    def __init__(
        self, options: Mapping[str, Any], table: Table, space: ExecutionSpace, rows: Shape
    ) -> None:
        width, on, least = (options.get(name) for name in _KEYWORDS)
        if width is None:
            given = "min_rows" if on is None else "on"
            raise ArgumentError("combination", f"{given!r} goes with 'window'")
        self.min_rows = 1 if least is None else least
        if not _is_number(self.min_rows, numbers.Integral) or not 0 <= self.min_rows < 2**63:
            raise ArgumentError("window", f"min_rows is a number of rows, not {least!r}")
        self._width = _width_of(width)
        if on is None and isinstance(self._width, str):
            on = _index_of_times(table, width)

        #: What the ticks of `on` are, if it has times.
        self.time: Time | None = None
        self._on = None if on is None else self._column(table.column(on, "'on'"), space, rows)
        if isinstance(self._width, str) != bool(self.time):
            has, needs = (
                ("times", "a duration such as '30min'") if self.time else ("numbers", "a number")
            )
            raise ArgumentError(
                "window", f"'on' has {has}, so the window is {needs}, not {width!r}"
            )
        if isinstance(self._width, str) and self.time:
            self._width = _core.ticks_in(self._width, self.time.unit)

    def add_to(self, request: _core.Request) -> None:
        assert not isinstance(self._width, str)
        request.set_window(self._width, self._on, int(self.min_rows))

    def _column(self, column: Any, space: ExecutionSpace, rows: Shape) -> _core.Tensor:
        values = values_of(column, "'on'")
        if isinstance(self._width, str) and not values.time and values.array.shape == (0,):
            values = Values(np.empty(0, np.int64), time=Time("datetime64[ns]"))
        check_numbers(column, values.array, "'on'")
        if (nulls := values.nulls()) is not None:
            raise ArgumentError("null", f"'on' has nulls ({nulls.sum()}); fill or drop them")
        self.time, tensor = values.time, space.view(values.array, "'on'")
        if len(tensor.shape) == 1:
            return tensor
        if tensor.shape != rows:
            raise ArgumentError(
                "window", f"'on' must have one dimension or the shape {rows}, not {tensor.shape}"
            )
        return space.view(values.array.reshape(-1), "'on'")


def _is_number(value: Any, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool | np.timedelta64)


def _width_of(given: Any) -> float | str:
    """A number, or a duration in words."""
    if isinstance(given, str):
        return given
    if _is_number(given, numbers.Real):
        return int(given) if isinstance(given, numbers.Integral) else float(given)
    if isinstance(duration := time_of(given), np.timedelta64) and duration.view(np.int64) > 0:
        unit, multiple = np.datetime_data(duration.dtype)
        return f"{int(duration.view(np.int64)) * multiple}{unit}"
    raise ArgumentError(
        "window",
        f"a window is a number, a positive timedelta or text such as '30min', not {given!r}",
    )


def _index_of_times(table: Table, width: Any) -> Any:
    """As in pandas' `rolling`."""
    index = getattr(table.data, "index", None) if library_of(table.data) == "pandas" else None
    if index is None or index.dtype.kind not in "mM":
        raise ArgumentError("window", f"a window of {width!r} needs 'on', a column of times")
    return index
