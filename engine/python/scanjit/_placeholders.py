"""Arrays that have no memory yet. A `Call` on them builds a request that can be run on any."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from . import _core
from ._arrays import STAGED, ExecutionSpace


class ArrayType(NamedTuple):
    shape: tuple[int, ...]
    strides: tuple[int, ...]  #: In elements.
    dtype: str

    @classmethod
    def dense(cls, shape: Sequence[int], dtype: str) -> "ArrayType":
        strides = (math.prod(max(each, 1) for each in shape[i + 1 :]) for i in range(len(shape)))
        return cls(tuple(shape), tuple(strides), dtype)

    def in_buffer(self, number: int) -> _core.Tensor:
        return _core.placeholder(number, self.shape, self.strides, self.dtype)


@dataclasses.dataclass(frozen=True, eq=False)
class Placeholder:
    space: "Staging"
    buffer: int
    shape: tuple[int, ...]
    dtype: str
    #: Whether it stands for the buffer's one element.
    is_element: bool = False

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __getitem__(self, index: int) -> "Placeholder":
        return dataclasses.replace(self, shape=(), is_element=True)

    def __dlpack__(self) -> NoReturn:
        raise BufferError("the array has no values yet")


class Staging(ExecutionSpace):
    """Its buffers are the operands, and then the results."""

    library = STAGED
    gpu = 0  # As there, the host can neither read an array nor wait for one.
    has_streams = True
    has_values = False

    def __init__(self, operands: Sequence[ArrayType], segments: int | None) -> None:
        self.types = list(operands)
        self.operands = [self._placeholder(number) for number in range(len(operands))]
        self.segments = segments
        self.needs_zeros = False

    def _placeholder(self, buffer: int) -> Placeholder:
        return Placeholder(self, buffer, self.types[buffer].shape, self.types[buffer].dtype)

    def view(self, array: Any, label: str, writable: bool = False) -> _core.Tensor:
        if isinstance(array, Placeholder):
            return self.writable_view(array)
        return super().view(array, label, writable)

    def new(self, shape: tuple[int, ...], type: str, zeroed: bool = False) -> Placeholder:
        self.needs_zeros |= zeroed
        self.types.append(ArrayType.dense(shape, type))
        return self._placeholder(len(self.types) - 1)

    def writable_view(self, new: Placeholder) -> _core.Tensor:
        return self.types[new.buffer].in_buffer(new.buffer)

    def transposed(self, array: Placeholder, order: Sequence[int]) -> Placeholder:
        shape, strides, dtype = self.types[array.buffer]
        self.types[array.buffer] = ArrayType(
            tuple(shape[each] for each in order), tuple(strides[each] for each in order), dtype
        )
        return self._placeholder(array.buffer)
