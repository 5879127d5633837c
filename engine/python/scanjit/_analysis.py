"""What scanjit found out about an operator, as data and as text."""

from dataclasses import dataclass, field
from typing import Any, Self

from ._errors import Diagnostic


@dataclass(frozen=True)
class Stage:
    """State variables that depend on each other, and their monoid as C++."""

    state: list[str]
    family: str  #: Such as `affine`; `none` if no monoid was found.
    summary: str
    level: int | None
    map: str
    encode: str
    compose: str
    decode: str


@dataclass(frozen=True)
class Analysis:
    parallel: bool  #: Whether the `scan` strategy is possible.
    reason: str  #: Why not, if it is not.
    start: str  #: How segments start, as a phrase.
    rounds: bool  #: Whether a scan differs from the loop by rounding.
    compacts: bool  #: Whether the operator has `keep`.
    stages: list[Stage]
    #: These four give each name's type, as NumPy calls it.
    inputs: dict[str, str]
    outputs: dict[str, str]
    state: dict[str, str]
    parameters: dict[str, str]
    defaults: dict[str, float]  #: Of the parameters that have one.
    diagnostics: list[Diagnostic]
    text: str = field(default="", repr=False, compare=False)  #: As `Scan.explain` gives it.
    #: Notes on what kernels leave out, and on what might make an operator with no monoid faster.
    advice: list[Diagnostic] = field(default_factory=list)

    @classmethod
    def _from_library(cls, report: dict[str, Any]) -> Self:
        parameters = report["parameters"]
        converted: dict[str, Any] = {
            **{kind: dict(report[kind]) for kind in ("inputs", "outputs", "state")},
            "parameters": {name: type for name, type, _ in parameters},
            "defaults": {name: value for name, _, value in parameters if value is not None},
            "stages": [Stage(*each) for each in report["stages"]],
            "diagnostics": [Diagnostic(*each) for each in report["diagnostics"]],
            "advice": [Diagnostic(*each) for each in report["advice"]],
        }
        return cls(**report | converted)

    def __str__(self) -> str:
        return self.text
