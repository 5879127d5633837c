"""A call's output columns: which are wanted, and the arrays that get them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._analysis import joined
from ._errors import ArgumentError, listed
from ._inputs import Inputs
from ._memory import Memory
from ._operators import Fitted
from ._results import Result, Time, flags_for

_HALVES = ({"float16"}, {"bfloat16"})


def stored_type(type: str, inputs: Mapping[str, str]) -> str:
    """A `float` result has 16 bits if all the floating-point inputs have the same 16."""
    if type != "float32":
        return type
    floats = {each for each in inputs.values() if "float" in each or "complex" in each}
    return min(floats) if floats in _HALVES else type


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
        self._times, self._timing = fitted.times, fitted.program.timing
        self._nulls: Any = None  # The array for the flags, and after the run the flags.

        scalars = fitted.by_callers_names(fitted.program.analysis.outputs)
        self._arrays = fitted.program.arrays.outputs
        known = scalars.copy()
        for name, array in self._arrays.items():
            known[name] = (name, array.dtype)
        out, names = options.get("out"), options.get("outputs")
        is_one = out is not None and not isinstance(out, Mapping)
        if names is None and out is not None and not is_one:
            names = out
        elif names is None and not self._arrays:
            names = scalars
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
        self._given = (
            {name: array for name, array in out.items() if array is not None} if out else {}
        )
        self._wanted: dict[str, tuple[str, str]] = {}
        for name in (*names, *self._given):
            if name not in known:
                raise ArgumentError(
                    "unknown-name",
                    f"there is no output {name!r}; the operator has {listed(scalars)}",
                )
            self._wanted[name] = known[name]
        for name, array in self._given.items() if final else ():
            memory.fit_segments(array, self._arrays.get(name), f"output {name!r}", written=True)

    def add_to(self, request: _core.Request, can_be_null: bool, flag_nans: bool) -> None:
        """Where NaN is the result's own null, nulls are flagged only with `flag_nans`."""
        memory = self._memory
        shape = memory.segment_shape() if self._final else memory.layout.rows
        if self._compacts:
            shape = (math.prod(shape),)
        elif len(shape) > 1 and not (
            self._final or self._given or self._arrays.keys() & self._wanted
        ):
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
            request.add_output(own, tensor, name in self._arrays or self._is_shaped(tensor))
        if can_be_null and (flag_nans or self._inputs.holder() or not self._are_floats()):
            self._nulls, tensor = memory.new(shape, "bool", self._zeroed, self._order)
            request.set_null_flags(tensor, self._is_shaped(tensor))

    def _is_shaped(self, tensor: _core.Tensor) -> bool:
        return len(tensor.shape) > 1 and not (self._final and self._memory.layout.is_only_ordered())

    def _are_floats(self) -> bool:
        return all("float" in type or "complex" in type for _, type in self._wanted.values())

    def _borrow(self, name: str, shape: tuple[int, ...]) -> _core.Tensor:
        label = f"output {name!r}"
        tensor = self._memory.borrow(self._given[name], label, True, self._times.get(name))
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
                if name in self._times:
                    first = first.view(np.int64)
                if name in self._new:
                    first[...] = array
                array = first
            arrays[name] = array
        if self._nulls is not None:
            self._nulls = memory.result(self._nulls, rows, axis, self._order)
        return arrays

    def _origins(self, name: str) -> list[Time]:
        """The inputs whose times an output may be. One that is made from ticks may be any's."""
        times = self._inputs.times
        return [times[n] for n in times if n in self._timing.origins[name]] or [*times.values()]

    def described(self, arrays: dict[str, Any]) -> dict[str, Any]:
        """With a `Result` in place of each of those that is a time or can be null."""
        if self._nulls is None and not self._times:
            return arrays
        holder, described = self._inputs.holder(), dict(arrays)
        for number, (name, array) in enumerate(arrays.items()):
            type, nulls = self._times.get(name), self._nulls
            if number > 0 and isinstance(nulls, np.ndarray):
                nulls = nulls.copy()  # It may become a mask that the caller writes to.
            if (
                nulls is not None
                and name in self._given
                and math.prod(array.shape) == math.prod(nulls.shape)
            ):
                nulls = nulls.reshape(array.shape)  # A reduction's may be flat.
            if nulls is not None and isinstance(array, np.ma.MaskedArray):
                array[...] = np.ma.MaskedArray(array.data, flags_for(array, nulls))
            if type or nulls is not None:
                time = Time.of_output(type, self._origins(name)) if type else None
                described[name] = Result(array, nulls, time, holder)
        return described
