"""Times loops as their trades write them, under `auto`, each beside a peer in the same run.

    field.py --device cuda --json figures.json [FILE_OR_FOLDER ...]    # needs PyTorch
    field.py --device cpu                                              # needs g++

A figure is the peer's time over scanjit's. A GPU's peer is a device copy of the bytes of the inputs
and outputs, and the CPU's is the same source as a loop on one thread.
"""

import argparse
import json
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import scanjit
from field_loop import compile_loop
from strategies import Cpu, Gpu, Stopwatch, draw_columns, operator_files, wanted_outputs

SHAPES = ("256", "one")


def by_name(result):
    return result if isinstance(result, dict) else {"out": result}


class Suite:
    def __init__(self, device, relaxed):
        self.device, self.relaxed = device, relaxed
        self.watch = Stopwatch(device, SHAPES)
        if isinstance(device, Gpu):
            source = device.torch.rand(1 << 28, device="cuda")
            copy = partial(device.torch.empty_like(source).copy_, source)
            self.bytes_per_second = 2 * source.nbytes / device.seconds(copy)

    def prepare(self, path):
        """Draws the data on the host, and compiles for both shapes."""
        source, rows = path.read_text(), self.device.sizes[0]
        make = partial(scanjit.compile, source, engine=self.device.engine)
        operators = {"256": make(), "one": make(relaxed=True) if self.relaxed else make()}
        columns = draw_columns(source, operators["256"].analysis.inputs)
        sample = {name: self.device.place(values[:rows], 0) for name, values in columns.items()}
        for shape, operator in operators.items():
            operator.scan(sample, **self.watch.segments(shape, rows), **wanted_outputs(source))
        return source, operators, columns

    def measure(self, source, operator, columns, shape):
        options = wanted_outputs(source)
        rows, seconds, data, result, stats = self.watch.time(operator, columns, shape, options)
        if isinstance(self.device, Gpu):
            moved = sum(each.nbytes for each in (*data.values(), *by_name(result).values()))
            peer = moved / self.bytes_per_second
        else:
            loop = compile_loop(source, data, {n: v.dtype for n, v in by_name(result).items()})
            peer = self.device.seconds(partial(loop, self.watch.offsets[shape, rows]))
        return {"ratio": peer / seconds, "ns": 1e9 * seconds / rows, "kernel": stats.kernel}

    def measure_all(self, source, operators, columns):
        rows = self.device.sizes[-1]
        columns = {name: self.device.place(values, rows) for name, values in columns.items()}
        return {shape: self.measure(source, operators[shape], columns, shape) for shape in SHAPES}


def report(figures):
    print("| Operator | Mean length 256 | Kernel | One segment | Kernel |\n|---|--:|---|--:|---|")
    for name, shapes in figures.items():
        cells = [f"{each['ratio']:.3f} | {each['kernel']}" for each in shapes.values()]
        print(f"| {name} | {' | '.join(cells)} |")
    for label, percentile in (
        ("Slowest", 0),
        ("Tenth percentile", 10),
        ("Median", 50),
        ("Fastest", 100),
    ):
        ratios = [[each[shape]["ratio"] for each in figures.values()] for shape in SHAPES]
        cells = [f"{np.percentile(each, percentile):.3f} |" for each in ratios]
        print(f"| **{label}** | {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "operators", nargs="*", type=Path, default=[Path(__file__).parent / "field"]
    )
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--relaxed", action="store_true", help="on one segment")
    parser.add_argument("--json", type=Path)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    suite = Suite(Gpu() if options.device == "cuda" else Cpu(), options.relaxed)
    paths = operator_files(options.operators)
    with ThreadPoolExecutor(suite.device.compilers) as pool:
        prepared = list(pool.map(suite.prepare, paths))
    figures = {
        path.stem: suite.measure_all(*each) for path, each in zip(paths, prepared, strict=True)
    }
    if options.json:
        options.json.write_text(json.dumps(figures))
    report(figures)


if __name__ == "__main__":
    main()
