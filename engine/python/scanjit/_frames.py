"""pandas, Polars and PyArrow: their columns as NumPy arrays, and results as their own types.

Each library is imported only once the caller has passed one of its objects.
"""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from ._errors import ArgumentError

Columns = dict[Any, Any]


class Frames(Protocol):
    def names(self, data: Any) -> Sequence[Any] | None:
        """A frame's columns; none for a series."""

    def column(self, frame: Any, name: Any) -> Any: ...

    def array(self, column: Any, label: str) -> Any:
        """Numbers, times or text, with no copy where NumPy can share the memory."""

    def key(self, column: Any, label: str, ordered: bool) -> tuple[Any, Any]:
        """An array in which the frame library's own codes stand for text, and sort as it does if
        `ordered`; and flags for the rows that are null, or none."""

    def wrap(self, outputs: Columns, like: Any, aligned: bool) -> Any:
        """A series or a frame. If `aligned`, its rows are those of `like`."""

    def wrap_groups(self, outputs: Columns, like: Any, keys: Columns, rows: Any) -> Any:
        """A row for each group, whose keys are at `rows` of the columns `keys`."""


def null_error(label: str, count: int) -> ArgumentError:
    return ArgumentError(
        "null", f"{label} has nulls ({count}) and is not floating-point; fill or drop them"
    )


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


class Pandas:
    def names(self, data: Any) -> Sequence[Any] | None:
        if hasattr(type(data), "ngroups"):
            raise TypeError("scanjit does its own grouping; pass the frame, and the keys as by=")
        return data.columns if data.ndim == 2 else None

    def column(self, frame: Any, name: Any) -> Any:
        column = frame[name]
        if column.ndim != 1:
            raise ArgumentError("duplicate-name", f"the frame has several columns called {name!r}")
        return column

    def array(self, column: Any, label: str) -> Any:
        dtype = column.dtype
        if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
            return column.to_numpy()
        if dtype.kind == "f":
            return column.to_numpy(getattr(dtype, "numpy_dtype", None), na_value=np.nan)
        if nulls := int(column.isna().sum()):
            raise null_error(label, nulls)
        return column.to_numpy(getattr(dtype, "numpy_dtype", None))

    def key(self, column: Any, label: str, ordered: bool) -> tuple[Any, Any]:
        import pandas as pd

        if isinstance(column, pd.api.extensions.ExtensionArray):
            column = pd.Series(column, copy=False)
        if ordered and getattr(getattr(column.dtype, "pyarrow_dtype", None), "ordered", False):
            # pandas sorts an Arrow dictionary by its values, whatever order it declares.
            return Arrow().key(column.array.__arrow_array__(), label, ordered)
        kind, plain = column.dtype.kind, isinstance(column.dtype, np.dtype)
        if kind == "f" or (kind in "biu" and (plain or not column.hasnans)):
            return self.array(column, label), None
        if column.dtype.name == "category":
            codes = column.array.codes
        else:
            codes = column.factorize(sort=ordered)[0]
        return codes, codes < 0

    def wrap(self, outputs: Columns, like: Any, aligned: bool) -> Any:
        import pandas as pd

        index = like if isinstance(like, pd.Index) else getattr(like, "index", None)
        return self._indexed(outputs, like, index if aligned else None)

    def wrap_groups(self, outputs: Columns, like: Any, keys: Columns, rows: Any) -> Any:
        import pandas as pd

        taken = [pd.Index(key.take(rows), name=getattr(key, "name", None)) for key in keys.values()]
        index = taken[0] if len(taken) == 1 else pd.MultiIndex.from_arrays(taken)
        return self._indexed(outputs, like, index)

    def _indexed(self, outputs: Columns, like: Any, index: Any) -> Any:
        import pandas as pd

        if len(outputs) > 1:
            return pd.DataFrame(outputs, index, copy=False)
        ((name, values),) = outputs.items()
        name = getattr(like, "name", None) if like.ndim == 1 else name
        return pd.Series(values, index, name=name, copy=False)


