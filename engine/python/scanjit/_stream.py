"""`Stream`: a scan over batches, in which each key goes on from its own state."""

import functools
import os
import threading
from collections.abc import Callable, Mapping
from typing import Any, Unpack

from . import _core
from ._arrays import library_of
from ._arrow import imported
from ._batches import audit, call_over
from ._call import Call
from ._config import ConfigEntry
from ._engine import Program
from ._errors import ArgumentError
from ._functions import Function
from ._keys import key_values
from ._options import RUN_KEYWORDS, CompileOptions, Options, RunOptions
from ._saved import Columns, as_table, keys_from
from ._scan import Scan, _check_keywords, _lazy_library, compile
from ._segments import key_list
from ._units import in_ticks, time_columns, with_units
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

        #: Of each input, as one call over the batches so far would have it.
        self._types: dict[str, str] = {}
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
            call, core = self._prepare(batch, merged)
            keys = key_values(call.layout.keys.values(), "the key", call.space)
            audit(self._scan._operator, call, core, keys, merged)
            unit = call.time_units.get("", "")
            result = core.push(call.request, keys, unit, lambda run: call.run(lambda _: run))
            self._stream, self._program = core, call.program
            self._types, self._library = call.inputs.types, library_of(call.table.data)
            return result

    def state(self, keys: Any = None) -> Any:
        """A row for each key, in a table like the last batch. Or one for each of `keys`, without
        the key."""
        with self._lock:
            columns = self._stream.state([] if keys is None else keys_from(keys, self._keys))
            return as_table(columns, self._times(self._program, self._types), self._library)

    def erase(self, keys: Any) -> int:
        """Forgets these keys, and says how many of them were known."""
        with self._lock:
            return self._stream.erase(keys_from(keys, self._keys))

    def save(self, path: str | os.PathLike[str]) -> None:
        """To a `.csv` file, or else a folder of `.npy` files, which is replaced in one step."""
        with self._lock:
            if times := self._times(self._program, self._types):
                _core.write_state(path, with_units(self._stream.state([]), times))
            else:
                self._stream.save(path)

    def load(self, path: str | os.PathLike[str]) -> None:
        """Replaces every key with those that a stream or the command saved."""
        with self._lock:
            times = self._times(self._program, self._types)
            if times and isinstance(self._stream, _core.Stream):
                self._stream.restore(in_ticks(_core.read_state(path), times))
            else:
                self._stream.load(path)

    def set_operator(
        self, operator: Scan | str | Callable[..., Any], /, **options: Unpack[CompileOptions]
    ) -> None:
        """Each key goes on from its state, so the operator must have the same state variables."""
        scan, parameters = _compiled(operator, dict(options))
        with self._lock:
            if isinstance(self._stream, Waiting):
                self._stream = self._stream.with_maker(
                    lambda type: self._untyped(type, scan, parameters)
                )
            else:
                program = self._fit(scan, parameters, "float64")
                self._stream.set_operator(program.scan)
                self._program = program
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
            return self.__dict__ | {"_lock": None, "_program": None, "_stream": columns}

    def __setstate__(self, members: dict[str, Any]) -> None:
        self.__dict__.update(members, _options=dict(members["_options"]))
        self._wait_with(members["_stream"])

    def _wait_with(self, columns: Columns | None) -> None:
        self._lock = threading.RLock()
        self._program = None
        scan, parameters = self._scan, self._options["parameters"]
        self._stream = Waiting(
            lambda type: self._untyped(type, scan, parameters), list(map(str, self._keys)), columns
        )

    def _prepare(self, batch: Any, options: dict[str, Any]) -> tuple[Call, _core.Stream]:
        """The call, and a library's stream for its types, which is new unless nothing is lost."""
        core, last = self._stream, self._program
        over = functools.partial(
            call_over, self._name, self._scan._operator, batch, self._reduce, options
        )
        call = over(self._types)
        if isinstance(core, Waiting):
            loaded = core.columns and in_ticks(
                core.columns, self._times(call.program, call.inputs.types)
            )
            try:
                return call, self._new_core(call.program, options, loaded)
            except ArgumentError:
                # A batch of whole numbers may follow a loaded state that has fractions.
                types = {name: "float64" for name, own in call.inputs.types.items() if "int" in own}
                call = over(types)
                return call, self._new_core(call.program, options, loaded)
        assert last is not None
        if call.program.scan is not last.scan:
            if call.program.analysis.state == last.analysis.state:
                self._program = call.program
            else:
                core = self._new_core(last, options, core.state([]))
            core.set_operator(call.program.scan)
        return call, core

    def _new_core(
        self, program: Program, options: Mapping[str, Any], columns: Columns | None
    ) -> _core.Stream:
        width = None if options.get("window") is None else _width_of(options["window"])
        core = _core.Stream(
            program.scan,
            list(map(str, self._keys)),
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

    def _fit(self, scan: Scan, parameters: Any, type: str) -> Program:
        """Inputs that no batch has had are of that `type`."""
        operator = scan._operator
        parameters = operator.parameters_for({"parameters": parameters})
        types = {name: self._types.get(name, type) for name in operator.columns(parameters)}
        return operator.fit(types, parameters).program

    def _untyped(self, type: str, scan: Scan, parameters: Any) -> _core.Stream:
        return self._new_core(self._fit(scan, parameters, type), self._options, None)

    def _times(self, program: Program | None, inputs: Mapping[str, str]) -> dict[str, str]:
        if program is None or not isinstance(self._scan._operator, Function):
            return {}
        has_window = self._options.get("window") is not None
        return time_columns(program, inputs, list(map(str, self._keys)), has_window)


def _compiled(
    operator: Scan | str | Callable[..., Any], options: dict[str, Any]
) -> tuple[Scan, Any]:
    """With the parameters that it does not hold itself."""
    if not isinstance(operator, Scan):
        return compile(operator, **options), None
    _check_keywords(options, frozenset(["parameters"]))
    return operator, options.get("parameters")
