"""The state that enters a call, and the state that leaves it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._analysis import joined
from ._errors import ArgumentError, listed
from ._keyed import KeyedState, Match
from ._memory import Memory
from ._operators import Fitted

_STARTED = "started"


def _widened(value: Any, type: str) -> Any:
    """A later batch may need a wider state than the earlier ones did."""
    is_number = isinstance(value, np.ndarray) and value.dtype.kind in "biuf"
    return value.astype(type, copy=False) if is_number and np.can_cast(value.dtype, type) else value


class State:
    """An array's variables come back as one array if they were given so."""

    def __init__(
        self, fitted: Fitted, options: Mapping[str, Any], memory: Memory, times: Mapping[str, str]
    ) -> None:
        """`times` has the type of each input that has any."""
        self._memory, self._returns = memory, bool(options.get("return_state"))
        self._arrays = fitted.program.arrays.state
        self._scalars = fitted.by_callers_names(fitted.program.analysis.state)
        # Beside a variable called `started`, the library takes a second of that name for the flag.
        self._flag = f"{_STARTED}_" if _STARTED in self._scalars else _STARTED
        arrays = {name: (name, array.dtype) for name, array in self._arrays.items()}
        self._known = {**self._scalars, **arrays, self._flag: (_STARTED, "bool")}

        self._times = fitted.state_times

        initial, final = options.get("initial_state"), options.get("final_state")
        values = self._by_name(initial)
        self._match, self._updated = None, None
        is_keyed = isinstance(initial, KeyedState) or isinstance(final, KeyedState)
        form = memory.layout.form
        if (form == "by" and (self._returns or is_keyed)) or (
            form == "runs" and isinstance(initial, KeyedState)
        ):
            self._match = Match(memory, initial, times)
            values = self._match.initial(values, self._flag)
            if isinstance(initial, KeyedState):
                values = {
                    name: _widened(each, self._known[name][1]) for name, each in values.items()
                }
            if isinstance(final, KeyedState):  # Its keys may change, and so may their number.
                self._updated, final = final, None
        self._initial = {
            name: memory.setting(
                value,
                f"initial state {name!r}",
                self._known[name][1],
                self._arrays.get(name),
                self._times.get(name),
            )
            for name, value in values.items()
        }
        self._named = {*self._by_name(initial), *self._by_name(self._updated)}
        # A state that an earlier call returned for its only group is not one to broadcast.
        layout, flags = memory.layout, getattr(self._initial.get(self._flag), "shape", ())
        if layout.count is None and len(flags) == len(layout.rows) and flags[layout.axis] == 1:
            memory.expect(1, "the initial state has 1 value")
        self._given = self._by_name(final)
        self._new: dict[str, Any] = {}
        for name, array in self._given.items():
            memory.fit_segments(
                array, self._arrays.get(name), f"final state {name!r}", written=True
            )

    def add_to(self, request: _core.Request) -> None:
        memory = self._memory
        for name, value in self._initial.items():
            request.add_initial_state(
                self._known[name][0], value, memory.is_shaped(value, name in self._arrays)
            )
        whole = {
            name: array
            for name, array in self._arrays.items()
            if name in self._given
            or name in self._named
            or (array.is_complex and memory.is_complex)
            if self._given.keys().isdisjoint(array.scalars)
        }
        for name in (*joined(self._scalars, whole), self._flag):
            own, type = self._known[name]
            if name in self._given:
                tensor = memory.borrow(
                    self._given[name], f"final state {name!r}", True, self._times.get(name)
                )
            elif self._returns or self._updated is not None:
                elements = self._arrays[name].shape if name in whole else ()
                self._new[name], tensor = memory.new(memory.segment_shape() + elements, type)
            else:
                continue
            request.add_final_state(own, tensor, name in whole or len(tensor.shape) > 1)

    def final(self, segments: int | None) -> dict[str, Any]:
        result, axis = self._memory.result, self._memory.layout.axis
        count = self._match.count if self._match else segments
        state = {name: result(array, count, axis) for name, array in self._new.items()}
        for name, type in self._times.items():
            if isinstance(state.get(name), np.ndarray):
                state[name] = state[name].view(type)
        if self._match is None:
            return state | self._given
        keyed = self._match.final(state | self._given)
        if self._updated is not None:
            self._updated.become(keyed)
        return keyed

    def _by_name(self, state: Any) -> dict[str, Any]:
        """A mapping, a tuple or one value, in the order of the variables or of their arrays."""
        if state is None:
            return {}
        if not isinstance(state, Mapping):
            values = state if isinstance(state, tuple) else (state,)
            for names in (list(self._scalars), joined(self._scalars, self._arrays)):
                if len(values) == len(names):
                    return dict(zip(names, values, strict=True))
            raise ArgumentError("state", f"the state is {listed(self._scalars)}")
        if unknown := [name for name in state if name not in self._known]:
            raise ArgumentError(
                "unknown-name",
                f"the state has no variable {unknown[0]!r}; "
                f"it has {listed([*self._scalars, self._flag])}",
            )
        if self._flag in state and _STARTED not in state:
            raise ArgumentError(
                "state", f"{self._flag!r} needs the variable {_STARTED!r} beside it"
            )
        return {name: state[name] for name in self._known if name in state}
