"""A stream's operator: compiling it, and giving it types when no batch is at hand."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from ._engine import Program
from ._functions import Function
from ._scan import Scan, _check_keywords, compile
from ._times import is_time

Given = Scan | str | Callable[..., Any]


class StreamOperator(NamedTuple):
    scan: Scan
    parameters: Any  #: Those that `scan` does not hold itself.

    @classmethod
    def of(cls, operator: Given, options: dict[str, Any]) -> Self:
        if not isinstance(operator, Scan):
            return cls(compile(operator, **options), None)
        _check_keywords(options, frozenset(["parameters"]))
        return cls(operator, options.get("parameters"))

    def successor(self, operator: Given, options: Mapping[str, Any]) -> Self:
        """Unless it is compiled, it has this one's options where it is given none."""
        kept = {} if isinstance(operator, Scan) else self._kept_options()
        return self.of(operator, {**kept, **options})

    def inputs(self) -> Sequence[str]:
        return self.scan._operator.columns(self._all_parameters())

    def fit(self, types: dict[str, str]) -> Program:
        return self.scan._operator.fit(types, self._all_parameters()).program

    def fit_at_least(self, type: str, known: Mapping[str, str]) -> Program:
        """For inputs that hold that type, and also those that they are `known` to have had."""

        def widened(own: str) -> str:
            return own if is_time(own) or own == "bfloat16" else np.result_type(own, type).name

        return self.fit({name: widened(known.get(name, type)) for name in self.inputs()})

    def _all_parameters(self) -> Any:
        return self.scan._operator.parameters_for({"parameters": self.parameters})

    def _kept_options(self) -> dict[str, Any]:
        old = self.scan._operator
        kept = {
            name: getattr(old, name) for name in ("nulls", "strategy", "exact", "relaxed", "engine")
        }
        # A ufunc's start is its own identity.
        if not (isinstance(old, Function) and isinstance(old.step, np.ufunc)):
            kept["start"] = old.start
        return kept | ({"types": {"acc": old.types["acc"]}} if "acc" in old.types else {})
