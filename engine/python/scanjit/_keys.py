"""Key and order columns of any library, in the form in which scanjit's library groups them."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from . import _core
from ._arrays import HOST, ExecutionSpace, library_of
from ._arrow import validity_of
from ._columns import FRAMES, array_of, from_objects, null_objects, unwrapped, values_of
from ._errors import ArgumentError
from ._frames import spread
from ._results import Time
from ._times import time_of


def key_columns(
    columns: Iterable[Any], label: str, space: ExecutionSpace, ordered: bool = False
) -> list[_core.KeyColumn]:
    """They are equal where the columns are, and if `ordered` also sort as those do."""
    return [_key_column(column, label, space, ordered) for column in columns]


def key_values(
    columns: Iterable[Any], label: str, space: ExecutionSpace = HOST
) -> list[_core.KeyColumn]:
    """The keys themselves, which can meet another call's. Times are ISO text, whatever their
    unit, and durations are nanoseconds."""
    return [_key_values(column, label, space) for column in columns]


def in_order(keys: Mapping[Any, Any], names: Sequence[Any]) -> dict[Any, Any]:
    """Key columns by name, in the order of `names` if those are theirs."""
    return {name: keys[name] for name in (names if keys.keys() == set(names) else keys)}


def with_nulls(column: Any) -> Any:
    """pandas writes a missing key as NaN wherever it cannot see that a column is text or whole."""
    dtype = getattr(column, "dtype", None)
    if library_of(column) == "pandas" and isinstance(dtype, np.dtype) and dtype.kind == "f":
        array = column.to_numpy()
        return np.ma.MaskedArray(array, np.isnan(array))
    return column


def time_of_key(column: Any) -> Time | None:
    own = str(getattr(column, "dtype", getattr(column, "type", ""))).lower()
    return values_of(column, "the key").time if own.startswith(("date", "time", "dur")) else None


def keys_at(column: Any, rows: Any) -> Any:
    """As a NumPy array, which is masked where numbers are null."""
    zone = getattr(getattr(column, "dtype", None), "tz", None)
    held = np.asarray(column) if zone else unwrapped(column, "the key")
    if isinstance(held, _core.ArrowColumn):
        held = _numpy_of(held, rows)
    else:
        held = (held if isinstance(held, np.ndarray) else np.asarray(held))[rows]
    if not np.ma.is_masked(held):
        return np.ma.getdata(held)
    if held.dtype.kind in "biuf":
        return held
    if held.dtype.kind in "mM":
        return array_of(held, "the key")
    return np.where(held.mask, np.array(None), held.data.astype(object))


def _numpy_of(column: _core.ArrowColumn, rows: Any) -> Any:
    if (cells := column.bytes_at(rows)) is not None:
        format = column.format
        return np.fromiter(
            (each if each is None else _decoded(each, format) for each in cells), object
        )
    values = values_of(column, "the key")
    array = values.array.view(values.time.type) if values.time else values.array
    nulls = values.nulls()
    return np.ma.MaskedArray(array[rows], np.ma.nomask if nulls is None else nulls[rows])


def _decoded(cell: bytes, format: str) -> Any:
    if format.startswith("d:"):
        # The library has its highest byte first, and its sign flipped.
        digits = int.from_bytes(cell) - (1 << 8 * len(cell) - 1)
        return Decimal(f"{digits}e{-int(format.split(',')[1])}")
    return cell.decode() if format in ("u", "U", "vu") else cell


def _key_column(column: Any, label: str, space: ExecutionSpace, ordered: bool) -> _core.KeyColumn:
    held = column
    if type(column) is not np.ndarray:
        frames = FRAMES.get(library_of(column))
        held = unwrapped(frames.stand_in(column, ordered) if frames else column, label)
    if isinstance(held, _core.ArrowColumn):
        return held.key(_core.KeyUse.ORDER if ordered else _core.KeyUse.GROUPS, label)
    array, nulls = _unmasked(held, label)
    if isinstance(array, np.ndarray):
        array, nulls = _plain(array, nulls, ordered)
    return _core.KeyColumn(space.view(array, label), label, validity_of(nulls))


def _key_values(column: Any, label: str, space: ExecutionSpace) -> _core.KeyColumn:
    held = unwrapped(with_nulls(column), label)
    if isinstance(held, _core.ArrowColumn):
        if held.unit:
            held = array_of(held, label)
        elif held.format.startswith("d:"):
            held = _numpy_of(held, np.arange(len(held)))
        else:
            return held.key(_core.KeyUse.VALUES, label)
    kinds: set[type] = set()
    if isinstance(held, np.ndarray) and held.dtype.kind == "O":
        kinds = set(map(type, held.flat)) - {type(None)}
        if kinds == {Decimal}:
            held = np.fromiter(map(_number_of, held.flat), object)
            kinds = set(map(type, held)) - {type(None)}
        if kinds in ({int}, {float}, {bool}):
            held = from_objects(held)
    array, nulls = _unmasked(held, label)
    if not isinstance(array, np.ndarray) or array.dtype.kind in "biuf":
        return _core.KeyColumn(space.view(array, label), label, validity_of(nulls))
    nulls = _missing(array, nulls)
    if array.dtype.kind == "m":
        ticks = array.astype("m8[ns]").view(np.int64)
        return _core.KeyColumn(space.view(ticks, label), label, validity_of(nulls))
    if array.dtype.kind == "M":
        array = np.datetime_as_string(array, "auto")
    cells = array.tolist()
    if not kinds <= {str, bytes}:
        cells = list(map(_text_of, cells))
    return _core.KeyColumn.of_texts(cells, label, validity_of(nulls))


def _number_of(key: Decimal | None) -> float | str | None:
    """The same for 1.5 and 1.50: a float if one reads as it, and otherwise its shortest text."""
    if key is None or key.is_nan():
        return None
    if Decimal(repr(float(key))) == key:
        return float(key)
    text = format(key, "f")
    return text.rstrip("0").removesuffix(".") if "." in text else text


def _text_of(key: Any) -> Any:
    """Among objects, a key is what it would be in a column of its own type."""
    if isinstance(key, str):
        return key
    if isinstance(key, Decimal):
        return _text_of(_number_of(key))
    if isinstance(key, bool | np.bool_):
        return str(key).lower()
    if isinstance(key, float | np.floating) and key.is_integer() and abs(float(key)) < 2**63:
        return int(key)
    if isinstance(key, tuple | list) or (time := time_of(key)) is None or np.isnat(time):
        return key
    if time.dtype.kind == "m":
        return time.astype("m8[ns]").view(np.int64)
    return np.datetime_as_string(time, "auto")


def _unmasked(array: Any, label: str) -> tuple[Any, Any]:
    if len(array.shape) != 1:
        raise ArgumentError("segments", f"{label} must have one dimension, not {array.shape}")
    if isinstance(array, np.ma.MaskedArray):
        return array.data, np.ma.getmaskarray(array)
    return array, None


def _missing(array: Any, nulls: Any) -> Any:
    """With `nulls`, those of NumPy's times and of Python's objects."""
    own = np.zeros(len(array), bool)
    if array.dtype.kind in "mM":
        own = np.isnat(array)
    elif array.dtype.kind == "O":
        own = null_objects(array)
    return own if nulls is None else own | nulls


def _plain(array: Any, nulls: Any, ordered: bool) -> tuple[Any, Any]:
    """Numbers, or for text a row of bytes for each key; and their nulls."""
    kind = array.dtype.kind
    if kind in "biuf" and array.itemsize <= 8:
        return array, nulls
    if kind in "SU":
        # Characters sort by their bytes only with the highest byte first.
        array = np.ascontiguousarray(array, array.dtype.newbyteorder(">") if ordered else None)
        return array.view(np.uint8).reshape(len(array), array.itemsize), nulls
    nulls = _missing(array, nulls)
    if kind in "mM":
        return array.astype(array.dtype.newbyteorder("="), copy=False).view(np.int64), nulls
    # Only NumPy can compare the rest, such as Python's objects.
    return spread(np.unique(array[~nulls], return_inverse=True)[1], nulls), nulls
