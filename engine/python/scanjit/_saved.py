"""A stream's state as the library hands it over, and keys as people write them."""

import contextlib
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _core
from ._arrays import library_of
from ._columns import FRAMES
from ._errors import ArgumentError, listed
from ._keys import key_values
from ._results import Result, Time, numpy_of
from ._segments import is_one_key
from ._table import Table
from ._times import time_of

#: For each column, its name, an array or a list of texts, and a flag for each row if any is null.
Columns = list[tuple[str, Any, list[bool]]]


def as_table(
    columns: Columns, times: Mapping[str, str], library: str, keys: Sequence[Time | None] = ()
) -> Any:
    """A frame of that library, or else a mapping of NumPy's arrays. `keys` come first."""
    is_frame = library in ("pandas", "polars", "pyarrow")
    own = FRAMES[library].own if is_frame else numpy_of
    table = {}
    for name, values, nulls in columns:
        has_nan = library == "pandas" and not isinstance(values, list) and values.dtype.kind == "f"
        array = np.array(
            values, object if (nulls and not has_nan) or isinstance(values, list) else None
        )
        if nulls:
            array[nulls] = None
        if array.dtype == object:
            table[name] = array.tolist() if library in ("polars", "pyarrow") else array
        else:
            table[name] = (
                own(Result(array, None, Time(times[name])), name) if name in times else array
            )
    for name, time in zip(list(table), keys, strict=False):
        with contextlib.suppress(ValueError):  # Earlier batches may have had other keys.
            if time:
                table[name] = own(_as_times(list(table[name]), time), name)
    if not is_frame:
        return table
    module = sys.modules[library]
    return module.table(table) if library == "pyarrow" else module.DataFrame(table)


def _as_times(keys: list[Any], time: Time) -> Result:
    """From ISO text, or for durations from nanoseconds."""
    if time.type.startswith("date"):
        if not all(key is None or "-" in str(key)[1:] for key in keys):
            raise ValueError("NumPy would take a number for a year")
        times = np.array(keys, "M8")
    else:
        times = np.array([key if key is None else int(key) for key in keys], "m8[ns]")
    if np.array_equal(times.astype(time.type), times, equal_nan=True):
        times = times.astype(time.type)
    return Result(times.view(np.int64), None, time.in_unit(times.dtype.name))


def keys_from(given: Any, names: Sequence[Any], library: str) -> list[_core.KeyColumn]:
    """One key, a list or a column of them, or a table. A key of several columns is a tuple.

    `library` is that of the batches, which decides whether a NaN is the null key.
    """
    columns = _columns_in(given, names)
    if library == "pandas":
        series = sys.modules[library].Series
        columns = [
            series(each)
            if type(each) is np.ndarray and each.ndim == 1 and each.dtype.kind == "f"
            else each
            for each in columns
        ]
    return key_values(columns, "the key")


def _columns_in(given: Any, names: Sequence[Any]) -> list[Any]:
    several = len(names) > 1
    if is_one_key(given) or (several and isinstance(given, tuple) and not _are_rows(given)):
        given = [given]
    table = Table(given)
    if table.names is not None:
        return [table.column(name, "the key") for name in names or table.names]
    if library_of(table.data) != "builtins":
        return [table.data]
    rows = list(given)
    if not (several or (rows and not names and _are_rows(rows))):
        return [_column_of(rows)]
    width = len(names) or len(rows[0])
    if not _are_rows(rows) or any(len(row) != width for row in rows):
        raise ArgumentError(
            "segments", f"each key is a tuple of {listed(names) if names else width}"
        )
    return [_column_of([row[i] for row in rows]) for i in range(width)]


def _are_rows(keys: Sequence[Any]) -> bool:
    return all(isinstance(key, tuple | list) for key in keys)


def _column_of(keys: list[Any]) -> Any:
    if (times := time_of(keys)) is not None:
        return times
    if len({type(key) for key in keys}) == 1 and isinstance(
        keys[0], bool | float | np.number | np.bool_
    ):
        return np.array(keys)
    return np.fromiter(keys, object)
