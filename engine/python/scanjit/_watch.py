"""Watches the Python code that runs while an operator's functions are traced."""

import sys
from types import CodeType, FrameType
from typing import Any

from ._tracer import Tracer

# Of the standard library, these draw a number on their caller's behalf.
_GO_BETWEENS = ("random", "secrets", "uuid")
_LIBRARIES = {__package__, "numpy", "jax", "torch"}


class Watch:
    """Traces the functions once more."""

    def __init__(self, tracer: Tracer) -> None:
        #: The caller's own code that ran, helpers included, with its globals.
        self.own: dict[CodeType, dict[str, Any]] = {}
        #: The code of Python's standard library that ran.
        self.standard: set[CodeType] = set()
        #: The built-in functions that the caller's own code called.
        self.built_ins: list[Any] = []
        #: The qualified names of PyTorch's functions that ran.
        self.of_torch: set[str] = set()
        self.error: Exception | None = None  #: What they raised, in which case there is no tracer.
        self._packages = {
            _package_of(getattr(each, "__module__", None)) for each in tracer.given.values()
        } - _LIBRARIES

        previous: Any = sys.getprofile()
        sys.setprofile(self._note)
        try:
            self.tracer = tracer.again()
        except Exception as error:
            self.error = error
        finally:
            sys.setprofile(previous if callable(previous) else None)
            if hasattr(previous, "enable"):  # Which is how cProfile is put back.
                previous.enable()

    def _note(self, frame: FrameType, event: str, argument: Any) -> None:
        if event not in ("call", "c_call"):
            return
        code, package = frame.f_code, _package_of(frame.f_globals.get("__name__"))
        is_standard = package in sys.stdlib_module_names
        is_library = is_standard or package in _LIBRARIES or "-packages" in code.co_filename
        is_own = not is_library or (package in self._packages and not is_standard)
        if event == "c_call":
            if is_own or package in _GO_BETWEENS:
                self.built_ins.append(argument)
        elif is_own:
            self.own[code] = frame.f_globals
        elif package == "torch":
            self.of_torch.add(code.co_qualname)
        elif is_standard and package not in ("inspect", "dis", "enum", "logging", "warnings"):
            self.standard.add(code)


def _package_of(module: str | None) -> str:
    return (module or "").partition(".")[0]
