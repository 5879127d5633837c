"""A call as JSON, in which each array is an operand's number. It holds for any shapes, and in any
process, so a framework's graph can carry it."""

import dataclasses
import json
from collections.abc import Callable, Hashable, Mapping, Sequence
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
_SCALARS = frozenset([int, float, bool, str, type(None)])


class Operand(NamedTuple):
    number: int


def with_operands(value: Any, is_array: Callable[[Any], bool], arrays: list[Any]) -> Any:
    """`value`, with an `Operand` for each array that it holds. Those join `arrays`."""
    if type(value) in _SCALARS:
        return value
    if type(value) is dict:
        return {name: with_operands(each, is_array, arrays) for name, each in value.items()}
    if type(value) is tuple:
        return tuple([with_operands(each, is_array, arrays) for each in value])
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


def _frozen(value: Any) -> Hashable:
    """Python takes 1 for 1.0, and 0.0 for -0.0, and these do not."""
    kind: type = type(value)
    if kind is Operand:
        return value  # type: ignore[no-any-return]
    if kind is dict:
        return kind, *[(name, _frozen(each)) for name, each in value.items()]
    if kind is tuple or kind is list:
        return kind, *map(_frozen, value)
    return kind, repr(value if kind in _SCALARS else _encoded(value))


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

    def key(self) -> Hashable | None:
        """Quicker to make than the text. Calls with equal keys do the same on equal operands."""
        identity = self.operator.identity()
        return identity and (identity, _frozen(self.data), self.final, _frozen(self.options))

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
