"""`Stream`: a scan over batches, in which each key goes on from its own state."""

import functools
import os
import threading
from collections.abc import Callable, Mapping
from typing import Any, Unpack

from . import _core
from ._arrays import library_of
from ._arrow import imported
from ._batches import audit, call_over, zones_after
from ._call import Call
from ._config import ConfigEntry
from ._engine import Program
from ._functions import Function
from ._history import History, call_after, fits, usual_type
from ._keys import in_order, key_values, time_of_key
from ._numerals import spelled_out, types_told
from ._operators import Source
from ._options import RUN_KEYWORDS, CompileOptions, Options, RunOptions
from ._results import Time
from ._saved import Columns, as_table, keys_from
from ._scan import Scan, _check_keywords, _lazy_library
from ._segments import key_list
from ._stream_cores import CoreMaker
from ._stream_operators import StreamOperator
from ._times import in_unit, is_time
from ._units import in_ticks, time_columns, time_unit_in, with_units
from ._waiting import Waiting
from ._window import _width_of

_OF_BOTH = frozenset(["by", "order_by", "on", "bind", "parameters", "outputs"])
_OF_STREAM = _OF_BOTH | {"exclusive", "reverse", "window", "min_rows"}
_OF_PUSH = _OF_BOTH | {"out", "return_offsets", "return_stats", "stream"}


