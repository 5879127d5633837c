"""The examples in examples/learning, against plain loops and `transformers`."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from float_cases import DEVICE, needs_device

pytestmark = needs_device


def example(name):
    return runpy.run_path(Path(__file__).parents[2] / "examples/learning" / f"{name}.py")


def assert_same_gradients(torch, outputs, leaves):
    weights = torch.randn_like(outputs[0])
    ours, right = ((out, *torch.autograd.grad(out, leaves, weights)) for out in outputs)
    for got, wanted in zip(ours, right, strict=True):
        torch.testing.assert_close(got, wanted, rtol=1e-4, atol=1e-5 * wanted.abs().max().item())


@pytest.mark.parametrize("name", ["MinGru", "RgLru"])
def test_a_layer_over_packed_sequences_is_its_loop_and_learns(name):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    layers = example("recurrent_layers")
    layer = layers[name](16).to(DEVICE)
    tokens, offsets = torch.randn(90, 16, device=DEVICE, requires_grad=True), [0, 1, 50, 50, 90]

    def step(h, x):
        if name == "MinGru":
            return layers["min_gru_step"](h, *layer.project(x).chunk(2))
        return layers["rg_lru_step"](h, x, *layer.gates(x).chunk(2), layer.rates())

    states = []
    for row, token in enumerate(tokens):
        states.append(step(0 if row in offsets else states[-1], token))
    ours = layer(tokens, torch.tensor(offsets, device=DEVICE))
    assert_same_gradients(torch, (ours, torch.stack(states)), (tokens, *layer.parameters()))

    first, *_, last = layers["train"](layer, DEVICE)
    assert last < first / 2


def test_mamba_equals_the_plain_path_of_transformers(monkeypatch):
    torch = pytest.importorskip("torch")
    mamba = pytest.importorskip("transformers.models.mamba.modeling_mamba")
    selective_scan, functional = example("mamba")["selective_scan"], torch.nn.functional
    calls = []

    def in_its_place(x, dt, A, B, C, D, z, delta_bias, **options):
        calls.append(options)
        y = selective_scan(x.mT, functional.softplus(dt.mT + delta_bias), A, B.mT, C.mT)
        return (y + D * x.mT).mT * functional.silu(z)

    torch.manual_seed(0)
    mixer = mamba.MambaMixer(mamba.MambaConfig(hidden_size=20, state_size=16), 0).to(DEVICE)
    for weight in mixer.parameters():
        torch.nn.init.normal_(weight, std=0.3)
    tokens = torch.randn(2, 75, 20, device=DEVICE, requires_grad=True)
    with torch.backends.cudnn.flags(allow_tf32=False):
        right = mixer(tokens)
        monkeypatch.setattr(mamba, "mamba_selective_scan", in_its_place)
        assert_same_gradients(torch, (mixer(tokens), right), (tokens, *mixer.parameters()))
    assert len(calls) == 1


def test_a_biquads_coefficients_are_learnt():
    pytest.importorskip("jax")
    signal = pytest.importorskip("scipy.signal")
    noise = np.random.default_rng(0).standard_normal(4096, np.float32)
    filtered = signal.lfilter([0.3, 0.5, 0.3], [1, -0.6, 0.4], noise).astype(np.float32)
    learnt = example("biquad")["learn"](noise, filtered)
    np.testing.assert_allclose([*learnt["b"], *learnt["a"]], [0.3, 0.5, 0.3, -0.6, 0.4], atol=0.01)
