"""A stream's state as the library hands it over, and keys as people write them."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _core
from ._arrays import library_of
from ._errors import ArgumentError, listed
from ._keys import key_values
from ._table import Table
from ._times import time_of

#: For each column, its name, an array or a list of texts, and a flag for each row if any is null.
Columns = list[tuple[str, Any, list[bool]]]


def as_table(columns: Columns, times: Mapping[str, str], library: str) -> Any:
    """A frame of that library, or else a mapping of NumPy's arrays."""
    table = {}
    for name, values, nulls in columns:
        array = np.array(values, object if nulls or isinstance(values, list) else None)
        if nulls:
            array[nulls] = None
        table[name] = array.view(times[name]) if name in times and array.dtype != object else array
    if library == "pandas":
        return sys.modules[library].DataFrame(table)
    if library not in ("polars", "pyarrow"):
        return table
    table = {name: each.tolist() if each.dtype == object else each for name, each in table.items()}
    return (
        sys.modules[library].DataFrame(table)
        if library == "polars"
        else sys.modules[library].table(table)
    )


def keys_from(given: Any, names: Sequence[Any]) -> list[_core.KeyColumn]:
    """One key, a list or a column of them, or a table. A key of several columns is a tuple."""
    several = len(names) > 1
    if (
        np.isscalar(given)
        or given is None
        or (several and isinstance(given, tuple) and not _are_rows(given))
    ):
        given = [given]
    table = Table(given)
    if table.names is not None:
        return key_values(
            [table.column(name, "the key") for name in names or table.names], "the key"
        )
    if library_of(table.data) != "builtins":
        return key_values([table.data], "the key")
    rows = list(given)
    if not (several or (rows and not names and _are_rows(rows))):
        return key_values([_column_of(rows)], "the key")
    width = len(names) or len(rows[0])
    if not _are_rows(rows) or any(len(row) != width for row in rows):
        raise ArgumentError(
            "segments", f"each key is a tuple of {listed(names) if names else width}"
        )
    return key_values([_column_of([row[i] for row in rows]) for i in range(width)], "the key")


def _are_rows(keys: Sequence[Any]) -> bool:
    return all(isinstance(key, tuple | list) for key in keys)


def _column_of(keys: list[Any]) -> Any:
    if (times := time_of(keys)) is not None:
        return times
    if len({type(key) for key in keys}) == 1 and isinstance(
        keys[0], bool | float | np.number | np.bool_
    ):
        return np.array(keys)
    return np.fromiter(
        (int(key) if isinstance(key, float) and key.is_integer() else key for key in keys), object
    )
