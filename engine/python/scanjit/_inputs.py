"""A call's input columns: where they are, their types, and the order of their axes in memory."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _core
from ._arrays import space_of
from ._errors import ArgumentError
from ._segments import key_names
from ._table import Table, array_of


def _check_type(column: Any, array: Any, label: str) -> None:
    """Names the column's own type, which is lost once it has become an array of objects."""
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "cmMOSTU":
        return
    own = getattr(column, "dtype", getattr(column, "type", array.dtype))
    advice = "its real and imaginary parts as columns" if array.dtype.kind == "c" else "numbers"
    raise ArgumentError("array", f"{label} is {own}, which no column can be; pass {advice}")


class Inputs:
    def __init__(self, table: Table, wanted: Sequence[str], options: Mapping[str, Any]) -> None:
        keys = () if table.names is None else key_names(options)
        columns = table.inputs(wanted, options.get("bind") or {}, keys)
        self._table = table
        self._unnamed = {name for name, column in columns.items() if column is table.data}
        self._arrays = {name: array_of(each, f"input {name!r}") for name, each in columns.items()}
        for name, array in self._arrays.items():
            _check_type(columns[name], array, f"input {name!r}")
        like = (
            next(iter(self._arrays.values()))
            if columns
            else array_of(table.any_column(), "the data")
        )

        self.space = space_of(like, options.get("stream"))
        self.shape: tuple[int, ...] = tuple(like.shape)
        #: If the library is to see the axes in another order, that order.
        self.order: list[int] | None = None
        self._tensors = {n: self.space.view(a, f"input {n!r}") for n, a in self._arrays.items()}
        self.types = {name: tensor.type for name, tensor in self._tensors.items()}

    def follow_memory(self, axis: int, numbered: bool) -> None:
        """Spares a transposed array its copy. If segments are `numbered`, they keep their order."""
        first = next(iter(self._tensors.values()), None)
        if first is None or first.flat:
            return
        strides = first.strides
        order = sorted(range(len(strides)), key=lambda each: -abs(strides[each]))
        others = [each for each in order if each != axis]
        if first.transposed(order).flat and (others == sorted(others) or not numbered):
            self.order = order

    def seen_shape(self) -> tuple[int, ...]:
        return tuple(self.shape[each] for each in self.order) if self.order else self.shape

    def seen(self, tensor: _core.Tensor, label: str) -> _core.Tensor:
        """An array with a value for each row, as the library is to see it."""
        if tensor.shape != self.shape:
            raise ArgumentError(
                "column-length", f"{label} has the shape {tensor.shape}, not {self.shape}"
            )
        return tensor.transposed(self.order) if self.order else tensor

    def missing(self, names: Sequence[str]) -> ArgumentError | None:
        """The error, if the data cannot supply a column for each name."""
        if absent := [name for name in names if name not in self._tensors]:
            return self._table.missing(absent[:1])
        # Data with no name can stand for any one input, and for no more.
        rivals = [name for name in names if name in self._unnamed]
        return self._table.missing(rivals) if len(rivals) > 1 else None

    def columns(self, names: Sequence[str]) -> list[_core.Tensor]:
        """One for each name. An array that cannot be seen as a column is copied."""
        if error := self.missing(names):
            raise error
        for name in names:
            label = f"input {name!r}"
            tensor = self.seen(self._tensors[name], label)
            if not tensor.flat:
                array = self._arrays[name]
                array = self.space.transposed(array, self.order) if self.order else array
                tensor = self.space.view(array.reshape(-1), label)
            self._tensors[name] = tensor
        return [self._tensors[name] for name in names]
