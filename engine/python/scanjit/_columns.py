"""A column of any library, as the numbers and the validity bitmap that scanjit's library reads."""

from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import library_of
from ._arrow import column_of, is_arrow, null_flags, validity_of
from ._errors import ArgumentError
from ._frames import Frames, Polars, PyArrow
from ._pandas import PANDAS
from ._results import Holder, Time
from ._times import time_of

FRAMES = {"pandas": PANDAS, "polars": Polars(), "pyarrow": PyArrow(), "scanjit": Frames()}
_NUMBERS = (int, float, np.integer, np.floating, np.bool_)


class Values(NamedTuple):
    array: Any  #: Something that DLPack can describe. For times, their ticks.
    validity: tuple[Any, int] | None = None  #: Bits in C order and their offset, if any is null.
    time: Time | None = None
    holder: Holder = Holder.PLAIN

    def nulls(self) -> Any:
        """A flag for each value; none if there is no null."""
        return self.validity and null_flags(self.validity, self.array.size).reshape(
            self.array.shape
        )


def unwrapped(column: Any, label: str) -> Any:
    """An `ArrowColumn`, a NumPy array that may be masked, or another library's array."""
    if frames := FRAMES.get(library_of(column)):
        column = frames.unwrapped(column)
    if isinstance(column, (np.ndarray, _core.ArrowColumn)):
        return column
    if is_arrow(column) and (frames or not hasattr(column, "__array_namespace__")):
        return column_of(column, label)
    if hasattr(column, "__dlpack__"):
        return column
    array = np.asarray(column)
    # Among text, NumPy would make a word of NaN.
    return np.array(column, object) if array.dtype.kind == "U" and "nan" in array else array


def values_of(column: Any, label: str) -> Values:
    """Memory is shared wherever it can be."""
    held = column if type(column) is np.ndarray else unwrapped(column, label)
    if isinstance(held, _core.ArrowColumn):
        return _of_arrow(held, label)
    if not isinstance(held, np.ndarray):
        return Values(held)
    if held.dtype.kind == "O":
        held = from_objects(held)
    nulls, time, holder = None, None, Holder.PLAIN
    if type(held) is not np.ndarray:
        if isinstance(held, np.ma.MaskedArray):
            nulls, holder = np.ma.getmask(held), Holder.MASKED
        held = np.asarray(held)
    if held.dtype.kind in "mM":
        held = held.astype(held.dtype.newbyteorder("="), copy=False)
        nulls = np.isnat(held) if nulls is None else nulls | np.isnat(held)
        time = Time(held.dtype.name, "", getattr(getattr(column, "dtype", None), "tz", None))
        held = held.view(np.int64)
    if validity := validity_of(nulls):
        held = np.asarray(held, order="C")
    return Values(held, validity, time, holder)


def null_objects(array: Any) -> Any:
    """None, and whatever does not equal itself, as NaN, NaT and pandas' NA do not."""
    sames = (each is not None and each == each for each in array)
    return np.fromiter((same is not True and same is not np.True_ for same in sames), bool)


def from_objects(given: Any) -> Any:
    """Python's numbers or dates, which are objects if any is None. Others stay as they are."""
    objects, is_masked = np.asarray(given), np.ma.isMaskedArray(given)
    nulls = null_objects(objects.flat).reshape(objects.shape) | np.ma.getmask(given)
    cells = objects[~nulls].tolist()
    known = time_of(cells)
    if known is None and all(isinstance(each, _NUMBERS) for each in cells):
        known = np.array(cells)
        if known.dtype.kind == "f" and cells and all(isinstance(each, int) for each in cells):
            return given  # No integer type holds them all.
    if known is None or known.dtype.kind == "O":
        return given
    array = np.zeros(objects.shape, known.dtype)
    array[~nulls] = known
    if array.dtype.kind in "mM":
        array[nulls] = "NaT"
        return np.ma.MaskedArray(array, nulls) if is_masked else array
    return np.ma.MaskedArray(array, nulls) if is_masked or nulls.any() else array


def _of_arrow(column: _core.ArrowColumn, label: str) -> Values:
    try:
        array, validity = column.numbers(label)
    except ArgumentError as error:
        raise ArgumentError(error.code.replace("column-type", "array"), str(error)) from None
    time = Time.of_arrow(column.format, unit) if (unit := column.unit) else None
    return Values(array, validity, time, Holder.ARROW)


def array_of(column: Any, label: str) -> Any:
    """For what can have no bitmap: a null is NaN or NaT, and in any other type an error."""
    if type(column) is np.ndarray:
        return column
    values = values_of(column, label)
    array = values.array.view(values.time.type) if values.time else values.array
    if (nulls := values.nulls()) is None:
        return array
    if array.dtype.kind not in "fmM":
        raise ArgumentError(
            "null",
            f"{label} has nulls ({nulls.sum()}) and is not floating-point; fill or drop them",
        )
    return np.where(nulls, np.array("NaT" if values.time else "NaN", array.dtype), array)


def rows_of(column: Any) -> Any:
    """An array of its shape and on its device, whatever its type."""
    held = unwrapped(column, "the data")
    return np.broadcast_to(False, len(held)) if isinstance(held, _core.ArrowColumn) else held


def check_numbers(column: Any, array: Any, label: str) -> None:
    """Names the column's own type, which is lost once it has become an array of objects."""
    if isinstance(array, np.ndarray) and array.dtype.kind in "OSTU":
        own = getattr(column, "dtype", array.dtype)
        raise ArgumentError(
            "array",
            f"{label} is {own}, which no column can be; convert it to numbers or times, as "
            "astype('Int64') and pd.to_datetime do",
        )


def has_nulls(column: Any) -> bool:
    """pandas takes a NaN for one."""
    if library_of(column) == "pandas":
        return bool(column.isna().any())
    return values_of(column, "the input").validity is not None
