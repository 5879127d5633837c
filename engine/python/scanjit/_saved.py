"""A stream's state as the library hands it over, and keys as people write them."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from . import _core
from ._arrays import library_of
from ._errors import ArgumentError, OperatorError, listed
from ._keys import key_values
from ._table import Table
from ._times import time_of

#: For each column, its name, an array or a list of texts, and a flag for each row if any is null.
Columns = list[tuple[str, Any, list[bool]]]

_EXACT_DIGITS = 15  # Of an integer in a float64.


def as_table(columns: Columns, times: Mapping[str, str], library: str) -> Any:
    """A frame of that library, or else a mapping of NumPy's arrays."""
    table = {}
    for name, values, nulls in columns:
        array = np.array(values, object if nulls or isinstance(values, list) else None)
        if nulls:
            array[nulls] = None
        table[name] = array.view(times[name]) if name in times else array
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


class Waiting:
    """Stands in for the library's stream until a batch says what types the operator has. A loaded
    state stays as it was read, so that no guess at those can round it."""

    def __init__(
        self, make: Callable[[str], _core.Stream], names: list[str], columns: Columns | None
    ) -> None:
        """`make` gives a stream for inputs of one type."""
        self._make, self._names, self.columns = make, names, columns

    def with_maker(self, make: Callable[[str], _core.Stream]) -> "Waiting":
        other = Waiting(make, self._names, self.columns)
        if self.columns is not None:
            other._guess(self.columns)
        return other

    def load(self, path: str | os.PathLike[str]) -> None:
        columns = _core.read_state(path)
        self._guess(columns, path)
        self.columns = columns

    def save(self, path: str | os.PathLike[str]) -> None:
        _core.write_state(path, self.columns or self.state([]))

    def state(self, keys: list[_core.KeyColumn]) -> Columns:
        if (guess := self._guess(self.columns)) is not None:
            return guess.state(keys)
        if keys or self.columns is None:
            raise ArgumentError(
                "state", "before the first batch, the state's types need the stream's 'types'"
            )
        return self.columns

    def size(self) -> int:
        keys = self._keys()
        return len(keys[0]) if keys else 0

    def erase(self, keys: list[_core.KeyColumn]) -> int:
        if not (self.columns and (own := self._keys())):
            return 0
        numbers, gone = _core.number_keys([key_values(own, "the key"), keys])
        rows = np.flatnonzero(~np.isin(numbers, gone))
        self.columns = [
            (name, _take(values, rows), nulls and _take(nulls, rows))
            for name, values, nulls in self.columns
        ]
        return len(numbers) - len(rows)

    def _keys(self) -> list[Any]:
        """With no names for them, they are the columns that a state without keys lacks."""
        if self.columns is None:
            return []
        table, names = as_table(self.columns, {}, "numpy"), self._names
        if not names and (blank := self._guess(None)) is not None:
            names = sorted(table.keys() - {name for name, _, _ in blank.state([])})
        return [table[name] for name in names if name in table]

    def _guess(self, columns: Columns | None, path: Any = None) -> _core.Stream | None:
        """A stream with that state, for the first type that suits; none if none compiles."""
        types, refusal = ["float64", "int64", "uint64"], None
        texts = (
            cell for _, values, _ in columns or () if isinstance(values, list) for cell in values
        )
        if any(len(cell) > _EXACT_DIGITS and cell[1:].isdigit() for cell in texts):
            types.append(types.pop(0))
        for type in types:
            try:
                stream = self._make(type)
            except (OperatorError, TypeError):
                continue
            try:
                if path is not None:
                    stream.load(path)
                elif columns is not None:
                    stream.restore(columns)
                return stream
            except ArgumentError as error:
                refusal = refusal or error
        if refusal:
            raise refusal
        return None


def _take(values: Any, rows: Any) -> Any:
    return [values[row] for row in rows] if isinstance(values, list) else values[rows]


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
