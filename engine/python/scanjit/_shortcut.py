"""The commonest calls, arrays of one shape in and one out, at a third of the cost of a `Call`.

It takes only calls that leave nothing to decide, and leaves the rest, and most refusals, to `Call`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _core
from ._arrays import library_of, space_of
from ._operators import Operator
from ._outputs import stored_type
from ._recipes import Recipe, Recipes, key_of
from ._segments import Layout, form_of
from ._table import Table

_PLAIN_KEYWORDS = frozenset(["parameters", "exclusive", "reverse"])
_KEYWORDS = _PLAIN_KEYWORDS | {"offsets", "length", "by", "runs", "heads", "axis"}
_WHOLE = _core.Segments()


def _arrays_for(data: Any, columns: Sequence[str]) -> Sequence[Any]:
    if type(data) is dict:
        return [data.get(name) for name in columns]
    arrays = data if type(data) is tuple else (data,)
    return arrays if len(arrays) == len(columns) else ()


def _are_plain(arrays: Sequence[Any]) -> bool:
    kind = type(arrays[0])
    for each in arrays:
        if type(each) is not kind or (kind is np.ndarray and each.dtype.kind not in "biuf"):
            return False
    return kind is np.ndarray or (
        library_of(each) in ("torch", "cupy") and hasattr(each, "__dlpack__")
    )


def run_directly(
    operator: Operator, recipes: Recipes | None, data: Any, final: bool, options: Mapping[str, Any]
) -> Any:
    """The result, or none if this is no such call."""
    if not _KEYWORDS.issuperset(options):
        return None
    parameters = operator.parameters
    if given := options.get("parameters"):
        parameters = {**parameters, **given}
    columns = operator.columns(parameters)
    if not (arrays := _arrays_for(data, columns)):
        return None
    key = None if recipes is None else key_of(arrays, final, options)
    if recipes and (recipe := recipes.get(key)):
        return recipe.follow(arrays)

    exclusive = bool(options.get("exclusive"))
    if (final and exclusive) or not _are_plain(arrays):
        return None
    space = space_of(arrays[0], None)
    tensors, types, rows = [], {}, None
    for name, array in zip(columns, arrays, strict=True):
        tensor = space.view(array, f"input {name!r}")
        shape = tensor.shape
        if (rows and shape != rows) or not shape or not tensor.flat:
            return None
        tensors.append(tensor)
        types[name], rows = tensor.type, shape
    assert rows is not None
    program, settings, _ = operator.fit(types, parameters)
    analysis = program.analysis
    if len(analysis.outputs) != 1 or analysis.compacts or analysis.inputs.keys() != types.keys():
        return None
    ((name, type),) = analysis.outputs.items()
    if program.times or (analysis.skips_rows and "float" not in type):
        return None

    segments, checked_late, divided, shape = _WHOLE, False, False, (1,) if final else rows
    if len(rows) > 1 or not _PLAIN_KEYWORDS.issuperset(options):
        layout = Layout(form_of(options), options, Table(data), space, rows)
        segments, checked_late, divided = layout.segments(), layout.checked_late, layout.divided
        if final and layout.count is None:
            return None
        shape = layout.segment_shape(layout.count or 0) if final else rows
    request = _core.Request(segments, final, exclusive, bool(options.get("reverse")), space.stream)
    for own, value in settings.items():
        if not isinstance(value, int | float):
            return None
        request.add_parameter(own, value, False)
    if program.guard:
        program.guard(operator, settings, data, options, rows)
    for own, tensor in zip(columns, tensors, strict=True):
        request.add_input(own, tensor, False)
    out = space.new(shape, type if type in types.values() else stored_type(type, types))
    request.add_output(name, space.writable_view(out), False)
    result = program.scan.run(request)
    if space.gpu is not None and (checked_late or not space.ordered):
        result.wait()
    if final and len(rows) == 1 and not divided:
        out = out[0]
    if recipes is not None and key:
        recipes.add(key, Recipe(program.scan, request, out.shape, out.dtype, out.device))
    return out
