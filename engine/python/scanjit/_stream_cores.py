"""The library's streams behind one of Python's, which needs a new one whenever its types widen."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from . import _core
from ._engine import Program
from ._saved import Columns
from ._window import _width_of


@dataclass(frozen=True)
class CoreMaker:
    """What all those streams have in common."""

    key_names: list[str]
    entry: str  #: Its name, if the operator is a config's.
    reduce: bool

    def make(
        self, program: Program, options: Mapping[str, Any], columns: Columns | None = None
    ) -> _core.Stream:
        width = None if options.get("window") is None else _width_of(options["window"])
        core = _core.Stream(
            program.scan,
            self.key_names,
            self.entry,
            self.reduce,
            bool(options.get("exclusive")),
            bool(options.get("reverse")),
            width,
            options.get("on") is not None or isinstance(width, str),
            options.get("min_rows") or 1,
        )
        if columns is not None:
            core.restore(columns)
        return core

    def state_types(self, program: Program, options: Mapping[str, Any]) -> dict[str, str]:
        """Of each column of the state. One that has an input's last values has that input's."""
        columns: Columns = self.make(program, options).state([])[len(self.key_names) :]
        analysis, has_window = program.analysis, options.get("window") is not None
        lagged = {lag.input for lag in analysis.lags}
        kept = [type for name, type in analysis.inputs.items() if has_window or name in lagged]
        texts = [name for name, values, _ in columns if isinstance(values, list)]
        types = {name: values.dtype.name for name, values, _ in columns if name not in texts}
        return types | dict(zip(texts, kept, strict=False))
