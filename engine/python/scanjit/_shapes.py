"""The shapes that a call's results get. The library checks and broadcasts the arrays themselves."""

from collections.abc import Mapping

import numpy as np

from ._analysis import ArrayName
from ._errors import ArgumentError

Shape = tuple[int, ...]


def broadcast(shapes: Mapping[str, Shape]) -> Shape:
    """NumPy's rule, with an error that names two that disagree."""
    whole = next(iter(shapes.values()))
    for label, shape in shapes.items():
        try:
            whole = whole if shape == whole else np.broadcast_shapes(whole, shape)
        except ValueError:
            other, theirs = next(
                (other, theirs)
                for other, theirs in shapes.items()
                if any(
                    a != b and 1 not in (a, b)
                    for a, b in zip(theirs[::-1], shape[::-1], strict=False)
                )
            )
            raise ArgumentError(
                "column-length",
                f"{label} has the shape {shape}, not {theirs} as {other} has, "
                "and they do not broadcast",
            ) from None
    return whole


def without_elements(shape: Shape, array: ArrayName | None, label: str) -> Shape:
    """What is left of a value's shape, once the dimensions of an array-valued name are taken."""
    if array is None or not array.shape:
        return shape
    if shape[-len(array.shape) :] != array.shape:
        raise ArgumentError(
            "column-length",
            f"{label} has the shape {shape}, which does not end in that of its elements, "
            f"{array.shape}",
        )
    return shape[: -len(array.shape)]