class Polars:
    def names(self, data: Any) -> Sequence[Any] | None:
        if hasattr(data, "collect") or not hasattr(data, "shape"):
            raise TypeError("scanjit takes a Polars DataFrame or Series; call collect() first")
        return data.columns if len(data.shape) == 2 else None

    def column(self, frame: Any, name: Any) -> Any:
        return frame.get_column(name)

    def array(self, column: Any, label: str) -> Any:
        if not column.dtype.is_float() and (nulls := column.null_count()):
            raise null_error(label, nulls)
        if column.dtype.is_nested() or str(column.dtype).endswith("128"):
            raise ArgumentError("column-type", f"{label} is {column.dtype}, which no column can be")
        return column.to_numpy()

    def key(self, column: Any, label: str, ordered: bool) -> tuple[Any, Any]:
        import polars as pl

        dtype = column.dtype
        if dtype == pl.Null:
            column = column.cast(pl.Int8)
        elif dtype == pl.String and not ordered:
            column = column.cast(pl.Categorical(pl.Categories.random())).to_physical()
        elif dtype.is_temporal() or dtype == pl.Enum or (dtype == pl.Categorical and not ordered):
            column = column.to_physical()
        elif dtype in (pl.String, pl.Categorical, pl.Binary) or dtype.is_decimal():
            column = column.rank("dense")
        if dtype.is_float() or not column.null_count():
            return self.array(column, label), None
        nulls = column.is_null().to_numpy()
        return spread(self.array(column.drop_nulls(), label), nulls), nulls

    def wrap(self, outputs: Columns, like: Any, aligned: bool) -> Any:
        import polars as pl

        if len(outputs) > 1:
            return pl.DataFrame(outputs)
        ((name, values),) = outputs.items()
        return pl.Series(like.name if isinstance(like, pl.Series) else name, values)

    def wrap_groups(self, outputs: Columns, like: Any, keys: Columns, rows: Any) -> Any:
        import polars as pl

        taken = {name: pl.Series(key).gather(rows) for name, key in keys.items()}
        return pl.DataFrame(beside(taken, outputs))


class Arrow:
    def names(self, data: Any) -> Sequence[Any] | None:
        return getattr(data, "column_names", None)

    def column(self, frame: Any, name: Any) -> Any:
        return frame.column(name)

    def array(self, column: Any, label: str) -> Any:
        import pyarrow as pa

        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if column.null_count and not pa.types.is_floating(column.type):
            raise null_error(label, column.null_count)
        return column.to_numpy(zero_copy_only=False)

    def key(self, column: Any, label: str, ordered: bool) -> tuple[Any, Any]:
        import pyarrow as pa
        import pyarrow.compute as pc

        if ordered and pa.types.is_dictionary(column.type) and column.type.ordered:
            column = pa.chunked_array(column).unify_dictionaries().combine_chunks().indices
        if pa.types.is_dictionary(column.type):
            # Chunks may differ in their dictionaries, and one may hold a value twice.
            column = column.cast(column.type.value_type)
        if column.null_count and not pa.types.is_floating(column.type):
            if str(column.type) in ("string_view", "binary_view"):
                column = column.cast(pa.large_binary())  # Arrow cannot filter views.
            nulls = column.is_null().to_numpy(zero_copy_only=False)
            return spread(self.key(column.drop_null(), label, ordered)[0], nulls), nulls
        if len(column) == 0:
            return np.empty(0, np.int32), None
        if pa.types.is_primitive(column.type):
            return self.array(column, label), None
        if ordered:
            return pc.rank(column, tiebreaker="dense").to_numpy(), None
        encoded = pa.chunked_array(column).dictionary_encode().combine_chunks()
        return encoded.indices.to_numpy(), None

    def wrap(self, outputs: Columns, like: Any, aligned: bool) -> Any:
        import pyarrow as pa

        if len(outputs) > 1:
            return self._frame(outputs, like)
        array = pa.array(*outputs.values())
        return array if isinstance(like, pa.Array | pa.RecordBatch) else pa.chunked_array([array])

    def wrap_groups(self, outputs: Columns, like: Any, keys: Columns, rows: Any) -> Any:
        import pyarrow as pa

        taken = {name: pa.chunked_array(key).take(rows) for name, key in keys.items()}
        if isinstance(like, pa.Array | pa.RecordBatch):
            taken = {name: key.combine_chunks() for name, key in taken.items()}
        return self._frame(beside(taken, outputs), like)

    def _frame(self, columns: Columns, like: Any) -> Any:
        import pyarrow as pa

        whole = isinstance(like, pa.Array | pa.RecordBatch)
        return pa.record_batch(columns) if whole else pa.table(columns)


FRAMES: dict[str, Frames] = {"pandas": Pandas(), "polars": Polars(), "pyarrow": Arrow()}
