"""One run: from the caller's data and keywords to the library's request, and back to results."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._errors import ArgumentError, OperatorError
from ._inputs import Inputs
from ._memory import Memory
from ._operators import Operator
from ._outputs import Outputs
from ._segments import Layout, axis_of, form_of
from ._state import State
from ._table import Table

_STATE_KEYWORDS = ("initial_state", "final_state", "return_state")


@dataclass(frozen=True)
class Stats:
    device: str  #: `cpu`, or such as `cuda:0`.
    strategy: str  #: The one that ran.
    repaired: int  #: Segments in which a seam failed, so that some rows ran again as the loop.
    cache: str  #: Where the module came from: `miss`, `disk` or `memory`.
    compile_ms: float
    kernel: str = ""  #: Its name, such as `scan` or `direct-loop`.
    reason: str = ""  #: A phrase on why it was chosen.
    serial_rows: int = 0  #: Rows that a failed seam or a wrong guess made run one after another.


class Call:
    """Builds a request, and holds the memory that it points to. `run` runs it."""

    def __init__(
        self, operator: Operator, data: Any, final: bool, options: Mapping[str, Any]
    ) -> None:
        self._final, self._options, self._form = final, options, form_of(options)
        exclusive, reverse = bool(options.get("exclusive")), bool(options.get("reverse"))
        if final and exclusive:
            raise ArgumentError("combination", "a reduction cannot be exclusive")
        parameters = {**operator.parameters, **(options.get("parameters") or {})}

        self._table = Table(data)
        wanted = operator.columns(parameters)
        inputs = self._inputs = Inputs(self._table, wanted, options)
        self.space = inputs.space
        try:
            fitted = operator.fit(inputs.types, parameters)
        except OperatorError as error:
            # A forgotten parameter counts as a column, which can make the start seem at fault.
            if error.code == "start" and (missing := inputs.missing(wanted)):
                raise missing from None
            raise
        self.program = fitted.program
        analysis = self.program.analysis
        has_state = not options.keys().isdisjoint(_STATE_KEYWORDS)
        self._layout = self._lay_out(has_state, parameters)
        memory = self._memory = Memory(self.space, self._layout, math.prod(inputs.shape))

        request = _core.Request(self._layout.segments, final, exclusive, reverse, self.space.stream)
        columns = inputs.columns(list(fitted.by_callers_names(analysis.inputs)))
        for own, tensor in zip(analysis.inputs, columns, strict=True):
            request.add_input(own, tensor)
        self._per_row: str | None = None  # A parameter that may have been meant as a column.
        for own, value in fitted.parameters.items():
            label = f"parameter {fitted.renamed.get(own, own)!r}"
            setting = memory.setting(value, label, analysis.parameters.get(own))
            request.add_parameter(own, setting)
            if self._layout.shape is None and getattr(setting, "shape", None) == inputs.shape:
                self._per_row = label
        # New arrays come last, once the given ones have said how many segments there is room for.
        self._outputs = Outputs(fitted, options, final, inputs, memory)
        if has_state:
            self._state = State(fitted, options, memory, request)
        self._outputs.add_to(request)
        if options.get("return_offsets"):
            self._offsets, tensor = memory.new((math.prod(memory.segment_shape()) + 1,), "int64")
            request.set_kept_offsets(tensor)
        if options.get("scratch") is not None:
            request.set_scratch(memory.borrow(options["scratch"], "the scratch buffer", True))
        if self.program.guard:
            self.program.guard(operator, fitted.parameters, data, options, inputs.shape)
        self.request = request

    def _lay_out(self, has_state: bool, parameters: Mapping[str, Any]) -> Layout:
        options, inputs = self._options, self._inputs
        if self._form == "axis" and not self.program.analysis.compacts:
            axis = axis_of(options["axis"], inputs.shape)
            numbered = self._final or has_state or not all(map(np.isscalar, parameters.values()))
            inputs.follow_memory(axis, numbered)
            options = {"axis": inputs.order.index(axis) if inputs.order else axis}
        return Layout(self._form, options, self._table, self.space, inputs.seen_shape())

    def run(self) -> Any:
        options = self._options
        result = self.program.scan.run(self.request)
        if self.space.gpu is not None and self._must_wait():
            result.wait()

        # The library lets such an array have room to spare, and would read only its first values.
        if self._per_row and self.space.gpu is None and result.segments() != self._inputs.shape[0]:
            raise ArgumentError(
                "column-length",
                f"{self._per_row} has a value for each row, not for each of the "
                f"{result.segments()} segments; pass it as a column",
            )

        counted = self._final or options.get("return_state") or options.get("return_offsets")
        segments = result.segments() if counted and self._layout.shape is None else None
        rows = (
            result.rows() if self.program.analysis.compacts else segments if self._final else None
        )
        returned = [self._wrap(self._outputs.arrays(rows), rows)]
        if options.get("return_state"):
            returned.append(self._state.final(segments))
        if options.get("return_offsets"):
            returned.append(
                self._memory.result(self._offsets, None if segments is None else segments + 1)
            )
        if options.get("return_stats"):
            returned.append(Stats(*result.stats()))
        return tuple(returned) if len(returned) > 1 else returned[0]

    def _must_wait(self) -> bool:
        if not self.space.has_streams:
            return True
        wait = self._options.get("wait")
        if wait is None:
            wait = self._layout.checked_late or not self.space.ordered
        return bool(wait)

    def _wrap(self, outputs: dict[str, Any], rows: int | None) -> Any:
        table, shape = self._table, self._inputs.shape
        if not outputs:
            return None
        if not self._final:
            moved = rows is not None or (
                self._form == "ranges" and len(self._options["ranges"]) == 3
            )
            return table.wrap(
                outputs, not moved and all(o.shape == shape for o in outputs.values())
            )
        if len(shape) == 1 and self._form in (None, "axis"):
            values = {name: array.reshape(-1)[0] for name, array in outputs.items()}
            return values if len(values) > 1 else values.popitem()[1]
        labelled = table.frames or (table.names is not None and self.space.library == "numpy")
        if self._layout.keys and labelled:
            return table.wrap_groups(outputs, self._layout.keys, self._layout.first_rows())
        return table.wrap(outputs, False)
