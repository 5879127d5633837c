"""The entries of a config file, each an operator with the options that it runs with."""

import functools
import os
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from . import _core
from ._batches import NamedCall
from ._engine import shared_engine
from ._options import RUN_KEYWORDS, RunOptions
from ._scan import Scan, _check_keywords, compile


class ConfigEntry:
    """`scanjit.load_config` makes these. `scanjit.Stream(entry)` runs one over batches."""

    def __init__(self, entry: _core.ConfigEntry) -> None:
        self.name, self.source = entry.name, entry.source
        #: The keywords of `scan`, or if `reduce` is true of that.
        self.options = entry.run_keywords()
        self.reduce = entry.final
        self.initial_state: Path | None = entry.initial_state
        self.final_state: Path | None = entry.final_state
        self._compile_options, self._threads = entry.compile_keywords(), entry.threads

    @functools.cached_property
    def scan(self) -> Scan:
        """The operator, with the entry's parameters."""
        options, bind = dict(self._compile_options), self.options.get("bind", {})
        # The start may be named as the table names it.
        if options["start"] != "first" and options["start"] not in bind:
            inputs = {column: name for name, column in bind.items()}
            options["start"] = inputs.get(options["start"], options["start"])
        engine = shared_engine(self._threads) if self._threads else None
        return compile(self.source, engine=engine, **options)

    def run(self, data: Any, /, **options: Unpack[RunOptions]) -> Any:
        """As the command would, with its names for the outputs and its saved state. The keywords
        win over the entry's."""
        if self.initial_state or self.final_state:
            from ._stream import Stream

            stream = Stream(self)
            result = stream.push(data, **options)
            if self.final_state:
                stream.save(self.final_state)
            return result
        merged = {**self.options, **options}
        merged["bind"] = {**self.options.get("bind", {}), **(options.get("bind") or {})}
        if isinstance(merged.get("offsets"), Path):
            merged["offsets"] = np.load(merged["offsets"])
        _check_keywords(merged, RUN_KEYWORDS)
        return NamedCall(self.name, self.scan._operator, data, self.reduce, merged).run()

    def state_to_load(self) -> Path | None:
        """None also where both states name one path and nothing is there yet."""
        path, final = self.initial_state, self.final_state
        is_new = path and final and path.resolve() == final.resolve() and not path.exists()
        return None if is_new else path

    def __repr__(self) -> str:
        return f"<ConfigEntry {self.name!r}>"


def load_config(path: str | os.PathLike[str]) -> dict[str, ConfigEntry]:
    """The entries of a TOML or JSON file by name, in its order. Nothing is compiled yet."""
    return {entry.name: ConfigEntry(entry) for entry in _core.load_config(path)}
