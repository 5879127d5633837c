"""Numbers as text that tells their type, since a CSV file has no other place for it.

Each spelling is one that the command reads as that number.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from ._history import WHOLE
from ._saved import Columns

# Other integers than `int64` have a sign if their type has, and one digit more than it needs.
_PADDED = {
    "int8": "+05",
    "int16": "+07",
    "int32": "+012",
    "uint8": "04",
    "uint16": "06",
    "uint32": "011",
    "uint64": "021",
}
_FORMATS = _PADDED | {"float32": ".8E", "float64": ""}
_BY_SHAPE = {(spec[0] == "+", int(spec)): type for type, spec in _PADDED.items()}
_FLOAT32 = re.compile(r"-?(\d\.\d{8}E[-+]\d\d|INF|NAN)")
_NUMBER = re.compile(r"[-+]?([\d.]+(e[-+]?\d+)?|inf|nan)", re.IGNORECASE)


def spelled_out(columns: Columns, types: Mapping[str, str], is_csv: bool) -> Columns:
    """Of those in `types`. An array of a folder tells its own type."""

    def written(values: Any, type: str) -> Any:
        spec = _FORMATS[type]
        if not isinstance(values, list):
            return [format(each, spec) for each in values.tolist()] if is_csv else values
        read: Callable[[str], float] = float if "float" in type else int
        return [
            " ".join(word if word == "null" else format(read(word), spec) for word in cell.split())
            for cell in values
        ]

    return [
        (name, written(values, types[name]) if types.get(name) in _FORMATS else values, nulls)
        for name, values, nulls in columns
    ]


def types_told(columns: Columns, keys: Iterable[str], entry: str) -> dict[str, str]:
    """For each column that has numbers. Until a key has started, its variables have none."""
    prefix = f"{entry}_" if entry else ""
    own = {
        name: values
        for name, values, _ in columns
        if name not in keys and f"{name}_".startswith(prefix)
    }
    flags = own.get(f"{prefix}started", [True])
    has_started = any(str(flag).lower() not in ("false", "0") for flag in flags)
    types = {
        name: _type_in(values) if isinstance(values, list) else values.dtype.name
        for name, values in own.items()
        if len(values) and (has_started or name.endswith("_past"))
    }
    return {name: type for name, type in types.items() if type}


def _type_in(cells: list[str]) -> str:
    text = " ".join(map(str, cells)).replace("null", "")
    first = (text.split(maxsplit=1) or [""])[0]
    if not _NUMBER.fullmatch(first):
        return ""
    if _FLOAT32.fullmatch(first):
        return "float32"
    if re.search("[.eEnN]", text):
        return "float64"
    if first.lstrip("+-")[0] == "0" and (type := _BY_SHAPE.get((first[0] in "+-", len(first)))):
        return type
    is_large = any(
        int(each) > np.iinfo(np.int64).max for each in re.findall(r"(?<!\S)\d{19,}", text)
    )
    return "uint64" if is_large else WHOLE
