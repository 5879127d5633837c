"""The oldest releases of optional libraries that work. Older ones fail in ways that hide why."""

import re
import sys

from ._errors import ArgumentError

OLDEST = {"dask": (2025, 3), "polars": (1, 32)}


def require_recent(library: str) -> None:
    """`library` has been imported, since the caller has its data."""
    version: str = sys.modules[library].__version__
    release = tuple(map(int, re.findall(r"\d+", version)[:2]))
    # A build from an untagged checkout calls itself 0.
    if release < OLDEST[library] and not version.startswith("0+"):
        oldest = ".".join(map(str, OLDEST[library]))
        raise ArgumentError(
            "version", f"scanjit needs {library} {oldest} or newer, but this is {version}"
        )
