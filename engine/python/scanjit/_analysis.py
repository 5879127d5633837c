"""What scanjit found out about an operator, as data and as text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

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


class Lag(NamedTuple):
    """One `lag` of an input, and the two columns by which a caller may supply it."""

    input: str
    name: str
    flag: str


class ArrayName(NamedTuple):
    """A name that stands for several scalars: an array's elements, or complex numbers' parts."""

    dtype: str
    shape: tuple[int, ...]
    is_complex: bool
    scalars: list[str]


def joined(scalars: Iterable[str], arrays: Mapping[str, ArrayName]) -> list[str]:
    """The names in order, with each of those arrays in place of its own scalars."""
    owners = {each: name for name, array in arrays.items() for each in array.scalars}
    return list(dict.fromkeys(owners.get(name, name) for name in scalars))


class ArrayNames(NamedTuple):
    inputs: dict[str, ArrayName]
    outputs: dict[str, ArrayName]
    state: dict[str, ArrayName]
    parameters: dict[str, ArrayName]

    @classmethod
    def from_library(cls, report: tuple[list[Any], ...]) -> Self:
        complex = {"float32": "complex64", "float64": "complex128"}
        return cls._make(
            {
                name: ArrayName(complex[type] if parts else type, tuple(shape), parts, scalars)
                for name, type, shape, parts, scalars in arrays
                if type in complex or not parts
            }
            for arrays in report
        )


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
    lags: list[Lag] = field(default_factory=list)
    skips_rows: bool = False  #: Whether `nulls` lets a row be missing, so that outputs can be null.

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
            "lags": [Lag(*each) for each in report["lags"]],
        }
        return cls(**report | converted)

    def __str__(self) -> str:
        return self.text
