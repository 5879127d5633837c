"""Times and durations, which go by NumPy's names for their types and are computed as ticks."""

import datetime
import sys
from typing import Any, NamedTuple

import numpy as np

from ._errors import ArgumentError

#: The ticks of NaT, in every unit.
NAT = -(2**63)


#: The length of each unit. Those of a month and a year are averages.
ATTOSECONDS = {
    unit: 1000**i for i, unit in enumerate(("as", "fs", "ps", "ns", "us", "ms", "s"))
} | {
    unit: seconds * 10**18
    for unit, seconds in zip(
        "mhDWMY", (60, 3600, 86_400, 604_800, 2_629_746, 31_556_952), strict=True
    )
}


class Reach(NamedTuple):
    """All that the code depends on in a time, or in an array of them."""

    too_fine: int  #: The length of the longest unit that cannot count so far in 64 bits, or 0.
    has_nat: bool

    def fits(self, type: str) -> bool:
        return not self.too_fine or tick_of(type) > self.too_fine


def reach_of(times: Any) -> Reach:
    ticks = own_ticks(times)
    if type(ticks) is int:
        most = 0 if ticks == NAT else abs(ticks)
    else:
        most = int(np.abs(ticks).max(initial=0))  # That of NaT is negative.
    least_tick = most * tick_of(times.dtype) >> 63
    too_fine = max((each for each in ATTOSECONDS.values() if each <= least_tick), default=0)
    return Reach(too_fine, has_nat(ticks))


def tick_of(type: Any) -> int:
    """In attoseconds, or 0 if it has no unit."""
    unit, count = np.datetime_data(type)
    return ATTOSECONDS.get(unit, 0) * count


def is_time(type: str) -> bool:
    """Whether it is such as `datetime64[ns]` or `timedelta64[D]`."""
    return type.startswith(("datetime64", "timedelta64"))


def in_unit(type: str, unit: str) -> str:
    """The same kind of time in that unit, if it is a time and that is one unit."""
    return f"{type.partition('[')[0]}[{unit}]" if is_time(type) and " " not in unit else type


def as_ticks(type: str) -> str:
    """The type that the library sees."""
    return "int64" if is_time(type) else type


def time_of(value: Any) -> Any:
    """Any library's times or durations as NumPy's, and in UTC; none if it is anything else."""
    if isinstance(value, datetime.date | datetime.timedelta):
        return _scalar_of(value)
    if isinstance(value, list | tuple):
        if not value or time_of(value[0]) is None:
            return None
        times = [time_of(each) for each in value]
        kinds = {None if each is None else each.dtype.kind for each in times}
        return np.array(times) if len(kinds) == 1 else None
    if isinstance(value, np.ndarray | np.generic):
        return value if value.dtype.kind in "mM" else None
    own: Any = getattr(value, "dtype", getattr(value, "type", ""))
    if not str(own).lower().startswith(("date", "timedelta", "timestamp", "duration")):
        return None
    # With a zone, pandas would give objects.
    array = np.asarray(value, f"datetime64[{own.unit}]" if getattr(own, "tz", None) else None)
    return array if array.dtype.kind in "mM" else time_of(array.tolist())


def _scalar_of(value: datetime.date | datetime.timedelta) -> Any:
    if "pandas" in sys.modules and hasattr(value, "asm8"):  # Which keeps the nanoseconds.
        return np.datetime64("NaT") if value is sys.modules["pandas"].NaT else value.asm8
    if isinstance(value, datetime.timedelta):
        return np.timedelta64(value)
    if isinstance(value, datetime.datetime) and value.tzinfo:
        value = value.astimezone(datetime.UTC).replace(tzinfo=None)
    return np.datetime64(value)


def own_ticks(value: Any) -> Any:
    """Times as the ticks of their own unit, and anything else as it is."""
    if isinstance(value, int | float) or (times := time_of(value)) is None:
        return value
    ticks = times.view(np.int64) if times.dtype.isnative else times.astype(np.int64)
    return ticks if ticks.ndim else int(ticks)


def has_nat(value: Any) -> bool:
    """In times, or in their ticks."""
    ticks = own_ticks(value)
    return ticks == NAT if type(ticks) is int else bool(np.any(np.asarray(ticks) == NAT))


def ticks_of(value: Any, type: str, label: str) -> Any:
    """Times as a number, or an `int64` array, of this type's ticks. Integers are ticks already."""
    times = time_of(value)
    if times is None:
        return value
    if times.dtype.kind != np.dtype(type).kind and not np.isnat(times).all():
        raise ArgumentError("parameter-value", f"{label} is {times.dtype}, not {type}")
    converted = times.astype(type)
    if not np.array_equal(converted.astype(times.dtype), times, equal_nan=True):
        raise ArgumentError("parameter-value", f"{label} is {type}, which cannot hold {value}")
    return own_ticks(converted)
