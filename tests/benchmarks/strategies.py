"""Times each strategy on operator files, and `auto` against the best of them.

    strategies.py --device cuda --json times.json FILE_OR_FOLDER ...    # needs PyTorch

An operator file says how to make each input, in a line such as `// column x: uniform(-1, 1)`. That
is a NumPy expression, which is evaluated, so use only files that you trust. Times are in ns a row.
"""

import argparse
import contextlib
import json
import re
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scanjit

FORCED = ("scan", "speculative", "serial")
DRAWN_ROWS = 1 << 21


def draw_columns(source, types, rows=DRAWN_ROWS):
    random = np.random.default_rng(1)
    names = {
        "np": np,
        "nan": np.nan,
        "inf": np.inf,
        "row": np.arange(rows),
        "uniform": lambda low, high: random.uniform(low, high, rows),
        "normal": lambda mean, spread: random.normal(mean, spread, rows),
        "ints": lambda low, high: random.integers(low, high, rows, endpoint=True),
        "choice": lambda values: random.choice(values, rows),
        "chance": lambda p: random.random(rows) < p,
        "prices": lambda start, spread: start * np.exp(np.cumsum(random.normal(0, spread, rows))),
        "sometimes": lambda p, value, other: np.where(random.random(rows) < p, value, other),
    }
    for name, expression in re.findall(r"^// column (\w+): (.+)$", source, re.M):
        names[name] = np.broadcast_to(eval(expression, names), rows).astype(types[name])
    return {name: np.ascontiguousarray(names[name]) for name in types}


