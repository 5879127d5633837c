"""Refuses times that would meet although their ticks do not mean the same."""

from collections.abc import Iterable, Mapping
from typing import Any

from ._columns import Values
from ._errors import ArgumentError


def is_utc(zone: Any) -> bool:
    return str(zone) in ("UTC", "+00:00")


def zones_of(inputs: Mapping[str, Values]) -> dict[str, Any]:
    """Of each input that has instants. One that is empty or all null shows none."""
    return {
        name: values.time.zone
        for name, values in inputs.items()
        if values.time and values.time.type.startswith("date") and values.array.size
        if values.time.zone or not (values.validity and values.nulls().all())
    }


def require_zones_alike(met: Iterable[tuple[str, Any]]) -> None:
    """Takes labels and zones. Beside a local time, one with no zone may well not be in UTC."""
    zones = list(met)
    naive = [label for label, zone in zones if zone is None]
    local = [each for each in zones if each[1] is not None and not is_utc(each[1])]
    if naive and local:
        raise ArgumentError(
            "column-type",
            f"{local[0][0]} is in the zone {local[0][1]}, and meets {naive[0]}, which has none; "
            "give both a zone, or convert both to UTC",
        )


def require_one_clock(inputs: Mapping[str, Values]) -> None:
    """For an operator that sees only ticks."""
    (first, unit), *others = [(name, each.time.unit) for name, each in inputs.items() if each.time]
    for name, other in others:
        if other != unit:
            raise ArgumentError(
                "column-type",
                f"input {first!r} counts {unit} and {name!r} counts {other}, and C++ would see "
                "only those counts; give them one unit, cast them to int64, or write the step as a "
                "Python function",
            )
    require_zones_alike((f"input {name!r}", zone) for name, zone in zones_of(inputs).items())
