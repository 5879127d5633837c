"""Arrow's PyCapsule protocol, by which the library reads any producer's columns."""

import functools
from typing import Any

import numpy as np

from . import _core
from ._arrays import library_of
from ._errors import ArgumentError


def is_arrow(data: Any) -> bool:
    kind: type = type(data)
    return any(_protocols_of(kind))


@functools.lru_cache(256)
def _protocols_of(kind: type) -> tuple[bool, bool]:
    return hasattr(kind, "__arrow_c_array__"), hasattr(kind, "__arrow_c_stream__")


def table_of(data: Any) -> _core.ArrowTable:
    kind: type = type(data)
    if _protocols_of(kind)[0]:
        return _core.ArrowTable.of_array(*data.__arrow_c_array__())
    return _core.ArrowTable.of_stream(data.__arrow_c_stream__())


def column_of(data: Any, label: str) -> _core.ArrowColumn:
    table = table_of(data)
    if table.is_struct:
        raise ArgumentError("array", f"{label} is a struct or a table, which no column can be")
    return table.columns()[0]


def imported(data: Any) -> Any:
    """A stream is read now, since it may be a query, or have only one reading in it."""
    library = library_of(data)
    if library == "pyarrow":
        return data.read_all() if hasattr(data, "read_all") else data
    if library in ("numpy", "pandas", "polars") or not is_arrow(data):
        return data
    table = table_of(data)
    if table.is_struct:
        return table
    # What NumPy can read gets NumPy's results.
    return data if hasattr(type(data), "__array__") else table.columns()[0]


def null_flags(validity: tuple[Any, int], rows: int) -> Any:
    bits, offset = validity
    unpacked = np.unpackbits(bits[offset // 8 :], bitorder="little")
    return unpacked[offset % 8 :][:rows] == 0


def validity_of(nulls: Any) -> tuple[Any, int] | None:
    """A bitmap, and its offset, from flags in C order; none if no flag is set."""
    if nulls is None or not nulls.any():
        return None
    bits = np.packbits(nulls, bitorder="little")
    return np.invert(bits, out=bits), 0


class ArrowData:
    """The result for Arrow's data of a library that scanjit does not know: a column or a table.

    Pass it to any consumer of Arrow's protocol, such as `pyarrow.table` or `polars.Series`.
    """

    def __init__(self, columns: dict[str, _core.ArrowResult] | _core.ArrowResult) -> None:
        self._columns: dict[str, _core.ArrowResult] = {}
        if isinstance(columns, dict):
            self._columns = {name: each.renamed(name) for name, each in columns.items()}
            columns = _core.ArrowResult.table([*self._columns.values()])
        self._whole = columns

    @property
    def columns(self) -> list[str]:
        """A table's names."""
        return list(self._columns)

    def __getitem__(self, name: str) -> "ArrowData":
        return ArrowData(self._columns[name])

    def __len__(self) -> int:
        return len(table_of(self._whole).columns()[0])

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self._whole.__arrow_c_array__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._whole.__arrow_c_stream__()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        from ._columns import array_of

        return np.array(array_of(self, "the result"), dtype, copy=copy)

    def __repr__(self) -> str:
        names = f" of {', '.join(self._columns)}" if self._columns else ""
        return f"<scanjit.ArrowData: {len(self)} rows{names}>"