def draw_offsets(shape, rows):
    """Uniform lengths with the mean that `shape` names, or one segment."""
    if shape == "one":
        return np.array([0, rows], np.int32)
    lengths = np.random.default_rng(0).integers(1, 2 * int(shape), 2 * rows // int(shape))
    ends = np.cumsum(lengths)
    return np.r_[0, ends[ends < rows], rows].astype(np.int32)


def wanted_outputs(source):
    outputs = re.search(r"^// outputs: (?!out$)(.+)$", source, re.M)
    return {"outputs": outputs[1].split()} if outputs else {}


def operator_files(paths):
    return [
        path
        for given in paths
        for path in (sorted(given.rglob("*.cpp")) if given.is_dir() else [given])
    ]


class Cpu:
    """One thread, in processor time."""

    sizes = (DRAWN_ROWS,)
    compilers = 1

    def __init__(self):
        self.engine = scanjit.Engine(threads=1)

    def place(self, values, rows):
        return values

    def seconds(self, call, before=lambda: None):
        times = []
        while len(times) < 5 and sum(times) < 0.3:
            before()
            start = time.process_time()
            call()
            times.append(time.process_time() - start)
        return min(times)


class Gpu:
    """The larger size is timed only where the smaller shows that it will not take long."""

    sizes = (1 << 20, 1 << 26)
    compilers = 14

    def __init__(self):
        import torch

        self.torch, self.engine = torch, scanjit.Engine()

    def place(self, values, rows):
        tensor = self.torch.from_numpy(values).cuda()
        copies = max(rows // len(values), 1)
        return tensor.view(self.torch.uint8).repeat(copies).view(tensor.dtype)

    def seconds(self, call, before=lambda: None):
        cuda, times = self.torch.cuda, []
        while len(times) < 3 and sum(times) < 20:
            begin, end = cuda.Event(enable_timing=True), cuda.Event(enable_timing=True)
            before()
            cuda._sleep(2_000_000)  # The host enqueues the run meanwhile.
            begin.record(), call(), end.record(), cuda.synchronize()
            times.append(begin.elapsed_time(end))
        return min(times) / 1000


class Timing(NamedTuple):
    rows: int
    seconds: float
    data: dict
    result: object
    stats: object


class Stopwatch:
    """Times scans of the given shapes, at the largest size that does not take long."""

    def __init__(self, device, shapes):
        self.device = device
        self.offsets = {
            (shape, rows): device.place(draw_offsets(shape, rows), 0)
            for shape in shapes
            for rows in device.sizes
        }

    def segments(self, shape, rows):
        return {} if shape == "one" else {"offsets": self.offsets[shape, rows]}

    def time(self, operator, columns, shape, options):
        for rows in self.device.sizes:
            data = {name: values[:rows] for name, values in columns.items()}
            given = options | self.segments(shape, rows)
            result, stats = operator.scan(data, return_stats=True, **given)
            if not operator.analysis.compacts:
                given["out"] = result
            seconds = self.device.seconds(partial(operator.scan, data, wait=False, **given))
            if seconds > 0.004:
                break
        return Timing(rows, seconds, data, result, stats)


class Timer:
    def __init__(self, device, shapes, strategies):
        self.device, self.shapes, self.strategies = device, shapes, strategies
        self.watch = Stopwatch(device, shapes)

    def prepare(self, path):
        """Compiles each strategy that the operator allows. Its data is on the host."""
        source, rows = path.read_text(), self.device.sizes[0]
        try:
            columns = draw_columns(source, scanjit.compile(source).analysis.inputs)
        except scanjit.OperatorError:
            return {}, {}, {}
        options = wanted_outputs(source)
        sample = {name: self.device.place(values[:rows], 0) for name, values in columns.items()}
        operators = {}
        for strategy in self.strategies:
            with contextlib.suppress(scanjit.OperatorError, scanjit.ArgumentError):
                operator = scanjit.compile(source, strategy=strategy, engine=self.device.engine)
                operator.scan(sample, **self.watch.segments(self.shapes[0], rows), **options)
                operators[strategy] = operator
        return operators, columns, options

    def measure(self, operator, columns, shape, options):
        rows, seconds, _, _, stats = self.watch.time(operator, columns, shape, options)
        ns = 1e9 * seconds / rows
        return {"ns": ns, "rows": rows, "kernel": stats.kernel, "repaired": stats.repaired}

    def measure_all(self, operators, columns, options):
        rows = self.device.sizes[-1]
        columns = {name: self.device.place(values, rows) for name, values in columns.items()}
        return {
            shape: {
                strategy: self.measure(operator, columns, shape, options)
                for strategy, operator in operators.items()
            }
            for shape in self.shapes
        }


def report(times, shape):
    """`auto` as a multiple of the best strategy. Operators that needed a repair are left out."""
    ratios = []
    for name, shapes in times.items():
        each = shapes[shape]
        if not any(measured["repaired"] for measured in each.values()):
            best = min(FORCED, key=lambda strategy: each.get(strategy, {"ns": np.inf})["ns"])
            ratios.append(
                (each["auto"]["ns"] / each[best]["ns"], name, each["auto"]["kernel"], best)
            )
    misses = sorted((row for row in ratios if row[0] > 1.25), reverse=True)
    print(f"{shape}: {len(ratios) - len(misses)} of {len(ratios)} within 1.25 times the best")
    for ratio, name, kernel, best in misses:
        print(f"  {ratio:.2f} {name}: took {kernel}, where {best} is best")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operators", nargs="+", type=Path)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--shapes", default="256,one", help="mean lengths, or one segment")
    parser.add_argument("--json", type=Path)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    device = Gpu() if options.device == "cuda" else Cpu()
    timer = Timer(device, options.shapes.split(","), ("auto", *FORCED))
    paths = operator_files(options.operators)
    times = {}
    with ThreadPoolExecutor(device.compilers) as pool:
        for at in range(0, len(paths), 4 * device.compilers):
            batch = paths[at : at + 4 * device.compilers]
            # Nothing is timed while others compile.
            for path, prepared in zip(batch, list(pool.map(timer.prepare, batch)), strict=True):
                if prepared[0]:
                    times[f"{path.parent.name}/{path.stem}"] = timer.measure_all(*prepared)
    if options.json:
        options.json.write_text(json.dumps(times))
    for shape in timer.shapes:
        report(times, shape)


if __name__ == "__main__":
    main()
