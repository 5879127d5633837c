"""The oldest releases of optional libraries that work. Older ones fail in ways that hide why."""

import re
import sys

from ._errors import ArgumentError

OLDEST = {"dask": (2025, 3), "polars": (1, 36)}
OLDEST_FOR_POLARS_FRAMES = (1, 32)


def require_recent(library: str, oldest: tuple[int, int] | None = None) -> None:
    """`library` has been imported, since the caller has its data."""
    oldest = oldest or OLDEST[library]
    version: str = sys.modules[library].__version__
    release = tuple(map(int, re.findall(r"\d+", version)[:2]))
    # A build from an untagged checkout calls itself 0.
    if release < oldest and not version.startswith("0+"):
        wanted = f"{library} {oldest[0]}.{oldest[1]} or newer"
        raise ArgumentError("version", f"for this, scanjit needs {wanted}, but found {version}")
