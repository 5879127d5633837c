"""A C binary of release 0.1 runs as it is. A C++ binary is refused, and its source rebuilds."""

import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
LIBRARY = Path(os.environ["SCANJIT_LIBRARY"])
HEADER = re.sub(r"//.*", "", (HERE / "c/scanjit/scanjit.h").read_text())
C_FUNCTIONS = re.findall(r"\b(scanjit_\w+)\(", HEADER)
CPP_SYMBOLS = (HERE / "cpp/symbols.txt").read_text().split()


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def build(name, source, *flags):
    Path(f"{name}.c").write_text(source)
    subprocess.run([os.environ["CC"], f"{name}.c", "-o", name, *flags], check=True)
    return Path(name).resolve()


def run(*command):
    """With the current library."""
    environment = os.environ | {"LD_LIBRARY_PATH": str(LIBRARY.parent)}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)


@pytest.fixture
def released():
    """Links as release 0.1 did: to its soname and its symbols, which had no versions."""
    source = "".join(f"void {name}(void) {{}}\n" for name in C_FUNCTIONS + CPP_SYMBOLS)
    return build("released.so", source, "-shared", "-fPIC", "-Wl,-soname,libscanjit.so.0")


def test_the_soname_stays():
    assert "soname: [libscanjit.so.0]" in output_of("readelf", "--dynamic", LIBRARY)


def test_a_c_binary_needs_no_rebuild(released):
    flags = [f"-I{folder}" for folder in (HERE / "c", *os.environ["DLPACK_INCLUDE"].split(":"))]
    program = build("program", (HERE / "c/program.c").read_text(), "-std=c99", *flags, released)
    done = run(program, "cache")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("binding", ["lazy", "now"])
@pytest.mark.parametrize(
    "function", ["6EngineC1", "6Result5stats", "4Scan7prepare", "4Scan11prepare_for"]
)
def test_the_loader_refuses_a_cpp_binary(released, function, binding):
    """Every program makes an engine, and the others return a struct that has grown."""
    (name,) = [symbol for symbol in CPP_SYMBOLS if function in symbol]
    source = f"void {name}(void); int main(void) {{ {name}(); }}"
    done = run(build("program", source, released, f"-Wl,-z,{binding}"))
    assert done.returncode == 127
    assert f"undefined symbol: {name}" in done.stderr


def test_the_c_program_uses_all_of_its_header():
    program = re.sub(r"//.*", "", (HERE / "c/program.c").read_text())
    constants = re.findall(r"\b(SCANJIT_\w+) =", HEADER)
    assert set(C_FUNCTIONS + constants) - set(re.findall(r"\w+", program)) == set()
    structs = "".join(re.findall(r"struct \w+ \{(.*?)\}", HEADER, re.S))
    fields = set(re.findall(r"(\w+)(?:;|\)\()", structs))
    assert len(fields) > 60
    assert fields - set(re.findall(r"(?:\.|->)(\w+)", program)) == set()


def test_the_cpp_program_calls_every_released_function():
    def names(symbols):
        """Without their arguments, since a function may gain one that has a default."""
        lines = output_of("c++filt", input="\n".join(symbols)).splitlines()
        return {re.sub(r"[\[(].*", "", line) for line in lines}

    program = os.environ["SCANJIT_CPP_PROGRAM"]
    called = output_of("nm", "--undefined-only", "--just-symbols", program).split()
    assert names(CPP_SYMBOLS) - names(called) == set()
