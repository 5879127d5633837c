"""`Stream`: a scan over batches, in which each key goes on from its own state."""

import functools
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from . import _core
from ._arrays import library_of
from ._arrow import imported
from ._batches import audit, call_over
from ._call import Call
from ._config import ConfigEntry
from ._engine import Program
from ._errors import warn_of
from ._functions import Function
from ._history import History, call_after, fits, usual_type
from ._keys import in_order, key_values, time_of_key
from ._numerals import spelled_out, types_told
from ._operators import Operator, Source
from ._options import RUN_KEYWORDS, CompileOptions, Options, RunOptions
from ._results import Time
from ._saved import Columns, as_table, keys_from
from ._scan import Scan, _check_keywords, _lazy_library, compile
from ._segments import key_list
from ._times import is_time
from ._units import in_ticks, time_columns, units_in, with_units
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
        self._scan, self._options["parameters"] = _compiled(operator, given)
        self._name, self._reduce = entry.name if entry else "", reduce
        by = self._options.get("by")
        self._keys = [] if by is None else list(key_list(by))
        if not all(isinstance(name, str | int) for name in self._keys):
            raise TypeError("a stream's 'by' names columns; give the keys themselves to push")
        if (width := self._options.get("window")) is not None and isinstance(
            width := _width_of(width), str
        ):
            _core.ticks_in(width, "ns")  # It refuses what is no duration.

        self._names = list(map(str, self._keys))
        self._order = self._keys  # Of the keys' columns, by what the batches call them.
        self._key_times: list[Time | None] = []
        self._history = History()
        self._units: dict[str, str] = {}  # Of a loaded state's columns, until the next batch.
        self._spellings: _core.Spellings | None = None  # Of the keys that were loaded.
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
            merged: dict[str, Any] = {**self._options, **options}
            for name in ("parameters", "bind"):
                merged[name] = {**(self._options.get(name) or {}), **(merged.get(name) or {})}
            call, history = self._call_over(batch, merged)
            columns = in_order(call.layout.keys, self._order)
            keys = key_values(columns.values(), "the key", call.space)
            if self._spellings and call.space.gpu is None and (text := self._spellings.doubt(keys)):
                warn_of(text)
                self._spellings = None
            core = self._core_for(call, merged)
            audit(self._scan._operator, call, core, keys, merged)
            unit = call.time_units.get("", "")
            key_times = list(map(time_of_key, columns.values()))
            result = core.push(call.request, keys, unit, lambda run: call.run(lambda _: run))
            self._stream, self._program, self._history = core, call.program, history
            self._order, self._library = self._order or list(columns), library_of(call.table.data)
            self._key_times = key_times
            if history.inputs.keys() >= call.inputs.types.keys():
                self._units = {}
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
            core, inputs = self._stream, self._history.inputs
            if isinstance(core, Waiting):
                columns, keys = core.columns or core.state([]), core.keys()
                types = {
                    name: values.dtype.name
                    for name, values, _ in columns
                    if name not in keys and not isinstance(values, list)
                }
            else:
                types, pasts = self._columns_of(self._program)
                times = self._times(self._program, inputs) or {
                    past: inputs[name]
                    for name, past in pasts.items()
                    if is_time(inputs.get(name, ""))
                }
                columns = with_units(core.state([]), times)
                types = {name: type for name, type in types.items() if name not in times}
            if not isinstance(self._scan._operator, Source):
                columns = spelled_out(columns, types, os.fspath(path).lower().endswith(".csv"))
            _core.write_state(path, columns)

    def load(self, path: str | os.PathLike[str]) -> None:
        """Replaces every key with those that a stream or the command saved."""
        with self._lock:
            core, columns = self._stream, _core.read_state(path)
            told, units = (
                types_told(columns, self._names, self._name),
                units_in(columns, self._names),
            )
            own = {} if isinstance(core, Waiting) else self._columns_of(self._program)[0]
            times = self._times(self._program, self._history.inputs)
            holds = all(fits(told[name], own[name]) for name in told.keys() & own.keys())
            if isinstance(core, Waiting) or not (holds or times):
                core = self._waiting(None)
                core.load(columns, path)
                self._stream, self._program = core, None
            elif times:
                core.restore(in_ticks(columns, times))
            else:
                core.load(path)
            self._history, self._units = self._history._replace(state=told), units
            self._note_spellings()

    def set_operator(
        self, operator: Scan | str | Callable[..., Any], /, **options: Unpack[CompileOptions]
    ) -> None:
        """Each key goes on from its state, so the operator must have the same state variables.
        Unless it is compiled, it has the stream's `start`, `nulls` and plan where it is given none.
        """
        with self._lock:
            kept = {} if isinstance(operator, Scan) else _kept_options(self._scan._operator)
            scan, parameters = _compiled(operator, kept | dict(options))
            if isinstance(self._stream, Waiting):
                self._stream = self._stream.with_maker(
                    lambda type: self._untyped(type, scan, parameters)
                )
            else:
                inputs, state = self._history
                names = _inputs_of(scan, parameters)
                if inputs and not inputs.keys() >= set(names):
                    state = self._columns_of(self._program)[0]
                types = {name: inputs.get(name) or usual_type(state) for name in names}
                program = _fit(scan, parameters, types)
                self._stream.set_operator(program.scan)
                self._program, self._history = program, History(inputs, state)
            self._scan, self._options["parameters"] = scan, parameters

    @property
    def size(self) -> int:
        """How many keys there are."""
        with self._lock:
            return self._stream.size()

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            core = self._stream
            columns = core.columns if isinstance(core, Waiting) else core.state([])
            made = {"_lock": None, "_program": None, "_spellings": bool(self._spellings)}
            return self.__dict__ | made | {"_stream": columns}

    def __setstate__(self, members: dict[str, Any]) -> None:
        self.__dict__.update(members, _options=dict(members["_options"]), _spellings=None)
        self._wait_with(members["_stream"])
        if members["_spellings"]:
            self._note_spellings()

    def _wait_with(self, columns: Columns | None) -> None:
        self._lock = threading.RLock()
        self._stream, self._program = self._waiting(columns), None

    def _waiting(self, columns: Columns | None) -> Waiting:
        scan, parameters = self._scan, self._options["parameters"]
        return Waiting(
            lambda type: self._untyped(type, scan, parameters), self._names, self._name, columns
        )

    def _note_spellings(self) -> None:
        if isinstance(self._stream, Waiting):
            keys = self._stream.keys()
        else:
            keys = as_table(self._stream.state([])[: len(self._order)], {}, "numpy")
        self._spellings = _core.Spellings(key_values(keys.values(), "the key")) if keys else None

    def _call_over(self, batch: Any, options: dict[str, Any]) -> tuple[Call, History]:
        operator = self._scan._operator
        after = functools.partial(
            call_after,
            operator=operator,
            make=functools.partial(call_over, self._name, operator, batch, self._reduce, options),
            state_of=lambda call: self._columns_of(call.program)[0],
        )
        call, history = after(self._history)
        if not self._units or isinstance(operator, Function):
            return call, history
        pasts = self._columns_of(call.program)[1]
        saved = {
            name: f"{time.type.partition('[')[0]}[{self._units[pasts[name]]}]"
            for name, time in call.inputs.times.items()
            if pasts.get(name) in self._units
        }
        return after(self._history._replace(inputs={**self._history.inputs, **saved}))

    def _core_for(self, call: Call, options: dict[str, Any]) -> _core.Stream:
        """A library's stream for the call's types, which is new unless nothing is lost."""
        core, last = self._stream, self._program
        if isinstance(core, Waiting):
            times = self._times(call.program, call.inputs.types)
            return self._new_core(
                call.program, options, core.columns and in_ticks(core.columns, times)
            )
        assert last is not None
        if call.program.scan is not last.scan:
            if call.program.analysis.state == last.analysis.state:
                self._program = call.program
            else:
                core = self._new_core(last, options, core.state([]))
            core.set_operator(call.program.scan)
        return core

    def _columns_of(self, program: Program | None) -> tuple[dict[str, str], dict[str, str]]:
        """The type of each column of its state, and which has each input's last values."""
        assert program is not None
        columns: Columns = self._new_core(program, self._options, None).state([])[
            len(self._names) :
        ]
        analysis = program.analysis
        lagged = {lag.input for lag in analysis.lags}
        kept = [name for name in analysis.inputs if self._has_window() or name in lagged]
        texts = [name for name, values, _ in columns if isinstance(values, list)]
        pasts = dict(zip(kept, texts, strict=False))
        types = {name: values.dtype.name for name, values, _ in columns if name not in texts}
        return types | {past: analysis.inputs[name] for name, past in pasts.items()}, pasts

    def _new_core(
        self, program: Program, options: Mapping[str, Any], columns: Columns | None
    ) -> _core.Stream:
        width = None if options.get("window") is None else _width_of(options["window"])
        core = _core.Stream(
            program.scan,
            self._names,
            self._name,
            self._reduce,
            bool(options.get("exclusive")),
            bool(options.get("reverse")),
            width,
            options.get("on") is not None or isinstance(width, str),
            options.get("min_rows") or 1,
        )
        if columns is not None:
            core.restore(columns)
        return core

    def _untyped(self, type: str, scan: Scan, parameters: Any) -> _core.Stream:
        """For inputs that are at least of that type."""
        types = dict.fromkeys(_inputs_of(scan, parameters), type)
        for name in types.keys() & self._history.inputs.keys():
            own = self._history.inputs[name]
            types[name] = (
                own if is_time(own) or own == "bfloat16" else np.result_type(own, type).name
            )
        return self._new_core(_fit(scan, parameters, types), self._options, None)

    def _has_window(self) -> bool:
        return self._options.get("window") is not None

    def _times(self, program: Program | None, inputs: Mapping[str, str]) -> dict[str, str]:
        if program is None or not isinstance(self._scan._operator, Function):
            return {}
        return time_columns(program, inputs, self._names, self._has_window())


def _inputs_of(scan: Scan, parameters: Any) -> Sequence[str]:
    return scan._operator.columns(scan._operator.parameters_for({"parameters": parameters}))


def _fit(scan: Scan, parameters: Any, types: dict[str, str]) -> Program:
    operator = scan._operator
    return operator.fit(types, operator.parameters_for({"parameters": parameters})).program


def _kept_options(old: Operator) -> dict[str, Any]:
    kept = {
        name: getattr(old, name) for name in ("nulls", "strategy", "exact", "relaxed", "engine")
    }
    # A ufunc's start is its own identity.
    if not (isinstance(old, Function) and isinstance(old.step, np.ufunc)):
        kept["start"] = old.start
    return kept | ({"types": {"acc": old.types["acc"]}} if "acc" in old.types else {})


def _compiled(
    operator: Scan | str | Callable[..., Any], options: dict[str, Any]
) -> tuple[Scan, Any]:
    """With the parameters that it does not hold itself."""
    if not isinstance(operator, Scan):
        return compile(operator, **options), None
    _check_keywords(options, frozenset(["parameters"]))
    return operator, options.get("parameters")
