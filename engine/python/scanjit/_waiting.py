"""A stream before its first batch."""

import functools
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._errors import ArgumentError, OperatorError
from ._history import usual_type
from ._numerals import types_told
from ._saved import Columns, as_table
from ._scan import compile
from ._units import has_own_units, time_unit_in

_ROW = "scanjit_row"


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

    def saved(self) -> tuple[Columns, dict[str, str]]:
        """The columns to save, and the types of the arrays among them that are no keys."""
        columns, keys = self.columns or self.state([]), self.keys()
        return columns, {
            name: values.dtype.name
            for name, values, _ in columns
            if name not in keys and not isinstance(values, list)
        }

    def size(self) -> int:
        keys = list(self.keys().values())
        return len(keys[0]) if keys else 0

    def erase(self, keys: list[_core.KeyColumn]) -> int:
        if not (self.columns and (own := self.keys())):
            return 0
        # Only a stream knows a key's other spellings, so one is given their rows as its state.
        stream = _core.Stream(_counter(), list(own), "", False, False, False, None, False, 1)
        count = self.size()
        stream.restore(
            [each for each in self.columns if each[0] in own] + [(_ROW, np.arange(count), [])]
        )
        stream.erase(keys)
        rows: Any = stream.state([])[len(own)][1]
        self.columns = [
            (name, _take(values, rows), nulls and _take(nulls, rows))
            for name, values, nulls in self.columns
        ]
        return count - len(rows)

    def keys(self) -> dict[str, Any]:
        """With no names for them, they are the columns that a state without keys lacks."""
        if self.columns is None:
            return {}
        table, names = as_table(self.columns, {}, "numpy"), self._names
        if not names and (blank := self._guess(None)) is not None:
            unit, _ = time_unit_in(self.columns, [], self._entry)
            names = sorted(table.keys() - {unit, *(name for name, _, _ in blank.state([]))})
        return {name: table[name] for name in names if name in table}

    def _guess(self, columns: Columns | None, path: Any = None) -> _core.Stream | None:
        """A stream with that state, for the first type that suits; none if that cannot be told."""
        if has_own_units(columns or [], self._names, self._entry):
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


@functools.cache
def _counter() -> _core.Scan:
    source = f"struct Row {{ long {_ROW}; }}; Row step(Row row, long) {{ return row; }}"
    return compile(source)._operator.untyped().scan


def _take(values: Any, rows: Any) -> Any:
    return [values[row] for row in rows] if isinstance(values, list) else values[rows]
