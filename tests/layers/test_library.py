"""libscanjit.so can sit beside another LLVM, and loads where there is neither LLVM nor CUDA."""

import os
import re
import subprocess


def inspect(*command):
    return subprocess.check_output([*command, os.environ["SCANJIT_LIBRARY"]], text=True)


def test_exports_nothing_of_llvm_or_clang():
    symbols = inspect("nm", "--dynamic", "--defined-only", "--demangle").splitlines()
    assert any("scanjit::Engine::compile" in symbol for symbol in symbols)
    assert [symbol for symbol in symbols if re.search("llvm|clang", symbol, re.I)] == []


def test_needs_only_what_every_linux_has():
    needed = set(re.findall(r"\(NEEDED\).*\[(.+?)\.so", inspect("readelf", "--dynamic")))
    common = {"libc", "libm", "libstdc++", "libgcc_s", "libz", "libzstd"}
    assert "libc" in needed
    assert {name for name in needed - common if not name.startswith("ld-linux")} == set()
