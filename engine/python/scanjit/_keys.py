"""Key and order columns of any library, in the form in which scanjit's library groups them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _core
from ._arrays import ExecutionSpace, library_of
from ._errors import ArgumentError
from ._frames import FRAMES, spread
from ._table import array_of


def key_columns(
    columns: Iterable[Any], label: str, space: ExecutionSpace, ordered: bool = False
) -> list[_core.KeyColumn]:
    """They are equal where the columns are, and if `ordered` also sort as those do."""
    return [_key_column(column, label, space, ordered) for column in columns]


def _key_column(column: Any, label: str, space: ExecutionSpace, ordered: bool) -> _core.KeyColumn:
    if frames := FRAMES.get(library_of(column)):
        array, nulls = frames.key(column, label, ordered)
    elif isinstance(column, np.ma.MaskedArray):
        array, nulls = np.asarray(column), np.ma.getmaskarray(column)
    else:
        array, nulls = array_of(column, label), None
    if len(array.shape) != 1:
        raise ArgumentError("segments", f"{label} must have one dimension, not {array.shape}")
    if isinstance(array, np.ndarray):
        array, nulls = _plain(array, nulls, ordered)
    validity = None
    if nulls is not None and nulls.any():
        validity = np.packbits(~nulls, bitorder="little").tobytes()
    return _core.KeyColumn(space.view(array, label), label, validity)


def _plain(array: Any, nulls: Any, ordered: bool) -> tuple[Any, Any]:
    """Numbers, or for text a row of bytes for each key; and with `nulls`, NumPy's own."""
    kind = array.dtype.kind
    if kind in "biuf" and array.itemsize <= 8:
        return array, nulls
    if kind in "SU":
        # Characters sort by their bytes only with the highest byte first.
        array = np.ascontiguousarray(array, array.dtype.newbyteorder(">") if ordered else None)
        return array.view(np.uint8).reshape(len(array), array.itemsize), nulls
    missing = np.zeros(len(array), bool) if nulls is None else nulls
    if kind in "mM":
        ticks = array.astype(array.dtype.newbyteorder("="), copy=False).view(np.int64)
        return ticks, missing | np.isnat(array)
    if kind == "O":
        missing = missing | np.fromiter((key is None or key != key for key in array), bool)
    # Only NumPy can compare the rest, such as Python's objects.
    return spread(np.unique(array[~missing], return_inverse=True)[1], missing), missing
