"""Times rolling sums, maxima and variances, each beside its peers in the same run.

    windows.py --device cpu     # needs pandas, Polars and Bottleneck
    windows.py --device cuda    # needs PyTorch

Every result is checked against a peer's, or against the CPU's.
"""

import os

os.environ["POLARS_MAX_THREADS"] = "1"

import argparse
import warnings
from functools import partial

import numpy as np
import scanjit
from layouts import OnGpu, heading, show
from strategies import Cpu

WIDTHS = (20, 200, 2_000, 100_000)
OPERATORS = {
    "sum": "T step(T s, T x) { return s + x; }",
    "max": "T first(T x) { return x; } T step(T s, T x) { return std::max(s, x); }",
    "var": """
        struct S { T n, mean, squares; };
        S step(S s, T x) {
          const T mean = s.mean + (x - s.mean) / (s.n + 1);
          return {s.n + 1, mean, s.squares + (x - s.mean) * (x - mean)};
        }
        T emit(S s) { return s.squares / (s.n - 1); }""",
}


def compile(name, type="double", **options):
    return scanjit.compile(f"using T = {type};\n{OPERATORS[name]}", **options)


def draw_ticks(rows):
    """Ten apart on average, with ties."""
    return np.random.default_rng(1).geometric(1 / 11, rows).cumsum() - np.arange(rows)


def peers(name, x, ticks, width):
    import bottleneck
    import pandas as pd
    import polars as pl

    if ticks is None:
        move = getattr(bottleneck, f"move_{name}")
        return {
            "pandas": getattr(pd.Series(x).rolling(width, 1), name),
            "Polars": partial(getattr(pl.Series(x), f"rolling_{name}"), width, min_samples=1),
            "Bottleneck": partial(move, x, width, 1, **({"ddof": 1} if name == "var" else {})),
        }
    rolling = partial(pd.Series(x, ticks.view("M8[ns]")).rolling, f"{width}ns")
    by = getattr(pl.Series(x), f"rolling_{name}_by")
    return {
        "pandas": lambda: getattr(rolling(), name)(),
        "Polars": partial(by, pl.Series(ticks).set_sorted(), f"{width}i", min_samples=1),
    }


def on_cpu(rows):
    cpu, x = Cpu(), np.random.default_rng(0).standard_normal(rows)
    heading("One thread", "Width", "ns a row", "Times pandas", "Times Polars", "Times Bottleneck")
    for ticks in (None, draw_ticks(rows)):
        for name in OPERATORS:
            scan = compile(name, engine=cpu.engine).scan
            for rows_wide in WIDTHS:
                width = rows_wide if ticks is None else 10 * rows_wide
                ours, others = (
                    partial(scan, x, window=width, on=ticks),
                    peers(name, x, ticks, width),
                )
                np.testing.assert_allclose(ours(), others["pandas"](), atol=1e-6)
                calls = (ours, *others.values())
                own, *theirs = np.min([list(map(cpu.seconds, calls)) for _ in range(2)], 0).tolist()
                label = name if ticks is None else f"{name} by time"
                show(label, rows_wide, 1e9 * own / rows, *(each / own for each in theirs))


def on_gpu(rows):
    gpu, ticks = OnGpu(), draw_ticks(rows)
    heading("Percent of a copy", *(f"Width {width}" for width in WIDTHS))
    for on in (None, gpu.torch.from_numpy(ticks).cuda()):
        for name in OPERATORS:
            for type, dtype in (("double", "float64"), ("float", "float32")):
                scan, x = compile(name, type).scan, gpu.random(rows, dtype)
                moved = 2 * x.nbytes + (0 if on is None else on.nbytes)
                percents = []
                for width in WIDTHS if on is None else np.multiply(WIDTHS, 10).tolist():
                    ours = partial(scan, x, window=width, on=on, wait=False)
                    some = {"window": width, "on": None if on is None else ticks[: 1 << 20]}
                    wanted = scan(x[: 1 << 20].cpu().numpy(), **some)
                    np.testing.assert_allclose(ours()[: 1 << 20].cpu(), wanted, 1e-4, 1e-3)
                    percents.append(100 * gpu.copy_ms_per_byte * moved / gpu.ms(ours))
                show(f"{name}{'' if on is None else ' by time'}, {dtype}", *percents)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    warnings.simplefilter("ignore", scanjit.OperatorWarning)
    if parser.parse_args().device == "cpu":
        on_cpu(1 << 21)
    else:
        on_gpu(1 << 26)


if __name__ == "__main__":
    main()
