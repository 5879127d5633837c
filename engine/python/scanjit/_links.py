"""Which segments of one partition go on in the next. Only keys need pandas."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from . import _core
from ._arrays import HOST, library_of
from ._keys import key_columns, keys_at
from ._pandas import PANDAS
from ._results import Holder, Result

#: For each variable and for `started`, an array with a value for each segment.
State = dict[str, Any]


class Link(NamedTuple):
    """Between a partition's own segments and the carried ones, which are all that may go on."""

    sources: Any  #: For each of its own, the place among those carried in, or -1 if it is new.
    kept: Any  #: For each that is carried out, the place among those carried in and then its own.
    keys: Any  #: Of those carried out.

    @classmethod
    def of_axis(cls, before: Self | None, count: int) -> Self:
        if before is None:
            return cls(np.full(count, -1), np.arange(count), None)
        return cls(np.arange(count), count + np.arange(count), None)

    @classmethod
    def of_keys(cls, before: Self | None, keys: Any, form: str, reverse: bool) -> Self:
        known = before.keys if before else keys.iloc[:0]
        order = slice(None, None, -1 if reverse else 1)
        both = _joined([known, keys.iloc[order]])
        numbers, _ = _numbered(form, _columns(both))
        own = numbers[len(known) :][order]
        # Of runs, only the last can go on.
        latest = last_rows(numbers)[-1 if form == "runs" else 0 :]
        places = np.concatenate([np.arange(len(known)), len(known) + np.arange(len(keys))[order]])
        return cls(np.where(own < len(known), own, -1), places[latest], both.iloc[latest])

    def entering(self, carried: State, blank: State) -> State:
        return _taken(carried, blank, self.sources)

    def carried(self, carried: State, leaving: State) -> State:
        return _taken(carried, leaving, self.kept)


def number_rows(form: str, columns: Sequence[Any]) -> tuple[Any, dict[str, Any]]:
    """The keys of a partition's segments, and the keywords that give a call those segments."""
    import pandas as pd

    numbers, rows = _numbered(form, columns)
    keys = pd.DataFrame({i: _keys_at(column, rows) for i, column in enumerate(columns)})
    if form == "runs":
        return keys, {"offsets": np.append(rows, len(numbers))}
    return keys, {"ids": numbers, "count": len(rows)}


def number_segments(keys: Sequence[Any], form: str) -> tuple[Any, Any]:
    """From each partition's keys, those of the whole segments, and the segment of each."""
    every = _joined(keys)
    numbers, rows = _numbered(form, _columns(every))
    return every.iloc[rows], numbers


def last_rows(numbers: Any, nulls: Any = None, reverse: bool = False) -> Any:
    """Where each number last appears; if it can, where it is not null."""
    count = len(numbers)
    ranks = np.arange(count)[:: -1 if reverse else 1] + (0 if nulls is None else count * ~nulls)
    best = np.zeros(numbers.max(initial=-1) + 1, np.int64)
    np.maximum.at(best, numbers, ranks)
    rows = best % max(count, 1)
    return count - 1 - rows if reverse else rows


def _keys_at(column: Any, rows: Any) -> Any:
    if library_of(column) == "pandas":
        return PANDAS.take(column.array, rows)
    keys = keys_at(column, rows)
    is_masked = isinstance(keys, np.ma.MaskedArray)
    return PANDAS.own(Result(keys.data, keys.mask, None, Holder.MASKED), "") if is_masked else keys


def _taken(first: State, then: State, places: Any) -> State:
    return {name: np.concatenate([first[name], then[name]])[places] for name in first}


def _joined(keys: Sequence[Any]) -> Any:
    import pandas as pd

    # An empty partition's types are often only a guess.
    return pd.concat([each for each in keys if len(each)] or keys[-1:], ignore_index=True)


def _columns(keys: Any) -> list[Any]:
    return [column for _, column in keys.items()]


def _numbered(form: str, columns: Sequence[Any]) -> tuple[Any, Any]:
    """Each row's group or run, numbered by first appearance, and the first row of each."""
    keys = key_columns(columns, "the key", HOST)
    if form != "runs":
        return _core.find_groups(keys)
    rows = _core.find_runs(keys)
    return np.repeat(np.arange(len(rows)), np.diff(rows, append=len(columns[0]))), rows
