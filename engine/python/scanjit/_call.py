"""One run: from the caller's data and keywords to the library's request, and back to results."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from . import _core
from ._clocks import require_one_clock
from ._errors import ArgumentError, OperatorError
from ._inputs import Adapt, Inputs, by_array_names
from ._memory import Memory
from ._operators import Fitted, Operator
from ._outputs import Outputs
from ._results import Result, Time
from ._segments import Layout, form_of
from ._state import State
from ._table import Table
from ._window import Window, has_window

_STATE_KEYWORDS = ("initial_state", "final_state", "return_state")

Runner = Callable[[_core.Request], _core.Result]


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
        self,
        operator: Operator,
        data: Any,
        final: bool,
        options: Mapping[str, Any],
        flag_nans: bool = False,
        adapt: Adapt | None = None,
    ) -> None:
        self._final, self._options, form = final, options, form_of(options)
        exclusive, reverse = bool(options.get("exclusive")), bool(options.get("reverse"))
        if final and exclusive:
            raise ArgumentError("combination", "a reduction cannot be exclusive")
        parameters = operator.parameters_for(options)

        self.table = Table(data)
        wanted, arrays = operator.columns(parameters), operator.arrays().inputs
        if arrays:
            wanted = by_array_names(wanted, arrays, self.table, options.get("bind") or {})
        inputs = self.inputs = Inputs(self.table, wanted, arrays, options, adapt)
        self.space = inputs.space
        try:
            fitted = operator.fit(inputs.types, parameters)
        except OperatorError as error:
            # A forgotten parameter counts as a column, which can make the start seem at fault.
            if error.code == "start" and (missing := inputs.missing(wanted)):
                raise missing from None
            raise
        self.fitted, self.program = fitted, fitted.program
        if self.program.timing is not None:
            self.program.timing.check(inputs.values, parameters)
        elif len(inputs.times) > 1:
            require_one_clock(inputs.values)
        layout = self.layout = Layout(form, options, self.table, self.space, inputs.shape)
        is_complex = "complex" in "".join(inputs.types.values())
        memory = self._memory = Memory(self.space, layout, is_complex)
        own_names = wanted if arrays else self.program.analysis.inputs
        names = {fitted.renamed.get(own, own): own for own in own_names}
        columns = inputs.columns(list(names))

        # Settings come first, since they can widen the run, and new arrays last, once the given
        # ones have said how many segments there is room for.
        settings = self._settings(fitted)
        has_state = not options.keys().isdisjoint(_STATE_KEYWORDS)
        times = {name: time.type for name, time in inputs.times.items()}
        self._state = State(fitted, options, memory, times) if has_state else None
        self._outputs = Outputs(fitted, options, final, inputs, memory)

        request = _core.Request(layout.segments(), final, exclusive, reverse, self.space.stream)
        for (name, own), tensor in zip(names.items(), columns, strict=True):
            shaped = own in arrays or tensor.shape != layout.rows
            request.add_input(own, tensor, shaped, inputs.validity(name))
        can_be_null = self.program.analysis.skips_rows
        self._window = None
        if has_window(options):
            self._window = Window(options, self.table, self.space, layout.rows)
            self._window.add_to(request)
            can_be_null |= self._window.min_rows > 1
        for own, value in settings.items():
            is_array = own in self.program.arrays.parameters
            request.add_parameter(own, value, memory.is_shaped(value, is_array))
        if self._state:
            self._state.add_to(request)
        self._outputs.add_to(request, can_be_null, flag_nans)
        if options.get("return_offsets"):
            self._offsets, tensor = memory.new((math.prod(memory.segment_shape()) + 1,), "int64")
            request.set_kept_offsets(tensor)
        if options.get("scratch") is not None:
            request.set_scratch(memory.borrow(options["scratch"], "the scratch buffer", True))
        if self.program.guard:
            self.program.guard(
                operator, fitted.parameters, self.table.data, options, inputs.shape, adapt
            )
        self.request = request

    def _settings(self, fitted: Fitted) -> dict[str, _core.Tensor | float]:
        settings: dict[str, _core.Tensor | float] = {}
        for own, value in fitted.parameters.items():
            if isinstance(value, (int, float)):
                settings[own] = value
                continue
            label = f"parameter {fitted.renamed.get(own, own)!r}"
            array = self.program.arrays.parameters.get(own)
            type = array.dtype if array else self.program.analysis.parameters.get(own)
            settings[own] = self._memory.setting(value, label, type, array)
            if not array and getattr(settings[own], "shape", None) == self.inputs.shape:
                self._memory.doubt(value, label)
        return settings

    @property
    def time_of_on(self) -> Time | None:
        return self._window.time if self._window else None

    def run(self, runner: Runner | None = None) -> Any:
        """`runner` takes the place of the scan's own `run`."""
        outputs, more = self.run_unwrapped(runner)
        result = self.wrap(self.described(outputs), self._kept)
        return (result, *more) if more else result

    def run_unwrapped(self, runner: Runner | None = None) -> tuple[dict[str, Any], list[Any]]:
        """The outputs as arrays of numbers, and whatever else is to be returned."""
        options, layout = self._options, self.layout
        result = (runner or self.program.scan.run)(self.request)
        if self.space.gpu is not None and self._must_wait():
            result.wait()

        if self._memory.doubts and (self.space.gpu is None or self._must_wait()):
            self._memory.check_doubts(result.segments())

        counted = self._final or options.get("return_state") or options.get("return_offsets")
        segments = result.segments() if counted and layout.count is None else None
        of_line = None if segments is None else segments // max(layout.lines(), 1)
        self._kept = result.rows() if self.program.analysis.compacts else None
        outputs = self._outputs.arrays(of_line if self._final else self._kept)
        more: list[Any] = []
        state = self._state.final(of_line) if self._state else None
        if options.get("return_state"):
            more.append(state)
        if options.get("return_offsets"):
            more.append(
                self._memory.result(self._offsets, None if segments is None else segments + 1)
            )
        if options.get("return_stats"):
            more.append(Stats(*result.stats()))
        return outputs, more

    def described(self, outputs: dict[str, Any]) -> dict[str, Any]:
        """Those arrays, with what `Table` needs to know of their times and nulls."""
        return self._outputs.described(outputs)

    def _must_wait(self) -> bool:
        if not self.space.has_streams:
            return True
        wait = self._options.get("wait")
        if wait is None:
            wait = self.layout.checked_late or not self.space.ordered
        return bool(wait)

    def wrap(self, outputs: dict[str, Any], kept: int | None) -> Any:
        """As the caller's own type. A frame has no room for results of several dimensions."""
        table, layout = self.table, self.layout
        if not outputs:
            return None
        labelled = table.frames or (table.names is not None and self.space.library == "numpy")
        shapes = [
            (each.values if type(each) is Result else each).shape for each in outputs.values()
        ]
        if table.frames and any(len(shape) > 1 for shape in shapes):
            table = Table({})
        if not self._final:
            moved = kept is not None or (
                layout.form == "ranges" and len(self._options["ranges"]) == 3
            )
            return table.wrap(outputs, not moved and all(shape == layout.rows for shape in shapes))
        if len(layout.rows) == 1 and not layout.divided:
            return table.wrap_scalars(outputs)
        if layout.keys and labelled:
            return table.wrap_groups(outputs, layout.keys, layout.first_rows())
        return table.wrap(outputs, False)
