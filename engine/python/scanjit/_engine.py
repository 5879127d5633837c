"""Engines, and the programs that they compile and remember."""

import functools
import os
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from . import _core
from ._analysis import Analysis, ArrayNames, Stage
from ._errors import warn_of


class CompileArguments(NamedTuple):
    """All that decides what the library compiles."""

    source: str
    file: str = "<operator>"
    start: str | float | None = None
    start_text: str = ""  #: Tells apart starts that Python finds equal, such as 0.0 and -0.0.
    strategy: str = "auto"
    exact: bool = False
    relaxed: bool = False
    types: tuple[tuple[str, str], ...] = ()
    parameters: tuple[str, ...] = ()
    nulls: str = "nan"


class Program(NamedTuple):
    """An operator whose types are all settled."""

    scan: _core.Scan
    analysis: Analysis
    arguments: CompileArguments
    arrays: ArrayNames
    guard: Any = None  #: For a traced function, what to call on the data before each run.
    #: NumPy's type for each output, and each state variable, that is a time. By the caller's names.
    times: Mapping[str, str] = MappingProxyType({})
    state_times: Mapping[str, str] = MappingProxyType({})
    timing: Any = None  #: The `Timing` of a traced function that has times.
    #: Of a traced function, slower sources with the usual derivatives at ties. The best is first.
    with_ties: tuple[str, ...] = ()


class Engine:
    """Holds the CPU's threads and the compiled modules. Calls that name none share a default one.

    `threads` is 0 for every core. The other two default to `SCANJIT_CACHE_DIR` and
    `SCANJIT_CACHE_MAX_BYTES`.
    """

    def __init__(
        self,
        *,
        threads: int = 0,
        cache_folder: str | os.PathLike[str] | None = None,
        cache_max_bytes: int | None = None,
    ) -> None:
        folder = None if cache_folder is None else os.fspath(cache_folder)
        self._settings = (threads, folder, cache_max_bytes)
        engine = _core.Engine(*self._settings)
        self._program = functools.lru_cache(256)(functools.partial(_compile, engine))
        self._stages = functools.lru_cache(256)(functools.partial(_stages, engine))

    def _for_gradients(self, program: Program) -> Program:
        """The same values, with the usual derivatives at ties where those hide no monoid."""
        given = program.arguments
        stages = functools.partial(self._stages, given.file, given.nulls)
        for source in program.with_ties:
            if stages(source) == stages(given.source):
                other = self._program(given._replace(source=source))
                return program._replace(
                    scan=other.scan,
                    analysis=other.analysis,
                    arguments=other.arguments,
                    with_ties=(),
                )
        return program

    def __reduce__(self) -> tuple[Any, ...]:
        return shared_engine, self._settings


@functools.cache
def shared_engine(threads: int = 0, folder: str | None = None, budget: int | None = None) -> Engine:
    return Engine(threads=threads, cache_folder=folder, cache_max_bytes=budget)


def _compile(engine: _core.Engine, arguments: CompileArguments) -> Program:
    source, file, start, _, strategy, exact, relaxed, types, parameters, nulls = arguments
    scan = engine.compile(source, file, start, strategy, exact, relaxed, types, parameters, nulls)
    text = scan.explain(strategy, exact, maps=False)
    report = scan.analysis()
    arrays = ArrayNames.from_library(report.pop("arrays"))
    analysis = Analysis._from_library(report | {"text": text})
    for diagnostic in analysis.diagnostics:
        if diagnostic.severity == "warning":
            warn_of(diagnostic.text)
    return Program(scan, analysis, arguments, arrays)


def _stages(engine: _core.Engine, file: str, nulls: str, source: str) -> list[tuple[Any, ...]]:
    """What decides their cost. The source may never run, and so gives no warnings."""
    scan = engine.compile(source, file, None, "auto", False, False, (), (), nulls)
    report: dict[str, Any] = scan.analysis()
    stages = (Stage(*each) for each in report["stages"])
    return [(each.state, each.family, each.summary, each.map) for each in stages]


def devices() -> list[str]:
    """`cpu`, then every GPU that can run a scan, such as `cuda:0`."""
    return _core.devices()
