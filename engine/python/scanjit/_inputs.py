"""A call's input columns: where they are, their types, and the shape that they broadcast to."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from . import _core
from ._analysis import ArrayName
from ._arrays import space_of
from ._columns import Values, array_of, check_numbers, rows_of, values_of
from ._errors import ArgumentError
from ._results import Holder, Time
from ._segments import key_names
from ._shapes import Shape, broadcast, without_elements
from ._table import Table

_MOST_DIMENSIONS = 8  # That the library can follow, whatever their strides.

#: Gives an input, by its name, the type that earlier batches call for.
Adapt = Callable[[str, Values], Values]


def by_array_names(
    wanted: Sequence[str], arrays: Mapping[str, ArrayName], table: Table, bind: Mapping[str, Any]
) -> list[str]:
    """`wanted`, with one name in place of an array's scalars unless the data has those."""
    names = dict(zip(wanted, wanted, strict=True))
    for name, array in arrays.items():
        if table.names is not None:
            apart = any(each in table.names for each in array.scalars) and name not in bind
        else:
            apart = len(wanted) - len(bind) == (len(table.data) if type(table.data) is tuple else 1)
        if not apart and bind.keys().isdisjoint(array.scalars):
            names |= dict.fromkeys(array.scalars, name)
    return list(dict.fromkeys(names.values()))


class Inputs:
    def __init__(
        self,
        table: Table,
        wanted: Sequence[str],
        arrays: Mapping[str, ArrayName],
        options: Mapping[str, Any],
        adapt: Adapt | None = None,
    ) -> None:
        keys = () if table.names is None else key_names(options)
        columns = table.inputs(wanted, options.get("bind") or {}, keys)
        self._table = table
        self._columns = columns
        # A bitmap has a bit for each row, and not for each of its elements.
        given = {
            name: Values(array_of(each, f"input {name!r}"))
            if name in arrays
            else values_of(each, f"input {name!r}")
            for name, each in columns.items()
        }
        if adapt:
            given = {name: adapt(name, each) for name, each in given.items()}
        self.values = given
        like = next(iter(given.values())).array if given else rows_of(table.any_column())
        self.space = space_of(like, options.get("stream"))

        self._tensors: dict[str, _core.Tensor] = {}
        shapes: dict[str, Shape] = {}
        #: As `Operator.fit` takes them.
        self.types: dict[str, str] = {}
        self.times: dict[str, Time] = {}
        for name, (array, _, time, _) in given.items():
            label = f"input {name!r}"
            check_numbers(columns[name], array, label)
            tensor = self.space.view(array, label)
            if len(tensor.shape) > _MOST_DIMENSIONS and not tensor.flat:
                tensor = self.space.view(array.reshape(-1).reshape(tensor.shape), label)
            if tensor.is_complex and not (name in arrays and arrays[name].is_complex):
                raise ArgumentError(
                    "array",
                    f"{label} is {tensor.type}, which only a std::complex in C++ source takes; "
                    "or pass its real and imaginary parts as columns",
                )
            self._tensors[name], self.types[name] = tensor, time.type if time else tensor.type
            if time:
                self.times[name] = time
            shapes[label] = without_elements(tensor.shape, arrays.get(name), label)
        self.shape: Shape = broadcast(shapes) if shapes else tuple(like.shape)

    def holder(self) -> Holder:
        """How results hold their nulls."""
        frames = self._table.frames
        own = frames.holder if frames else Holder.PLAIN
        return max([own, *(each.holder for each in self.values.values())])

    def validity(self, name: str) -> tuple[Any, int] | None:
        return self.values[name].validity

    def order_in_memory(self, shape: Shape) -> list[int] | None:
        """The axes from the outermost, if the first input of that shape is a transposed array."""
        first = next((each for each in self._tensors.values() if each.shape == shape), None)
        if first is None or first.flat:
            return None
        strides = first.strides
        order = sorted(range(len(strides)), key=lambda each: -abs(strides[each]))
        return order if first.transposed(order).flat else None

    def missing(self, names: Sequence[str]) -> ArgumentError | None:
        """The error, if the data cannot supply a column for each name."""
        if absent := [name for name in names if name not in self._tensors]:
            return self._table.missing(absent[:1])
        # Data with no name can stand for any one input, and for no more.
        rivals = [name for name in names if self._columns[name] is self._table.data]
        return self._table.missing(rivals) if len(rivals) > 1 else None

    def columns(self, names: Sequence[str]) -> list[_core.Tensor]:
        is_plain = len(names) == 1 and names[0] in self._tensors
        if not is_plain and (error := self.missing(names)):
            raise error
        return [self._tensors[name] for name in names]
