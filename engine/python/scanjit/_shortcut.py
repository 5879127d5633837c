"""The commonest call, one vector in and one out, at a third of the cost of a whole `Call`.

It takes only calls that leave nothing to decide, and leaves the rest, and most refusals, to `Call`.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._arrays import library_of, space_of
from ._operators import Operator
from ._segments import Layout, form_of
from ._table import Table

_KEYWORDS = frozenset(
    ["parameters", "exclusive", "reverse", "offsets", "length", "by", "runs", "heads", "axis"]
)
_WHOLE = _core.Segments()


def is_plain_vector(data: Any) -> bool:
    if type(data) is np.ndarray:
        return data.ndim == 1 and data.dtype.names is None
    return library_of(data) in ("torch", "cupy") and getattr(data, "ndim", None) == 1


def run_directly(operator: Operator, data: Any, final: bool, options: Mapping[str, Any]) -> Any:
    """The result, or none if this is no such call."""
    if not _KEYWORDS.issuperset(options):
        return None
    parameters = operator.parameters
    if given := options.get("parameters"):
        parameters = {**parameters, **given}
    columns, exclusive = operator.columns(parameters), bool(options.get("exclusive"))
    if len(columns) != 1 or (final and exclusive):
        return None
    space = space_of(data, None)
    rows = space.view(data, f"input {columns[0]!r}")
    program, settings, _ = operator.fit({columns[0]: rows.type}, parameters)
    analysis = program.analysis
    if len(analysis.outputs) != 1 or analysis.compacts or columns[0] not in analysis.inputs:
        return None
    if rows.type.endswith("float16"):
        return None

    segments, checked_late = _WHOLE, False
    shape: tuple[int, ...] | None = (1,) if final else rows.shape
    if form := form_of(options):
        layout = Layout(form, options, Table(data), space, rows.shape)
        segments, checked_late = layout.segments, layout.checked_late
        shape = layout.shape if final else shape
    if shape is None:
        return None
    if program.guard:
        program.guard(operator, settings, data, options, rows.shape)
    request = _core.Request(segments, final, exclusive, bool(options.get("reverse")), space.stream)
    for name, value in settings.items():
        if not isinstance(value, int | float):
            return None
        request.add_parameter(name, value)
    ((name, type),) = analysis.outputs.items()
    out = space.new(shape, type)
    request.add_input(columns[0], rows)
    request.add_output(name, space.writable_view(out))
    result = program.scan.run(request)
    if space.gpu is not None and (checked_late or not space.ordered):
        result.wait()
    return out[0] if final and form in (None, "axis") else out