class Stream:
    """Takes the keywords of `compile`, and those of `scan` that hold for every batch. With
    `reduce`, a push gives a row for each of the batch's keys.

    Calls from several threads take turns. It can be pickled if its functions can be.
    """

    _stream: _core.Stream | Waiting
    _program: Program | None

    def __init__(
        self,
        operator: Scan | ConfigEntry | str | Callable[..., Any],
        /,
        *,
        reduce: bool = False,
        **options: Unpack[Options],
    ) -> None:
        given: dict[str, Any] = dict(options)
        entry = operator if isinstance(operator, ConfigEntry) else None
        if isinstance(operator, ConfigEntry):
            given, reduce = {**operator.options, **given}, reduce or operator.reduce
            operator = operator.scan
        if others := sorted((RUN_KEYWORDS - _OF_STREAM).intersection(given)):
            where = "; give it to push" if others[0] in _OF_PUSH else ""
            raise TypeError(f"a stream takes no {others[0]!r}{where}")
        self._options = {
            name: given.pop(name) for name in _OF_STREAM - {"parameters"} if name in given
        }
        self._operator = StreamOperator.of(operator, given)
        by = self._options.get("by")
        self._keys = [] if by is None else list(key_list(by))
        if not all(isinstance(name, str | int) for name in self._keys):
            raise TypeError("a stream's 'by' names columns; give the keys themselves to push")
        if (width := self._options.get("window")) is not None and isinstance(
            width := _width_of(width), str
        ):
            _core.ticks_in(width, "ns")  # It refuses what is no duration.

        self._cores = CoreMaker(list(map(str, self._keys)), entry.name if entry else "", reduce)
        self._order = self._keys  # Of the keys' columns, by what the batches call them.
        self._key_times: list[Time | None] = []
        self._history = History()
        self._zones: Mapping[str, Any] = {}
        self._library = "numpy"
        self._wait_with(None)
        if entry and (path := entry.state_to_load()):
            self.load(path)

    def push(self, batch: Any, /, **options: Unpack[RunOptions]) -> Any:
        """What `scan` gives for this batch, as if the earlier ones came before it."""
        if others := sorted((RUN_KEYWORDS - _OF_PUSH).intersection(options)):
            where = "; give it to Stream" if others[0] in _OF_STREAM else ""
            raise TypeError(f"push takes no {others[0]!r}{where}")
        _check_keywords(options, _OF_PUSH)
        if _lazy_library(batch):
            raise TypeError("a stream takes batches that are in memory, not lazy ones")
        batch = imported(batch)
        with self._lock:
            own: dict[str, Any] = {**self._options, "parameters": self._operator.parameters}
            merged: dict[str, Any] = {**own, **options}
            for name in ("parameters", "bind"):
                merged[name] = {**(own.get(name) or {}), **(merged.get(name) or {})}
            call, history = self._call_over(batch, merged)
            zones = zones_after(self._zones, call)
            columns = in_order(call.layout.keys, self._order)
            keys = key_values(columns.values(), "the key", call.space)
            if isinstance(self._stream, Waiting) and self._stream.columns:
                # The loaded times now count this batch's ticks, even if it has no values.
                times = {name: time.type for name, time in call.inputs.times.items()}
                history = history._replace(inputs={**times, **history.inputs})
            core = self._core_for(call, merged)
            audit(self._operator.scan._operator, call, core, keys, merged)
            on_unit = call.time_of_on.unit if call.time_of_on else ""
            key_times = list(map(time_of_key, columns.values()))
            result = core.push(
                call.request, keys, on_unit, history.unit, lambda run: call.run(lambda _: run)
            )
            self._stream, self._program, self._history = core, call.program, history
            self._order, self._library = self._order or list(columns), library_of(call.table.data)
            self._key_times, self._zones = key_times, zones
            return result

    def state(self, keys: Any = None) -> Any:
        """A row for each key, in a table like the last batch. Or one for each of `keys`, without
        the key."""
        with self._lock:
            wanted = [] if keys is None else keys_from(keys, self._keys, self._library)
            times = self._times(self._program, self._history.inputs)
            own = self._key_times if keys is None else []
            return as_table(self._stream.state(wanted), times, self._library, own)

    def erase(self, keys: Any) -> int:
        """Forgets these keys, and says how many of them were known."""
        with self._lock:
            return self._stream.erase(keys_from(keys, self._keys, self._library))

    def save(self, path: str | os.PathLike[str]) -> None:
        """To a `.csv` file, or else a folder of `.npy` files, which is replaced in one step."""
        with self._lock:
            core = self._stream
            if isinstance(core, Waiting):
                columns, types = core.saved()
            else:
                columns, types = self._columns_of(core), self._state_types(self._program)
            if not isinstance(self._operator.scan._operator, Source):
                columns = spelled_out(columns, types, os.fspath(path).lower().endswith(".csv"))
            _core.write_state(path, columns)

    def load(self, path: str | os.PathLike[str]) -> None:
        """Replaces every key with those that a stream or the command saved."""
        with self._lock:
            core, columns = self._stream, _core.read_state(path)
            names, entry, inputs = self._cores.key_names, self._cores.entry, self._history.inputs
            told, (_, unit) = types_told(columns, names, entry), time_unit_in(columns, names, entry)
            own = {} if isinstance(core, Waiting) else self._state_types(self._program)
            holds = all(fits(told[name], own[name]) for name in told.keys() & own.keys())
            times = self._times(self._program, inputs)
            has_types = inputs.keys() >= set(self._operator.inputs())
            if isinstance(core, Waiting) or not (has_types and (holds or times)):
                core = self._waiting(None)
                core.load(columns, path)
                self._stream, self._program = core, None
            elif times or self._has_times(inputs):
                core.restore(in_ticks(columns, times, names))
            else:
                core.load(path)
            if unit and not self._has_times(inputs):
                inputs = {name: in_unit(type, unit) for name, type in inputs.items()}
            self._history, self._zones = History(inputs, told, unit), {}

    def set_operator(
        self, operator: Scan | str | Callable[..., Any], /, **options: Unpack[CompileOptions]
    ) -> None:
        """Each key goes on from its state, so the operator must have the same state variables.
        Unless it is compiled, it has the stream's `start`, `nulls` and plan where it is given none.
        """
        with self._lock:
            new = self._operator.successor(operator, options)
            if isinstance(self._stream, Waiting):
                self._stream = self._stream.with_maker(functools.partial(self._guessed, new))
            else:
                inputs, state, unit = self._history
                if inputs and not inputs.keys() >= set(new.inputs()):
                    state = self._state_types(self._program)
                program = new.fit(
                    {name: inputs.get(name) or usual_type(state) for name in new.inputs()}
                )
                core = self._in_units_of(program, self._options) or self._stream
                core.set_operator(program.scan)
                self._stream, self._program = core, program
                self._history = History(inputs, state, unit)
            self._operator = new

    @property
    def size(self) -> int:
        """How many keys there are."""
        with self._lock:
            return self._stream.size()

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            core = self._stream
            columns = core.columns if isinstance(core, Waiting) else self._columns_of(core)
            return self.__dict__ | {"_lock": None, "_program": None, "_stream": columns}

    def __setstate__(self, members: dict[str, Any]) -> None:
        self.__dict__.update(members)
        self._wait_with(members["_stream"])

    def _wait_with(self, columns: Columns | None) -> None:
        self._lock = threading.RLock()
        self._stream, self._program = self._waiting(columns), None

    def _waiting(self, columns: Columns | None) -> Waiting:
        make = functools.partial(self._guessed, self._operator)
        return Waiting(make, self._cores.key_names, self._cores.entry, columns)

    def _guessed(self, operator: StreamOperator, type: str) -> _core.Stream:
        return self._cores.make(operator.fit_at_least(type, self._history.inputs), self._options)

    def _call_over(self, batch: Any, options: dict[str, Any]) -> tuple[Call, History]:
        operator, cores = self._operator.scan._operator, self._cores
        make = functools.partial(call_over, cores.entry, operator, batch, cores.reduce, options)
        return call_after(
            self._history, operator, make, lambda call: self._state_types(call.program)
        )

    def _core_for(self, call: Call, options: dict[str, Any]) -> _core.Stream:
        """A library's stream for the call's types, which is new unless nothing is lost."""
        core, last = self._stream, self._program
        if isinstance(core, Waiting):
            columns, times = core.columns, self._times(call.program, call.inputs.types)
            if columns and (times or self._has_times(call.inputs.types)):
                columns = in_ticks(columns, times, self._cores.key_names)
            return self._cores.make(call.program, options, columns)
        assert last is not None
        if call.program is not last and (converted := self._in_units_of(call.program, options)):
            converted.set_operator(call.program.scan)
            return converted
        if call.program.scan is not last.scan:
            if call.program.analysis.state == last.analysis.state:
                self._program = call.program
            else:
                core = self._cores.make(last, options, core.state([]))
            core.set_operator(call.program.scan)
        return core

    def _in_units_of(self, program: Program, options: dict[str, Any]) -> _core.Stream | None:
        """A copy of the library's stream, if that program counts its times in other ticks."""
        core, last, inputs = self._stream, self._program, self._history.inputs
        assert last is not None and not isinstance(core, Waiting)
        old = self._times(last, inputs)
        new = {**old, **time_columns(program, {}, self._cores.key_names, self._has_window())}
        if all(new[name] == type for name, type in old.items()):
            return None
        columns = in_ticks(self._columns_of(core), new, self._cores.key_names)
        return self._cores.make(last, options, columns)

    def _columns_of(self, core: _core.Stream) -> Columns:
        """With the unit of each time."""
        times = self._times(self._program, self._history.inputs)
        return with_units(core.state([]), times, self._cores.key_names)

    def _has_window(self) -> bool:
        return self._options.get("window") is not None

    def _state_types(self, program: Program | None) -> dict[str, str]:
        assert program is not None
        return self._cores.state_types(program, self._options)

    def _has_times(self, inputs: Mapping[str, str]) -> bool:
        """Whether the operator takes these for times, and not for ticks."""
        is_function = isinstance(self._operator.scan._operator, Function)
        return is_function and any(map(is_time, inputs.values()))

    def _times(self, program: Program | None, inputs: Mapping[str, str]) -> dict[str, str]:
        if program is None or not isinstance(self._operator.scan._operator, Function):
            return {}
        return time_columns(program, inputs, self._cores.key_names, self._has_window())
