"""A call's data, whatever holds it: finding its columns, and shaping results like it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._arrays import library_of
from ._arrow import imported
from ._columns import FRAMES
from ._errors import ArgumentError, listed
from ._frames import Columns, Frames, beside
from ._keys import keys_at
from ._results import Holder, Result, numpy_of


class Table:
    """A frame, a mapping or a record array, whose columns have names; or a tuple or one column."""

    __slots__ = ("data", "frames", "names", "_index")

    def __init__(self, data: Any) -> None:
        self.frames: Frames | None = None
        if type(data) is not np.ndarray:
            data = imported(data)
            self.frames = FRAMES.get(library_of(data))
        self.data = data
        self.names: Sequence[Any] | None = None
        self._index = None
        if self.frames:
            self.names = self.frames.names(data)
            self._check_index(data, "the data")
        elif isinstance(data, np.ndarray):
            self.names = data.dtype.names
        elif isinstance(data, Mapping):
            self.names = list(data)

    def column(self, given: Any, label: str) -> Any:
        """The column that `given` names, or is."""
        if isinstance(given, (str, int)):
            if self.names is None or given not in self.names:
                if self.frames and self._index is not None and given in self._index.names:
                    return self._index.get_level_values(given)
                raise ArgumentError(
                    "missing-column",
                    f"{label} is the column {given!r}, but the data has {self._listed()}",
                )
            if self.frames:
                return self.frames.column(self.data, given)
            given = self.data[given]
        if type(given) is np.ndarray:
            return given
        given = imported(given)
        if library_of(given) in FRAMES and not hasattr(given, "__len__"):
            raise TypeError(f"{label} takes a name or a column, not a {type(given).__name__}")
        self._check_index(given, label)
        return given

    def inputs(
        self, wanted: Sequence[str], bind: Mapping[str, Any], keys: Sequence[Any]
    ) -> dict[str, Any]:
        """Columns for those of `wanted` that have one. A sole input takes the only spare column."""
        if bind and (unknown := [name for name in bind if name not in wanted]):
            raise ArgumentError(
                "unknown-name", f"the operator has no input {unknown[0]!r}; it has {listed(wanted)}"
            )
        free = [name for name in wanted if name not in bind]
        if self.names is not None:
            found = {name: name for name in free if name in self.names}
            if len(wanted) == len(free) == 1 and not found:
                spare = [name for name in self.names if name not in keys]
                found = dict.fromkeys(free, spare[0]) if len(spare) == 1 else {}
        elif not isinstance(self.data, tuple):
            return dict.fromkeys(free, self.data) | (self._resolved(bind) if bind else {})
        elif len(self.data) == len(free):
            found = dict(zip(free, self.data, strict=True))
        else:
            raise ArgumentError(
                "missing-column",
                f"the tuple has {len(self.data)} columns, but the operator takes {listed(free)}",
            )
        return self._resolved({**found, **bind})

    def missing(self, names: Sequence[str]) -> ArgumentError:
        """For one name that the data lacks, or for several that its one column could be."""
        taken, lacking = (
            ("column", repr(names[0])) if len(names) == 1 else ("columns", "each but one")
        )
        return ArgumentError(
            "missing-column",
            f"the operator takes the {taken} {listed(names)}, but the data has {self._listed()}, "
            f"so {lacking} is neither a column nor a parameter; pass it in a mapping or a frame, "
            f"as bind={{{names[0]!r}: COLUMN}}, or in parameters",
        )

    def any_column(self) -> Any:
        """For an operator with no input, which needs only to know how many rows there are."""
        if self.names is None:
            return self.data
        if len(self.names) == 0:
            raise ArgumentError("missing-column", "the data has no columns")
        return self.column(self.names[0], "the data")

    def wrap(self, outputs: Columns, aligned: bool) -> Any:
        """Each output, here and below, is a `Result` or only an array."""
        if self.frames:
            return self.frames.wrap(self._own(outputs), self.data, aligned)
        outputs = self._own(outputs)
        return outputs if len(outputs) > 1 else next(iter(outputs.values()))

    def wrap_scalars(self, outputs: Columns) -> Any:
        """Of a reduction with one segment."""
        values = {name: self._scalar(each, name) for name, each in outputs.items()}
        return values if len(values) > 1 else values.popitem()[1]

    def wrap_groups(self, outputs: Columns, keys: Columns, rows: Any) -> Any:
        """A row for each group, whose keys are at `rows` of the columns `keys`."""
        taken = {name: self._take(key, rows, name) for name, key in keys.items()}
        if self.frames:
            return self.frames.wrap_groups(self._own(outputs), self.data, taken)
        return beside(taken, self._own(outputs))

    def _own(self, outputs: Columns) -> Columns:
        own = self.frames.own if self.frames else numpy_of
        return {name: own(each, name) for name, each in outputs.items()}

    def _scalar(self, output: Any, name: Any) -> Any:
        if isinstance(output, Result):
            values, nulls, time, _ = output
            if self.frames and values.ndim == 1 and (time or (nulls is not None and nulls[0])):
                return self.frames.scalar(output, name)
            output = numpy_of(output, name)
        return output[0] if output.ndim else output

    def _take(self, key: Any, rows: Any, name: Any) -> Any:
        if self.frames and self.frames.takes(key):
            return self.frames.take(key, rows)
        taken = keys_at(key, rows)
        if self.frames and np.ma.isMaskedArray(taken):
            return self.frames.own(Result(taken.data, taken.mask, None, Holder.MASKED), name)
        return self.frames.adopt(taken, name) if self.frames else taken

    def _resolved(self, columns: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.column(given, f"input {name!r}") for name, given in columns.items()}

    def _listed(self) -> str:
        return "one unnamed column" if self.names is None else listed(self.names)

    def _check_index(self, column: Any, label: str) -> None:
        """Rows pair up by position, which is what pandas would do only if the indexes agree."""
        if library_of(column) != "pandas" or not hasattr(column, "index"):
            return
        if self._index is None:
            self._index = column.index
        elif not column.index.equals(self._index):
            raise ArgumentError("index", f"{label} has another index than the data; align them")
