"""A call as JSON, in which each array is an operand's number. It holds for any shapes, and in any
process, so a framework's graph can carry it."""

import dataclasses
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._analysis import ArrayNames
from ._engine import shared_engine
from ._errors import ArgumentError
from ._operators import Expression, Fitted, Operator, Source


@dataclasses.dataclass(slots=True)
class Traced(Source):
    """A Python function, once it has become C++."""

    names: Sequence[str] = ()
    renamed: Mapping[str, str] = dataclasses.field(default_factory=dict)
    captured: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    def columns(self, parameters: Mapping[str, Any]) -> Sequence[str]:
        return self.names

    def arrays(self) -> ArrayNames:
        return Operator.arrays(self)

    def fit(self, columns: dict[str, str], parameters: Mapping[str, Any]) -> Fitted:
        own = {name: spelled for spelled, name in self.renamed.items()}
        given = {own.get(name, name): value for name, value in parameters.items()}
        return Fitted(self.untyped(), given | dict(self.captured), self.renamed)


_KINDS = {kind.__name__: kind for kind in (Source, Expression, Traced)}


class Operand(NamedTuple):
    number: int


def with_operands(value: Any, is_array: Callable[[Any], bool], arrays: list[Any]) -> Any:
    """`value`, with an `Operand` for each array that it holds. Those join `arrays`."""
    if is_array(value):
        arrays.append(value)
        return Operand(len(arrays) - 1)
    return mapped(value, lambda each: with_operands(each, is_array, arrays))


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """A container with each of its members changed. Anything else stays as it is."""
    if isinstance(value, Mapping):
        return {name: change(each) for name, each in value.items()}
    if isinstance(value, tuple):
        return tuple(map(change, value))
    return list(map(change, value)) if isinstance(value, list) else value


def _encoded(value: Any) -> Any:
    if isinstance(value, Operand):
        return {"operand": value.number}
    if isinstance(value, np.generic) and value.dtype.kind in "biuf":
        return {value.dtype.name: value.item()}
    if isinstance(value, Mapping | tuple):
        return {"dict" if isinstance(value, Mapping) else "tuple": mapped(value, _encoded)}
    if isinstance(value, list | str | int | float | None):
        return mapped(value, _encoded)
    raise ArgumentError(
        "array",
        f"a call that is differentiated or compiled takes arrays, numbers and text, not a "
        f"{type(value).__name__}",
    )


def _decoded(value: Any, operands: Sequence[Any]) -> Any:
    if not isinstance(value, dict):
        return mapped(value, lambda each: _decoded(each, operands))
    ((kind, held),) = value.items()
    if kind == "operand":
        return operands[held]
    if kind in ("dict", "tuple"):
        members = mapped(held, lambda each: _decoded(each, operands))
        return members if kind == "dict" else tuple(members)
    return np.dtype(kind).type(held)


class Description(NamedTuple):
    operator: Operator  #: Its own parameters are among the options.
    data: Any
    final: bool
    options: Mapping[str, Any]

    def text(self) -> str:
        operator = self.operator
        fields = {
            each.name: getattr(operator, each.name)
            for each in dataclasses.fields(operator)
            if each.compare
        }
        fields |= {"parameters": {}, "engine": operator.engine and operator.engine._settings}
        return json.dumps(_encoded([type(operator).__name__, fields, *self[1:]]))

    @classmethod
    def read(cls, text: str, operands: Sequence[Any]) -> "Description":
        kind, fields, *rest = _decoded(json.loads(text), operands)
        engine = fields["engine"] and shared_engine(*fields["engine"])
        return cls(_KINDS[kind](**fields | {"engine": engine}), *rest)
