"""The errors and warnings of the library and of the package."""

import inspect
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Diagnostic:
    severity: str  #: `note`, `warning` or `error`.
    code: str  #: Stable, such as `syntax` or `column-type`.
    message: str
    file: str
    line: int  #: From 1, or 0 if it has no place.
    column: int
    text: str  #: As a compiler would print it, with the source line.


class Error(Exception):
    """The base of scanjit's errors. One of no subclass is a bug in scanjit."""

    def __init__(self, code: str, message: str, diagnostics: tuple[Diagnostic, ...] = ()) -> None:
        super().__init__(code, message, diagnostics)
        self.code = code
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return str(self.args[1])

    @classmethod
    def _from_library(cls, found: Iterable[tuple[Any, ...]]) -> Self:
        diagnostics = tuple(Diagnostic(*each) for each in found)
        text = "\n".join(each.text for each in diagnostics).removeprefix("error: ")
        return cls(diagnostics[0].code, text, diagnostics)


class OperatorError(Error, ValueError):
    """The operator was refused."""


class ArgumentError(Error, ValueError):
    """Bad options, columns or segments."""


class DeviceError(Error, RuntimeError):
    """A device, the driver, NVRTC or memory failed."""


class OperatorWarning(UserWarning):
    """The operator compiled, but probably does not do what was meant."""


def warn_of(text: str) -> None:
    """Blames the nearest line outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, OperatorWarning, stacklevel=level)


def listed(names: Iterable[object]) -> str:
    return ", ".join(map(repr, names)) or "none"
