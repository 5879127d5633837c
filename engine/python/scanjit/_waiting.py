"""A stream before its first batch."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._errors import ArgumentError, OperatorError
from ._history import usual_type
from ._keys import key_values
from ._numerals import types_told
from ._saved import Columns, as_table
from ._units import units_in


class Waiting:
    """Stands in for the library's stream until a batch says what types the operator has. A loaded
    state stays as it was read, so that no guess at those can round it."""

    def __init__(
        self,
        make: Callable[[str], _core.Stream],
        names: list[str],
        entry: str,
        columns: Columns | None,
    ) -> None:
        """`make` gives a stream for inputs of one type."""
        self._make, self._names, self._entry, self.columns = make, names, entry, columns

    def with_maker(self, make: Callable[[str], _core.Stream]) -> "Waiting":
        other = Waiting(make, self._names, self._entry, self.columns)
        if self.columns is not None:
            other._guess(self.columns)
        return other

    def load(self, columns: Columns, path: str | os.PathLike[str]) -> None:
        """`columns` were read from that path."""
        if (guess := self._guess(columns, path)) is not None:
            keys = {column[0]: column for column in guess.state([])[: len(self._names)]}
            columns = [
                keys.get(column[0], column) if column[0] in self._names else column
                for column in columns
            ]
        self.columns = columns

    def state(self, keys: list[_core.KeyColumn]) -> Columns:
        if (guess := self._guess(self.columns)) is not None:
            return guess.state(keys)
        if keys or self.columns is None:
            raise ArgumentError(
                "state", "before the first batch, the state's types need the stream's 'types'"
            )
        return self.columns

    def size(self) -> int:
        keys = list(self.keys().values())
        return len(keys[0]) if keys else 0

    def erase(self, keys: list[_core.KeyColumn]) -> int:
        if not (self.columns and (own := self.keys().values())):
            return 0
        numbers, gone = _core.number_keys([key_values(own, "the key"), keys])
        rows = np.flatnonzero(~np.isin(numbers, gone))
        self.columns = [
            (name, _take(values, rows), nulls and _take(nulls, rows))
            for name, values, nulls in self.columns
        ]
        return len(numbers) - len(rows)

    def keys(self) -> dict[str, Any]:
        """With no names for them, they are the columns that a state without keys lacks."""
        if self.columns is None:
            return {}
        table, names = as_table(self.columns, {}, "numpy"), self._names
        if not names and (blank := self._guess(None)) is not None:
            names = sorted(table.keys() - {name for name, _, _ in blank.state([])})
        return {name: table[name] for name in names if name in table}

    def _guess(self, columns: Columns | None, path: Any = None) -> _core.Stream | None:
        """A stream with that state, for the first type that suits; none if that cannot be told."""
        if not all(name.endswith("_past") for name in units_in(columns or [], self._names)):
            return None
        told = types_told(columns or [], self._names, self._entry)
        refusal = None
        for type in dict.fromkeys([usual_type(told), "float64", "int64", "uint64"]):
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
