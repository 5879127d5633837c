"""Outputs that are more than numbers, since they are times or can be null, and their two forms.

Those are NumPy's and Arrow's. _frames.py makes each library's own columns from one of them.
"""

import enum
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from . import _core
from ._errors import ArgumentError

_ARROW_UNITS = {"s": "s", "ms": "m", "us": "u", "ns": "n"}


class Holder(enum.IntEnum):
    """How a column holds a null. A result takes the highest of its inputs'."""

    PLAIN = 0  #: Only as NaN or NaT.
    MASKED = 1
    ARROW = 2


class Time(NamedTuple):
    """What a column's ticks stand for."""

    type: str  #: NumPy's name for it. A time of day is a time on the day of the epoch.
    format: str = ""  #: Arrow's, if the column is.
    zone: Any = None  #: Its name, or pandas' own object.

    @classmethod
    def of_arrow(cls, format: str, unit: str) -> Self:
        kind = "timedelta64" if format.startswith("tD") else "datetime64"
        return cls(f"{kind}[{unit}]", format, format[4:] or None)

    @classmethod
    def of_output(cls, type: str, origins: Iterable[Self]) -> Self:
        """In the first zone that those have. It is a date or a time of day only if they all are."""
        alike = [each.in_unit(type) for each in origins if each.type[0] == type[0]]
        formats = {each.format for each in alike}
        zone = next((each.zone for each in alike if each.zone), None)
        return cls(type, formats.pop() if len(formats) == 1 else "", zone)

    def in_unit(self, type: str) -> Self:
        if self.format.startswith("tt"):
            return self._replace(type=type, format="tt")
        return self if type == self.type else self._replace(type=type, format="")

    @property
    def unit(self) -> str:
        """Such as `ns` or `15m`."""
        return self.type.partition("[")[2].removesuffix("]")


class Result(NamedTuple):
    values: Any  #: For times, their ticks.
    nulls: Any = None  #: A flag for each row, if any can be null. No other result has them.
    time: Time | None = None
    holder: Holder = Holder.PLAIN


def numpy_of(result: Any, name: Any) -> Any:
    """A `Result` as an array, which is masked if the inputs could hold nulls. Others pass."""
    if not isinstance(result, Result):
        return result
    values, nulls, time, holder = result
    if isinstance(values, np.ndarray):
        if time:
            values = values.view(time.type)
            if nulls is not None:
                values[nulls] = "NaT"
        if nulls is not None and holder:
            return np.ma.MaskedArray(values, flags_for(values, nulls))
    type = str(values.dtype)
    if nulls is None or time or "float" in type or "complex" in type or not nulls.any():
        return values
    raise ArgumentError(
        "null",
        f"the output {name!r} has nulls ({int(nulls.sum())}), which an array of {type} cannot "
        "hold. With nulls='hold' and no min_rows, only rows before a segment's first value are "
        "null; or pass a masked array or a frame, or make the output floating-point",
    )


def flags_for(values: Any, nulls: Any) -> Any:
    """The mask of an output, whose rows may have several elements."""
    if nulls.shape == values.shape:
        return nulls
    mask = np.empty(values.shape, bool)
    mask.T[...] = nulls.T
    return mask


def frame_times(result: Result, name: Any, dates: bool) -> Any:
    """NumPy's times in a unit that frames have, which for `dates` may be days."""
    times = numpy_of(result._replace(holder=Holder.PLAIN), name)
    kind = times.dtype.kind
    for unit in ("D",) * (dates and kind == "M") + tuple(_ARROW_UNITS):
        if np.can_cast(times.dtype, f"{kind}8[{unit}]"):
            return times.astype(f"{kind}8[{unit}]", copy=False)
    raise ArgumentError(
        "column-type", f"the output {name!r} is {times.dtype}, a unit that no frame has"
    )


def arrow_of(result: Result, name: Any) -> _core.ArrowResult:
    """It shares the memory of the values."""
    values, nulls, time, _ = result
    format = ""
    if time:
        times = frame_times(result, name, dates=True)
        format, nulls, values = _format_of(times.dtype, time), np.isnat(times), times.view(np.int64)
        if format.startswith("tt"):
            values = values % _core.ticks_in("1d", np.datetime_data(times.dtype)[0])
    flags = None if nulls is None else _core.Tensor(nulls, False)
    return _core.ArrowResult(str(name), _core.Tensor(values, False), flags, format)


def _format_of(dtype: Any, time: Time) -> str:
    unit = _ARROW_UNITS.get(np.datetime_data(dtype)[0])
    if unit is None:
        return "tdD"
    if dtype.kind == "m":
        return f"tD{unit}"
    if time.format.startswith("tt"):
        return f"tt{unit}"
    return "tdm" if time.format == "tdm" else f"ts{unit}:{time.zone or ''}"
