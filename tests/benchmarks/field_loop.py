"""An operator's source as the plain C++ loop that g++ makes of it."""

import ctypes
import re
import subprocess
import tempfile

import numpy as np

FLAGS = "-std=c++20 -O3 -march=native -fwrapv -ffp-contract=off -fno-gnu-unique -Wno-narrowing"
FLAGS += " -fno-semantic-interposition -shared -fPIC"


def spelling(dtype):
    special = {"bool": "bool", "float32": "float", "float64": "double"}
    return special.get(dtype.name, f"std::{dtype.name}_t")


def loop_source(source, inputs, outputs):
    """`inputs` and `outputs` map names to NumPy's types."""
    found = re.findall(r"^[\w:<>]+ +(init|first|step|emit|keep) *\(([^)]*)\)", source, re.M)
    arguments = {name: re.findall(r"(\w+)\s*(?:,|$)", listed) for name, listed in found}

    def call(function, *state):
        columns = [f"in_{name}[row]" for name in arguments[function][len(state) :]]
        return f"::{function}({', '.join([*state, *columns])})"

    def pointers(prefix, types):
        return "".join(
            f"auto* const {prefix}_{name} = ({spelling(dtype)}*){prefix}[{index}];"
            for index, (name, dtype) in enumerate(types.items())
        )

    def optional(function, text, otherwise=""):
        return text() if function in arguments else otherwise

    state = re.search(r"\bstep *\((?:const +)?([\w:]+)", source)[1]
    assigns = "" if re.search(r"^void +step\b", source, re.M) else "s = "
    fields = {name: "shown" if name == "out" else f"shown.{name}" for name in outputs}
    return f"""
        #include <cstdint>
        {source}
        extern "C" void run(void** in, void** out, const int* offsets, long segments) {{
          {pointers("in", inputs)} {pointers("out", outputs)}
          for (long segment = 0, kept = 0; segment < segments; ++segment) {{
            {state} s = {optional("init", lambda: "::init()", "{}")};
            const long begin = offsets[segment], end = offsets[segment + 1];
            for (long row = begin; row < end; ++row) {{
              {optional("first", lambda: f"if (row == begin) s = {call('first')}; else")}
              {assigns}{call("step", "s")};
              {optional("keep", lambda: f"if (!{call('keep', 's')}) continue;")}
              const auto shown = {optional("emit", lambda: call("emit", "s"), "s")};
              {"".join(f"out_{name}[kept] = {field};" for name, field in fields.items())}
              ++kept;
            }}
          }}
        }}"""


def compile_loop(source, columns, output_types):
    """Gives a function that runs the loop over `columns`, for any 32-bit offsets."""
    text = loop_source(source, {name: each.dtype for name, each in columns.items()}, output_types)
    with tempfile.TemporaryDirectory() as folder:
        command = ["g++", *FLAGS.split(), "-x", "c++", "-", "-o", f"{folder}/loop.so"]
        subprocess.run(command, input=text, text=True, check=True)
        library = ctypes.CDLL(f"{folder}/loop.so")
    rows = len(next(iter(columns.values())))
    outputs = [np.ones(rows, dtype) for dtype in output_types.values()]

    def run(offsets):
        pointers = [
            (ctypes.c_void_p * len(arrays))(*(each.ctypes.data for each in arrays))
            for arrays in (columns.values(), outputs)
        ]
        library.run(
            *pointers, ctypes.c_void_p(offsets.ctypes.data), ctypes.c_long(len(offsets) - 1)
        )

    return run
