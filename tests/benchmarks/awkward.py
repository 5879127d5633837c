"""Times `auto` and `scan` on data that defeats maps or guesses, each beside a peer.

    awkward.py --device cuda --json times.json [CASE ...]    # needs PyTorch

A case is named in full or by its beginning, such as `failing`. Every result is held against the
`serial` strategy on the CPU, and one that differs makes the exit status 1.
"""

import argparse
import functools
import json
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scanjit
from awkward_cases import CASES, Case, Draw
from strategies import Cpu, Gpu, draw_offsets

HEADERS = "#include <algorithm>\n#include <cmath>\n#include <cstdint>\n"
SAMPLE_ROWS = 1 << 19  # Too many for the kernels of small runs.
SLOW_SECONDS = 0.1
TOLERANCE = 1e-4  # Of the largest magnitude, for a strategy that rounds.


class Run(NamedTuple):
    """Cases that share a peer have equal runs for it, so it is timed once."""

    source: str
    draw: Draw
    shape: str
    in_place: bool
    strategy: str


class Measured(NamedTuple):
    ms: float
    stats: scanjit.Stats
    right: bool


def pairings(case: Case) -> list[tuple[Run, list[Run]]]:
    """Each run of a case, with the peers of which it is to match the best."""
    auto = Run(HEADERS + case.source, case.draw, case.shape, case.in_place, "auto")
    has_monoid = scanjit.compile(auto.source).analysis.parallel
    runs = [auto, auto._replace(strategy="scan")] if has_monoid else [auto]
    if callable(case.peer):
        return [(run, [run._replace(draw=case.peer)]) for run in runs]
    return [(run, [run._replace(strategy=peer) for peer in case.peer]) for run in runs]


def columns_of(result: Any) -> list[np.ndarray]:
    columns = result.values() if isinstance(result, dict) else [result]
    return [each if isinstance(each, np.ndarray) else each.cpu().numpy() for each in columns]


def agrees(got: np.ndarray, right: np.ndarray, rounds: bool) -> bool:
    if np.array_equal(got, right):
        return True
    if got.shape != right.shape or right.dtype.kind != "f":
        return False
    most = TOLERANCE * np.nanmax(np.abs(right)) if rounds else 0
    return bool(((np.abs(got - right) <= most) | (np.isnan(got) & np.isnan(right))).all())


class Bench:
    def __init__(self, device: Cpu | Gpu, rows: int) -> None:
        self.device, self.rows = device, rows
        self.drawn = functools.cache(lambda draw: draw(rows))
        self.reference = functools.cache(self._reference)
        self.measure = functools.cache(self._measure)

    def _reference(self, source: str, draw: Draw, shape: str) -> list[np.ndarray]:
        segments = {} if shape == "one" else {"offsets": draw_offsets(shape, self.rows)}
        return columns_of(scanjit.scan(source, self.drawn(draw), strategy="serial", **segments))

    def _arguments(self, run: Run, values: np.ndarray) -> tuple[scanjit.Scan, Any, dict[str, Any]]:
        operator = scanjit.compile(run.source, strategy=run.strategy, engine=self.device.engine)
        data = self.device.place(values.copy() if run.in_place else values, 0)
        options = {"out": data} if run.in_place else {}
        if run.shape != "one":
            options["offsets"] = self.device.place(draw_offsets(run.shape, len(values)), 0)
        return operator, data, options

    def prepare(self, run: Run) -> None:
        """Compiles, by running on a sample."""
        operator, data, options = self._arguments(run, run.draw(min(self.rows, SAMPLE_ROWS)))
        operator.scan(data, return_stats=True, **options)

    def _measure(self, run: Run) -> Measured:
        values = self.drawn(run.draw)
        operator, data, options = self._arguments(run, values)
        start = time.perf_counter()
        result, stats = operator.scan(data, return_stats=True, **options)
        seconds = time.perf_counter() - start
        pairs = zip(columns_of(result), self.reference(*run[:3]), strict=True)
        right = all(agrees(*pair, rounds=stats.strategy == "scan") for pair in pairs)

        # A slow run on a GPU is steady, and the host's share of it is too small to see.
        if isinstance(self.device, Cpu) or seconds < SLOW_SECONDS or stats.compile_ms > 0:
            if not operator.analysis.compacts:
                options.setdefault("out", result)
            original = self.device.place(values, 0) if run.in_place else None

            def restore() -> None:
                if run.in_place:
                    data[:] = original

            call = functools.partial(operator.scan, data, wait=False, **options)
            seconds = self.device.seconds(call, restore)
        return Measured(1000 * seconds, stats, right)

    def row(self, name: str, run: Run, peers: list[Run]) -> dict[str, Any]:
        own, peer = self.measure(run), min(peers, key=lambda each: self.measure(each).ms)
        return {
            "case": name,
            "strategy": run.strategy,
            "ms": own.ms,
            "ns a row": 1e6 * own.ms / self.rows,
            "peer": peer.strategy if peer.draw is run.draw else "clean data",
            "peer ms": self.measure(peer).ms,
            "peer ns a row": 1e6 * self.measure(peer).ms / self.rows,
            "ratio": own.ms / self.measure(peer).ms,
            "kernel": own.stats.kernel,
            "repaired": own.stats.repaired,
            "serial_rows": own.stats.serial_rows,
            "right": all(self.measure(each).right for each in (run, *peers)),
        }


def print_cells(cells: Any) -> None:
    texts = [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print("|", " | ".join(texts), "|", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"cases: {' '.join(CASES)}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--rows", type=int, default=1 << 24)
    parser.add_argument("--json", type=Path)
    options = parser.parse_args()
    if options.rows < 1024:
        parser.error("the cases need at least 1024 rows")
    for wanted in options.cases:
        if not any(name.startswith(wanted) for name in CASES):
            parser.error(f"no case begins with {wanted!r}; there are {', '.join(CASES)}")
    warnings.simplefilter("ignore")
    bench = Bench(Gpu() if options.device == "cuda" else Cpu(), options.rows)
    table = [
        (name, *pairing)
        for name, case in CASES.items()
        if name.startswith(tuple(options.cases) or "")
        for pairing in pairings(case)
    ]

    # Nothing is timed while others compile. Runs that differ only in their data share modules.
    runs = [each for _, run, peers in table for each in (run, *peers)]
    with ThreadPoolExecutor(bench.device.compilers) as pool:
        compiled = pool.map(bench.prepare, {run._replace(draw=None): run for run in runs}.values())
        references = pool.map(lambda key: bench.reference(*key), {run[:3] for run in runs})
        list(compiled), list(references)

    rows = []
    for entry in table:
        rows.append(bench.row(*entry))
        if len(rows) == 1:
            print_cells(rows[0])
            print_cells("---" for _ in rows[0])
        print_cells(rows[-1].values())
    if options.json:
        options.json.write_text(json.dumps(rows))
    return 0 if all(row["right"] for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
