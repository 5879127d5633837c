"""A call's output columns: which are wanted, and the arrays that get them."""

import math
from collections.abc import Mapping
from typing import Any

from . import _core
from ._analysis import joined
from ._errors import ArgumentError, listed
from ._inputs import Inputs
from ._memory import Memory
from ._operators import Fitted

_HALVES = ({"float16"}, {"bfloat16"})


def stored_type(type: str, inputs: Mapping[str, str]) -> str:
    """A `float` result has 16 bits if all the floating-point inputs have the same 16."""
    floats = {each for each in inputs.values() if "float" in each or "complex" in each}
    return min(floats) if type == "float32" and floats in _HALVES else type


class Outputs:
    def __init__(
        self,
        fitted: Fitted,
        options: Mapping[str, Any],
        final: bool,
        inputs: Inputs,
        memory: Memory,
    ) -> None:
        self._inputs, self._memory, self._final = inputs, memory, final
        self._compacts = fitted.program.analysis.compacts
        self._zeroed = options.get("ranges") is not None
        self._new: dict[str, Any] = {}
        self._order: list[int] | None = None

        scalars = fitted.by_callers_names(fitted.program.analysis.outputs)
        self._arrays = fitted.program.arrays.outputs
        known = scalars | {name: (name, array.dtype) for name, array in self._arrays.items()}
        out, names = options.get("out"), options.get("outputs")
        is_one = out is not None and not isinstance(out, Mapping)
        if names is None and isinstance(out, Mapping):
            names = out
        elif names is None:
            whole = {
                name: array
                for name, array in self._arrays.items()
                if (is_one and len(scalars) > 1) or (array.is_complex and memory.is_complex)
            }
            names = joined(scalars, whole)
        elif isinstance(names, str):
            names = [names]
        if is_one:
            if len(names) != 1:
                raise ArgumentError("combination", f"'out' must map {listed(names)} to arrays")
            out = dict.fromkeys(names, out)
        self._given = {name: array for name, array in (out or {}).items() if array is not None}
        for name in (*names, *self._given):
            if name not in known:
                raise ArgumentError(
                    "unknown-name",
                    f"there is no output {name!r}; the operator has {listed(scalars)}",
                )
        self._wanted = {name: known[name] for name in (*names, *self._given)}
        for name, array in self._given.items() if final else ():
            memory.fit_segments(array, self._arrays.get(name), f"output {name!r}", written=True)

    def add_to(self, request: _core.Request) -> None:
        memory = self._memory
        shape = memory.segment_shape() if self._final else memory.layout.rows
        if self._compacts:
            shape = (math.prod(shape),)
        elif not (self._final or self._given or self._arrays.keys() & self._wanted):
            self._order = self._inputs.order_in_memory(shape)
        for name, (own, type) in self._wanted.items():
            elements = self._arrays[name].shape if name in self._arrays else ()
            tensor = self._borrow(name, shape + elements) if name in self._given else None
            # The library cannot tell whether two strided arrays interleave or overlap.
            if tensor is None or not (tensor.flat or len(self._given) == 1):
                type = stored_type(type, self._inputs.types) if tensor is None else tensor.type
                self._new[name], tensor = memory.new(
                    shape + elements, type, self._zeroed, self._order
                )
            request.add_output(own, tensor, name in self._arrays or len(tensor.shape) > 1)

    def _borrow(self, name: str, shape: tuple[int, ...]) -> _core.Tensor:
        label = f"output {name!r}"
        tensor = self._memory.borrow(self._given[name], label, True)
        if len(shape) == 1 and len(tensor.shape) > 1:
            raise ArgumentError("array", f"{label} must have one dimension, not {tensor.shape}")
        if len(shape) > 1 and tensor.shape != shape and not self._final:
            raise ArgumentError(
                "column-length", f"{label} has the shape {tensor.shape}, not {shape}"
            )
        return tensor

    def arrays(self, rows: int | None) -> dict[str, Any]:
        """After the run. `rows` is how many each got, or each line, if the data decided that."""
        memory, arrays = self._memory, {}
        axis = memory.layout.axis if self._final else 0
        for name in self._wanted:
            if name in self._new:
                array = memory.result(self._new[name], rows, axis, self._order)
            if (given := self._given.get(name)) is not None:
                first = given if rows is None else given[(slice(None),) * axis + (slice(rows),)]
                if name in self._new:
                    first[...] = array
                array = first
            arrays[name] = array
        return arrays
