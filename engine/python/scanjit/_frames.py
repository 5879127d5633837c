"""Polars, PyArrow and other producers of Arrow: their columns, and results as their own types.

The library reads whatever is in Arrow's layout, so no rule about types or nulls is here. Each
frame library is imported only once the caller has passed one of its objects.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._arrays import library_of
from ._arrow import ArrowData, column_of, is_arrow, table_of
from ._errors import ArgumentError
from ._results import Holder, Result, Time, arrow_of, numpy_of
from ._versions import OLDEST_FOR_POLARS_FRAMES, require_recent

Columns = dict[Any, Any]


def spread(values: Any, nulls: Any) -> Any:
    """`values` in the rows that are not null, since NumPy has no integer for those."""
    array = np.zeros(len(nulls), values.dtype)
    array[~nulls] = values
    return array


def beside(keys: Columns, outputs: Columns) -> Columns:
    """Keys and outputs as one frame's columns. A name that is taken gets `_out`."""
    columns = dict(keys)
    for name, values in outputs.items():
        while name in columns:
            name = f"{name}_out"
        columns[name] = values
    return columns


def several_columns(name: Any) -> ArgumentError:
    return ArgumentError("duplicate-name", f"the frame has several columns called {name!r}")


class Frames:
    """One library's frames and series. This base serves any other producer of Arrow's data."""

    holder = Holder.ARROW

    def names(self, data: Any) -> Sequence[Any] | None:
        """A frame's columns; none for a series."""
        is_table = isinstance(data, _core.ArrowTable)
        return [column.name for column in data.columns()] if is_table else None

    def column(self, frame: Any, name: Any) -> Any:
        found = [column for column in frame.columns() if column.name == name]
        if len(found) > 1:
            raise several_columns(name)
        return found[0]

    def unwrapped(self, column: Any) -> Any:
        """What holds its values: something of Arrow's, or of NumPy's."""
        return column

    def stand_in(self, key: Any, ordered: bool) -> Any:
        """The key, or its library's codes for it, which also sort as it does if `ordered`."""
        return key

    def own(self, result: Any, name: Any) -> Any:
        """A `Result`, or an array, as something that the next two take for a column."""
        return arrow_of(result if isinstance(result, Result) else Result(result), name)

    def wrap(self, outputs: Columns, like: Any, aligned: bool) -> Any:
        """A series or a frame. If `aligned`, its rows are those of `like`."""
        return ArrowData(outputs if len(outputs) > 1 else next(iter(outputs.values())))

    def wrap_groups(self, outputs: Columns, like: Any, keys: Columns) -> Any:
        """A row for each group."""
        return ArrowData(beside(keys, outputs))

    def takes(self, key: Any) -> bool:
        """Whether it is a column that `take` can read."""
        return isinstance(key, _core.ArrowColumn) or is_arrow(key)

    def adopt(self, keys: Any, name: Any) -> Any:
        """A NumPy array of keys as a column."""
        if keys.dtype.kind in "mM":
            return self.own(Result(keys.view(np.int64), None, Time(keys.dtype.name)), name)
        if keys.dtype.kind not in "biuf":
            raise ArgumentError("array", f"the key {name!r} must be Arrow's, as the data is")
        return self.own(keys, name)

    def take(self, key: Any, rows: Any) -> Any:
        """Some rows of one of its own columns, in ascending order."""
        column = key if isinstance(key, _core.ArrowColumn) else column_of(key, "the key")
        return column.take(rows)

    def scalar(self, result: Result, name: Any) -> Any:
        """The one value of a result that is a time or a null."""
        return None if result.nulls is not None and result.nulls[0] else numpy_of(result, name)[0]


