"""The library exports its public API, all of it, and nothing else."""

import os
import re
import subprocess
from pathlib import Path

HEADERS = Path(__file__).resolve().parents[2] / "engine/include/scanjit"


def exported():
    library = Path(os.environ["SCANJIT_BUILD"], "lib/libscanjit.so")
    command = ["nm", "--dynamic", "--defined-only", "--demangle", "--just-symbols", library]
    return set(subprocess.check_output(command, text=True).splitlines())


def test_c_functions_are_those_of_the_header():
    declared = set(
        re.findall(r"\b(scanjit_\w+)\(", "".join(map(Path.read_text, HEADERS.glob("*.h"))))
    )
    assert {symbol for symbol in exported() if "::" not in symbol} == declared


def test_cpp_symbols_belong_to_public_names():
    text = "".join(header.read_text() for header in HEADERS.glob("*.hpp"))
    opaque = set(re.findall(r"^ +(?:class|struct) (\w+);", text, re.M))
    public = set(re.findall(r"\w+", re.sub(r"//.*", "", text))) - opaque
    assert "Program" in opaque

    def is_public(symbol):
        name = re.sub(r"^(typeinfo|vtable).* for |[(\[<].*", "", symbol)
        return name.startswith("scanjit::") and public.issuperset(re.findall(r"\w+", name))

    assert [symbol for symbol in exported() if "::" in symbol and not is_public(symbol)] == []
