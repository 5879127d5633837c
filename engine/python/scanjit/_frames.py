"""pandas, Polars and PyArrow: where their columns are, and results as their own types.

The library reads whatever is in Arrow's layout, so no rule about types or nulls is here. Each of
the three is imported only once the caller has passed one of its objects.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._arrays import library_of
from ._arrow import ArrowData, column_of, is_arrow, table_of
from ._errors import ArgumentError
from ._results import Holder, Result, Time, arrow_of, frame_times, numpy_of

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


def _several(name: Any) -> ArgumentError:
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
            raise _several(name)
        return found[0]

    def unwrapped(self, column: Any) -> Any:
        """What holds its values: something of Arrow's, or of NumPy's."""
        return column

    def stand_in(self, key: Any, ordered: bool) -> Any:
        """The key, or codes that its library has for it, which also sort as it does if `ordered`."""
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
            raise _several(name) from None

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


class Polars(Frames):
    def names(self, data: Any) -> Sequence[Any] | None:
        import polars as pl

        if isinstance(data, pl.Series):
            return data.struct.fields if isinstance(data.dtype, pl.Struct) else None
        if not isinstance(data, pl.DataFrame):
            raise TypeError(
                "scanjit takes a Polars DataFrame, Series or expression; for a lazy frame pass "
                "pl.col(...) and put the result in with_columns, or call collect() first"
            )
        return list(data.columns)

    def column(self, frame: Any, name: Any) -> Any:
        return frame.struct.field(name) if hasattr(frame, "dtype") else frame.get_column(name)

    def unwrapped(self, column: Any) -> Any:
        import polars as pl

        # Arrow would get the addresses of objects.
        return column.to_numpy() if isinstance(getattr(column, "dtype", 0), pl.Object) else column

    def stand_in(self, key: Any, ordered: bool) -> Any:
        import polars as pl

        # To export one of these, Polars would number its rows afresh.
        dtype = getattr(key, "dtype", None)
        has_codes = isinstance(dtype, pl.Enum) or (
            isinstance(dtype, pl.Categorical) and not ordered
        )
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


class Pandas(Frames):
    """Only a column that PyArrow holds needs PyArrow."""

    holder = Holder.PLAIN

    def names(self, data: Any) -> Sequence[Any] | None:
        if hasattr(type(data), "ngroups"):
            raise TypeError("scanjit does its own grouping; pass the frame, and the keys as by=")
        return data.columns if data.ndim == 2 else None

    def column(self, frame: Any, name: Any) -> Any:
        column = frame[name]
        if column.ndim != 1:
            raise _several(name)
        return column

    def unwrapped(self, column: Any) -> Any:
        import pandas as pd

        dtype = column.dtype
        if isinstance(dtype, np.dtype):
            return column.to_numpy()
        array = getattr(column, "array", column)
        if isinstance(array, pd.arrays.ArrowExtensionArray):
            return array.__arrow_array__()
        if isinstance(
            array, pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray
        ):
            return np.ma.MaskedArray(array._data, array._mask)  # No public way shares the memory.
        if isinstance(dtype, pd.DatetimeTZDtype):
            return array.to_numpy(dtype.base)
        if dtype.kind == "f" or not (nulls := np.asarray(array.isna())).any():
            return array.to_numpy()
        return np.ma.MaskedArray(spread(array[~nulls].to_numpy(), nulls), nulls)

    def stand_in(self, key: Any, ordered: bool) -> Any:
        import pandas as pd

        if key.dtype.kind != "O":
            return key
        array = getattr(key, "array", key) if key.dtype != object else None
        if isinstance(array, pd.arrays.ArrowExtensionArray):
            return key
        if isinstance(array, pd.Categorical):
            codes = array.codes
        else:
            codes = (key if array is None else pd.Series(array, copy=False)).factorize(
                sort=ordered
            )[0]
        return np.ma.MaskedArray(codes, codes < 0)

    def own(self, result: Any, name: Any) -> Any:
        import pandas as pd

        if not isinstance(result, Result):
            return result
        values, nulls, time, holder = result
        if holder == Holder.ARROW and isinstance(time and time.zone, str | None):
            return pd.arrays.ArrowExtensionArray(PyArrow().own(result, name))
        if time:
            return self._times(frame_times(result, name, dates=False), time)
        kind = values.dtype.kind
        if nulls is None or kind == "c" or not (holder or (kind != "f" and nulls.any())):
            return values
        if kind == "f":
            wide = np.promote_types(values.dtype, np.float32)
            return pd.arrays.FloatingArray(values.astype(wide, copy=False), nulls.copy())
        return (pd.arrays.BooleanArray if kind == "b" else pd.arrays.IntegerArray)(
            values, nulls.copy()
        )

    def _times(self, times: Any, time: Time) -> Any:
        import pandas as pd

        array = pd.array(times, copy=False)
        return array.tz_localize("UTC").tz_convert(time.zone) if time.zone else array

    def wrap(self, outputs: Columns, like: Any, aligned: bool) -> Any:
        import pandas as pd

        index = like if isinstance(like, pd.Index) else getattr(like, "index", None)
        return self._indexed(outputs, like, index if aligned else None)

    def wrap_groups(self, outputs: Columns, like: Any, keys: Columns) -> Any:
        import pandas as pd

        taken = [pd.Index(key, name=getattr(key, "name", None)) for key in keys.values()]
        index = taken[0] if len(taken) == 1 else pd.MultiIndex.from_arrays(taken)
        return self._indexed(outputs, like, index)

    def takes(self, key: Any) -> bool:
        return library_of(key) == "pandas"

    def adopt(self, keys: Any, name: Any) -> Any:
        return keys

    def take(self, key: Any, rows: Any) -> Any:
        import pandas as pd

        if not isinstance(key.dtype, pd.ArrowDtype):
            return key.take(rows)
        taken = pd.arrays.ArrowExtensionArray(PyArrow().take(self.unwrapped(key), rows))
        return pd.Index(taken, name=getattr(key, "name", None))

    def scalar(self, result: Result, name: Any) -> Any:
        return self.own(result, name)[0]

    def _indexed(self, outputs: Columns, like: Any, index: Any) -> Any:
        import pandas as pd

        if len(outputs) > 1:
            return pd.DataFrame(outputs, index, copy=False)
        ((name, values),) = outputs.items()
        name = getattr(like, "name", None) if like.ndim == 1 else name
        return pd.Series(values, index, name=name, copy=False)


PANDAS = Pandas()
FRAMES = {"pandas": PANDAS, "polars": Polars(), "pyarrow": PyArrow(), "scanjit": Frames()}
