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


def assert_refused(done):
    assert (done.returncode, done.stdout) == (127, "")
    assert "rebuild" in done.stderr


def test_the_soname_stays():
    assert "soname: [libscanjit.so.0]" in output_of("readelf", "--dynamic", LIBRARY)


def test_a_c_binary_needs_no_rebuild(released):
    flags = [f"-I{folder}" for folder in (HERE / "c", *os.environ["DLPACK_INCLUDE"].split(":"))]
    program = build("program", (HERE / "c/program.c").read_text(), "-std=c99", *flags, released)
    done = run(program, "cache")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_a_cpp_binary_fails_to_load(released, binding):
    name = "_ZNK7scanjit6Result5statsEv"
    source = f"""
        #include <unistd.h>
        void {name}(void);
        int main(void) {{ if (write(1, "started", 7)) {name}(); }}"""
    assert_refused(run(build("program", source, released, f"-Wl,-z,{binding}")))


def test_a_cpp_plugin_that_comes_later_reaches_no_function(released):
    calls = [f"void {name}(void); void call_{name}(void) {{ {name}(); }}\n" for name in CPP_SYMBOLS]
    plugin = build("plugin.so", "".join(calls), "-shared", "-fPIC", released, "-Wl,-z,lazy")
    source = """
        #include <dlfcn.h>
        int main(int argc, char** argv) {
          if (!dlopen("libscanjit.so.0", RTLD_NOW)) return 1;
          void* plugin = dlopen(argv[1], argc > 2 ? RTLD_LAZY : RTLD_NOW);
          if (plugin && argc > 2) ((void (*)(void))dlsym(plugin, argv[2]))();
        }"""
    host = build("host", source, "-ldl")
    assert_refused(run(host, plugin))
    for name in CPP_SYMBOLS:
        assert_refused(run(host, plugin, f"call_{name}"))


def test_a_callers_own_functions_may_share_the_namespace(released):
    name = "_ZN7scanjit4mineEv"
    own = build("own.so", f"int {name}(void) {{ return 7; }}", "-shared", "-fPIC")
    source = f"""
        const char* scanjit_version(void);
        int {name}(void);
        int main(void) {{ return scanjit_version() ? {name}() : 1; }}"""
    assert run(build("program", source, released, own)).returncode == 7


def test_cpp_symbols_have_one_version_and_c_symbols_none():
    symbols = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", LIBRARY).split()
    assert set(C_FUNCTIONS) <= set(symbols)
    cpp = {name for name in symbols if name.startswith("_Z")}
    current = cpp - {f"{name}@SCANJIT_CXX_1" for name in CPP_SYMBOLS}
    (version,) = {name.partition("@@")[2] for name in current}
    assert int(version.removeprefix("SCANJIT_CXX_")) > 1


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
