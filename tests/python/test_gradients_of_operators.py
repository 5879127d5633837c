"""Each floating-point operator's gradient, in double, against finite differences."""

import re
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import scanjit
from float_cases import DEVICE, needs_device

torch = pytest.importorskip("torch")
pytestmark = needs_device
TESTS = Path(__file__).parents[1]
sys.path.append(str(TESTS / "benchmarks"))
from strategies import draw_columns  # noqa: E402

ROWS = 150
OFFSETS = np.array([0, 1, 1, 12, ROWS])
PATHS = [
    path
    for folder in ("python/operators", "benchmarks/field")
    for path in sorted((TESTS / folder).glob("*.cpp"))
    if re.search(r"\b(float|double)\b", re.sub("//.*", "", path.read_text()))
]


def in_double(source):
    source = re.sub(r"\bfloat\b", "double", source)
    source = re.sub(r"(\d\.\d*(e[-+]?\d+)?|\de[-+]?\d+)f\b", r"\1", source)
    return re.sub(
        r"\b(exp|log\w*|sqrt|fabs|fmax|fmin|floor|pow|tanh|sin|cos|fmod)f\(", r"\1(", source
    )


def by_name(result):
    return result if isinstance(result, dict) else {"out": result}


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_gradient_is_the_loops(path):
    source, random = in_double(path.read_text()), np.random.default_rng(0)
    with warnings.catch_warnings(action="ignore", category=scanjit.OperatorWarning):
        scan = scanjit.compile(source, strategy="serial")
    analysis = scan.analysis
    columns = draw_columns(source, analysis.inputs, ROWS)
    values = columns | {
        name: np.array([value])
        for name, value in analysis.defaults.items()
        if analysis.parameters[name] == "float64"
    }
    varied = [name for name, each in values.items() if each.dtype.kind == "f"]
    # Drawn values may tie or be whole, and a kink has no one derivative.
    for name in varied:
        values[name] = values[name] * random.uniform(1, 1.001, len(values[name]))
        values[name] += random.uniform(0, 1e-3, len(values[name])) * (name in columns)

    def outputs(values):
        data = {name: values[name] for name in columns} or np.zeros(ROWS)
        parameters = {name: each for name, each in values.items() if name not in columns}
        found = by_name(scan.scan(data, parameters=parameters, offsets=OFFSETS))
        return [each for name, each in found.items() if analysis.outputs[name] == "float64"]

    tensors = {
        name: torch.tensor(each, device=DEVICE, requires_grad=name in varied)
        for name, each in values.items()
    }
    if len(analysis.state) > 256 or analysis.compacts:
        with pytest.raises(scanjit.Error, match="gradient|keep"):
            outputs(tensors)
        return
    if not varied or not (start := outputs(values)):
        return pytest.skip("it has no floating-point input, or no such output")

    # Each row counts alike, however large its output.
    usable = np.abs(start) < 1e100
    weights = np.where(usable, random.normal(size=usable.shape) / (1 + np.abs(start)), 0)
    gradients = torch.autograd.grad(
        outputs(tensors),
        [tensors[name] for name in varied],
        list(torch.tensor(weights, device=DEVICE)),
    )
    for name, gradient in zip(varied, gradients, strict=True):
        is_number = np.abs(values[name]) < 1e100
        direction = np.where(is_number, random.normal(size=len(gradient)) * values[name], 0)
        terms = np.where(is_number, gradient.cpu().numpy(), 0) * direction

        def difference(step, name=name, direction=direction):
            ends = [outputs(values | {name: values[name] + s * direction}) for s in (step, -step)]
            after, before = np.where(usable, ends, 0)
            return np.sum(weights * (after - before)) / (2 * step)

        # A long step may cross a kink, and a short one is noisy.
        errors = [abs(difference(step) - terms.sum()) for step in (1e-5, 1e-7, 1e-9, 1e-11)]
        assert min(errors) <= 1e-5 * np.linalg.norm(terms) + 1e-8, name
