"""Times the first call of operators, from the string to the result, with every cache cold.

    first_call.py --device cuda --jobs 4 [FILE_OR_FOLDER ...]    # needs g++ and PyTorch
    first_call.py --device cpu                                   # needs g++

The peer is g++, compiling the same source as a plain loop. Times are in ms.
"""

import argparse
import os
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import scanjit
from field import by_name
from field_loop import compile_loop
from layouts import heading, show
from scanjit._arrays import type_name
from strategies import Cpu, Gpu, draw_columns, draw_offsets, operator_files, wanted_outputs

EMA = """// column x: uniform(-1, 1)
float k = 0.1f;
float step(float s, float x) { return s + k * (x - s); }"""
ROWS = (1 << 12, 1 << 21)


def timed(call):
    start = time.perf_counter()
    result = call()
    return round(1e3 * (time.perf_counter() - start)), result


def start_process(device):
    """Starts the driver and loads the compilers, which a process does once."""
    os.environ["CUDA_CACHE_DISABLE"] = "1"
    warnings.simplefilter("ignore")
    first_calls("// column x: ints(0, 9)\nint step(int s, int x) { return s ^ x; }", device)


def first_calls(source, device):
    """For each size of `ROWS` in segments of mean length 256 and in one, and then for the peer."""
    columns = draw_columns(source, scanjit.compile(source).analysis.inputs)
    place = partial((Gpu() if device == "cuda" else Cpu()).place, rows=0)
    times = []
    for rows in ROWS:
        data = {name: place(values[:rows]) for name, values in columns.items()}
        for shape in ("256", "one"):
            options = wanted_outputs(source) | {"offsets": place(draw_offsets(shape, rows))}
            with tempfile.TemporaryDirectory() as folder:
                options["engine"] = scanjit.Engine(cache_folder=folder)
                ms, result = timed(partial(scanjit.scan, source, data, wait=True, **options))
            times.append(ms)
    types = {name: np.dtype(type_name(values.dtype)) for name, values in by_name(result).items()}
    return [*times, timed(partial(compile_loop, source, columns, types))[0]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "operators", nargs="*", type=Path, default=[Path(__file__).parent / "field"]
    )
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--jobs", type=int, default=1, help="processes that compile at once")
    options = parser.parse_args()
    paths = operator_files(options.operators)
    measure = partial(first_calls, device=options.device)
    sizes = [f"{rows:,} rows, {shape}" for rows in ROWS for shape in ("mean length 256", "one")]
    heading("Operator", *sizes, "g++")
    with ProcessPoolExecutor(options.jobs, None, start_process, (options.device,)) as pool:
        show("EMA", *np.min(list(pool.map(measure, [EMA] * 3)), axis=0))
        times = list(pool.map(measure, [path.read_text() for path in paths]))
    for path, each in zip(paths, times, strict=True):
        show(path.stem, *each)
    for label, percentile in (("Median", 50), ("Slowest", 100)):
        show(f"**{label}**", *np.percentile(times, percentile, axis=0).astype(int))


if __name__ == "__main__":
    main()
