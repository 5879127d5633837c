"""Parallel segmented scans and reductions, from the sequential step of a loop.

>>> scanjit.scan("acc + k * (x - acc)", frame, by="g", start="first", parameters={"k": 0.1})
>>> scanjit.reduce(lambda o, i: 10 * o + i, np.array([4, 0, 7]))
"""

from . import _core
from ._analysis import Analysis, Stage
from ._arrow import ArrowData
from ._call import Stats
from ._config import ConfigEntry, load_config
from ._engine import Engine, devices
from ._errors import ArgumentError, DeviceError, Diagnostic, Error, OperatorError, OperatorWarning
from ._lag import lag
from ._scan import Scan, compile, reduce, scan
from ._stream import Stream
from ._tape import where

__version__ = _core.version()

__all__ = [
    "Analysis",
    "ArgumentError",
    "ArrowData",
    "ConfigEntry",
    "DeviceError",
    "Diagnostic",
    "Engine",
    "Error",
    "OperatorError",
    "OperatorWarning",
    "Scan",
    "Stage",
    "Stats",
    "Stream",
    "compile",
    "devices",
    "lag",
    "load_config",
    "reduce",
    "scan",
    "where",
]