class PyArrow(Frames):
    def names(self, data: Any) -> Sequence[Any] | None:
        names: list[str] | None = getattr(data, "column_names", None)
        return getattr(getattr(data, "type", None), "names", None) if names is None else names

    def column(self, frame: Any, name: Any) -> Any:
        if hasattr(frame, "type"):
            return super().column(table_of(frame), name)
        try:
            return frame.column(name)
        except KeyError:
            raise several_columns(name) from None

    def own(self, result: Any, name: Any) -> Any:
        import pyarrow as pa

        return pa.array(arrow_of(result, name) if isinstance(result, Result) else result)

    def wrap(self, outputs: Columns, like: Any, aligned: bool) -> Any:
        import pyarrow as pa

        if len(outputs) > 1:
            return self.wrap_groups(outputs, like, {})
        (array,) = outputs.values()
        return array if isinstance(like, pa.Array | pa.RecordBatch) else pa.chunked_array([array])

    def wrap_groups(self, outputs: Columns, like: Any, keys: Columns) -> Any:
        import pyarrow as pa

        table = pa.table({str(name): column for name, column in beside(keys, outputs).items()})
        if not isinstance(like, pa.Array | pa.RecordBatch):
            return table
        return pa.record_batch([each.combine_chunks() for each in table.columns], table.schema)

    def takes(self, key: Any) -> bool:
        return library_of(key) == "pyarrow"

    def adopt(self, keys: Any, name: Any) -> Any:
        return keys

    def take(self, key: Any, rows: Any) -> Any:
        import pyarrow as pa

        # PyArrow takes neither from views, nor from every mix of dictionaries.
        if key.type in (pa.string_view(), pa.binary_view()):
            return pa.array(super().take(key, rows)).cast(key.type)
        taken, first = [], 0
        for chunk in getattr(key, "chunks", [key]):
            begin, end = np.searchsorted(rows, [first, first + len(chunk)])
            taken.append(chunk.take(rows[begin:end] - first))
            first += len(chunk)
        return pa.chunked_array(taken, key.type)

    def scalar(self, result: Result, name: Any) -> Any:
        return self.own(result, name)[0].as_py()


def _type_of(series: Any) -> str:
    return type(getattr(series, "dtype", None)).__name__


class Polars(Frames):
    def names(self, data: Any) -> Sequence[Any] | None:
        import polars as pl

        require_recent("polars", OLDEST_FOR_POLARS_FRAMES)
        if isinstance(data, pl.DataFrame):
            names: list[str] = data.columns
            return names
        if not isinstance(data, pl.Series):
            raise TypeError(
                "scanjit takes a Polars DataFrame, Series or expression; for a lazy frame pass "
                "pl.col(...) and put the result in with_columns, or call collect() first"
            )
        return data.struct.fields if _type_of(data) == "Struct" else None

    def column(self, frame: Any, name: Any) -> Any:
        return frame.get_column(name) if hasattr(frame, "get_column") else frame.struct.field(name)

    def unwrapped(self, column: Any) -> Any:
        # Arrow would get the addresses of objects.
        return column.to_numpy() if _type_of(column) == "Object" else column

    def stand_in(self, key: Any, ordered: bool) -> Any:
        # To export one of these, Polars would number its rows afresh.
        has_codes = _type_of(key) in (("Enum",) if ordered else ("Enum", "Categorical"))
        return key.to_physical() if has_codes else key

    def own(self, result: Any, name: Any) -> Any:
        import polars as pl

        return (
            pl.Series(str(name), arrow_of(result, name)) if isinstance(result, Result) else result
        )

    def wrap(self, outputs: Columns, like: Any, aligned: bool) -> Any:
        import polars as pl

        if len(outputs) > 1:
            return pl.DataFrame(outputs)
        ((name, values),) = outputs.items()
        return pl.Series(like.name if isinstance(like, pl.Series) else name, values)

    def wrap_groups(self, outputs: Columns, like: Any, keys: Columns) -> Any:
        import polars as pl

        return pl.DataFrame(beside(keys, outputs))

    def takes(self, key: Any) -> bool:
        return library_of(key) == "polars"

    def adopt(self, keys: Any, name: Any) -> Any:
        return keys.tolist() if keys.dtype.kind == "O" else keys

    def take(self, key: Any, rows: Any) -> Any:
        return key.gather(rows)

    def scalar(self, result: Result, name: Any) -> Any:
        return self.own(result, name)[0]
