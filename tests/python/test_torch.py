"""Scans as PyTorch operators: autograd, the compiler, and the transforms."""

from functools import partial

import numpy as np
import pytest
import scanjit
from float_cases import DEVICE, ON_GPU, needs_device

torch = pytest.importorskip("torch")
make_fx = pytest.importorskip("torch.fx.experimental.proxy_tensor").make_fx
assert_close = torch.testing.assert_close
pytestmark = needs_device

GATED = (
    "double k = 1; double step(double s, double g, double x) { return std::exp(g) * s + k * x; }"
)
OFFSETS = np.array([0, 3, 3, 37, 40])
KEYS = np.arange(40) * 7 % 3


def draw(*shape, dtype=torch.float64, low=-1, high=1):
    values = np.random.default_rng(len(shape) + sum(shape)).uniform(low, high, shape)
    return torch.tensor(values, dtype=dtype, device=DEVICE, requires_grad=True)


def place(array):
    return torch.tensor(array, device=DEVICE)


def gradcheck(function, *inputs):
    assert torch.autograd.gradcheck(function, inputs, fast_mode=True)


def gated_loop(g, x):
    """Along axis 1."""
    states = [torch.zeros_like(x[:, 0])]
    for step in range(x.shape[1]):
        states.append(g[:, step].exp() * states[-1] + x[:, step])
    return torch.stack(states[1:], 1)


SEGMENTS = {
    "whole": dict,
    "offsets": lambda: {"offsets": place(OFFSETS)},
    "listed offsets": lambda: {"offsets": OFFSETS.tolist()},
    "length": lambda: {"length": 17},
    "heads": lambda: {"heads": place(KEYS == 0)},
    "by": lambda: {"by": place(KEYS)},
    "ids": lambda: {"ids": place(KEYS), "count": 5, "order_by": place(np.arange(40) % 11)},
    "ranges": lambda: {"ranges": (np.array([30, 2]), np.array([38, 25]))},
}


@pytest.mark.parametrize("form", SEGMENTS)
@pytest.mark.parametrize("how", [scanjit.scan, scanjit.reduce])
def test_gradcheck_over_each_form_of_segments(form, how):
    def run(g, x, k):
        return how(GATED, (g, x), parameters={"k": k}, **SEGMENTS[form]())

    inputs = draw(40, high=0), draw(40), draw()
    gradcheck(run, *inputs)
    assert_close(run(*inputs), run(*(each.detach() for each in inputs)))


@pytest.mark.parametrize("options", [{}, {"reverse": True, "exclusive": True}])
def test_gradcheck_of_broadcast_values_and_states(options):
    def run(g, x, k, start):
        out, state = scanjit.scan(
            GATED,
            {"g": g, "x": x.transpose(1, 2)},
            axis=1,
            parameters={"k": k},
            initial_state=start,
            return_state=True,
            **options,
        )
        return out, state["out"]

    gradcheck(run, draw(2, 35, 1, high=0), draw(2, 40, 35), draw(40), draw(2, 1))


def test_gradcheck_of_a_sweep_over_overlapping_ranges():
    ranges = np.array([0, 5, 10]), np.array([20, 25, 30])

    def run(g, x, k):
        return scanjit.reduce(GATED, (g, x), parameters={"k": k}, ranges=ranges)

    gradcheck(run, draw(30, high=0), draw(30), draw(4, 1))


def test_gradcheck_of_arrays_and_complex_numbers():
    source = """
        double taps[2];
        using C = std::complex<double>;
        C step(C z, C a, std::array<double, 2> x) {
          return a * z + (taps[0] * x[0] + taps[1] * x[1]);
        }"""

    def run(a, x, taps):
        return scanjit.scan(source, {"a": a, "x": x}, parameters={"taps": taps})

    a = torch.view_as_complex(draw(50, 2).detach() / 2).requires_grad_()
    gradcheck(run, a, draw(50, 2), draw(2))


def test_gradcheck_of_lags_and_missing_rows():
    def lagged(x):
        step = "0.5 * acc + x * lag(x, n, 2.0)"
        return scanjit.scan(step, x, parameters={"n": 3}, offsets=OFFSETS, reverse=True)

    def skipping(x):
        holed = torch.where(place(KEYS == 1), torch.nan, x)
        return scanjit.scan("acc + 0.3 * (x - acc)", holed, start="first", nulls="hold")

    gradcheck(lagged, draw(40))
    gradcheck(skipping, draw(40))


UNARY = "abs exp exp2 expm1 log log2 log10 log1p sqrt cbrt sin cos tan asin acos atan sinh cosh"
UNARY += " tanh asinh atanh erf erfc tgamma lgamma floor"
CALLS = [f"std::{name}(x)" for name in UNARY.split()]
CALLS += [f"std::{name}(x, y)" for name in ("pow", "hypot", "atan2", "fmin", "fmax", "copysign")]
CALLS += ["std::acosh(x + 1)", "std::lgamma(-3 - x)", "std::fma(x, y, x)", "std::ldexp(x, 3)"]
CALLS += ["std::fmod(9 * y, x)", "std::remainder(9 * y, x)", "x / y", "-x"]


def test_every_function_has_its_derivative():
    source = f"""
        using Values = std::array<double, {len(CALLS)}>;
        Values step(Values, double x, double y) {{ return {{{", ".join(CALLS)}}}; }}"""

    def run(x, y):
        return tuple(scanjit.scan(source, (x, y)).values())

    assert torch.autograd.gradcheck(run, (draw(4, low=0.1, high=0.9), draw(4)))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: torch.relu(x),
        lambda x: torch.abs(x),
        lambda x: torch.maximum(x, 0 * x),
        lambda x: torch.clamp(x, 0, 1),
        lambda x: torch.sigmoid(800 * x),
        lambda x: torch.nn.functional.softplus(800 * x),
        lambda x: torch.logaddexp(x, -x),
    ],
)
def test_a_python_step_has_pytorchs_own_derivatives_at_kinks(function):
    x = place([-1.0, 0, 0.5, 1, 2]).double().requires_grad_()
    ours = scanjit.reduce(lambda s, x: s + function(x), x)
    assert_close(torch.autograd.grad(ours, x), torch.autograd.grad(function(x).sum(), x))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("last_axis", [False, True])
def test_a_layer_has_the_loops_gradients_under_autocast(dtype, last_axis):
    def step(s, g, x):
        return torch.exp(g) * s + x

    g, x = draw(3, 300, 70, dtype=dtype, low=-0.1, high=0), draw(3, 300, 70, dtype=dtype)
    weights = draw(3, 300, 70).detach().to(dtype)
    with torch.autocast(DEVICE, torch.bfloat16):
        if last_axis:
            out = scanjit.scan(step, (g.mT.contiguous(), x.mT.contiguous()), axis=2).mT
        else:
            out = scanjit.scan(step, (g, x), axis=1)
    assert out.dtype == dtype
    right = torch.autograd.grad(gated_loop(g.double(), x.double()), (g, x), weights.double())
    tolerance = 1e-4 if dtype == torch.float32 else 2e-2
    assert_close(torch.autograd.grad(out, (g, x), weights), right, rtol=tolerance, atol=tolerance)


def test_only_a_few_states_are_kept_for_the_backward_pass():
    g, x = draw(2, 640, 8, dtype=torch.bfloat16), draw(2, 640, 8, dtype=torch.bfloat16)
    kept = []
    with torch.autograd.graph.saved_tensors_hooks(lambda t: kept.append(t) or t, lambda t: t):
        scanjit.scan("std::exp(g) * acc + x", (g, x), axis=1)
    extra = [each.nbytes for each in kept if each.data_ptr() not in (g.data_ptr(), x.data_ptr())]
    assert 0 < sum(extra) < 0.05 * (g.nbytes + x.nbytes)


@pytest.mark.parametrize("shape", [(0, 5, 3), (2, 0, 3), (2, 5, 0)])
def test_an_empty_batch_has_zero_gradients(shape):
    g, x, k = draw(*shape), draw(*shape[:2], 1), draw()
    scanjit.scan(GATED, (g, x), axis=1, parameters={"k": k}).sum().backward()
    assert k.grad == 0 and not x.grad.any()


class Calls(torch.utils._python_dispatch.TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        if operator.namespace == "scanjit":
            self.seen.append((operator, args))
        return operator(*args, **kwargs or {})


def test_opcheck():
    # The snapshots' last chunk is whole, so that all their bytes are set.
    g, x, k = draw(2, 32, 3, high=0), draw(2, 32, 3), draw(3)
    with Calls() as calls:
        out = scanjit.scan(GATED, (g, x), axis=1, parameters={"k": k}, offsets=place([0, 9, 32]))
        out.sum().backward()
    (forward, arguments), (backward, (call, operands, *rest)) = calls.seen
    torch.library.opcheck(forward, arguments)
    torch.library.opcheck(backward, (call, [each.detach() for each in operands], *rest))


def minimal_step(h, z, c):
    z = torch.sigmoid(z)
    return (1 - z) * h + z * c


MINIMAL = scanjit.compile(minimal_step)
LAYERS = {
    "text": lambda a, b, offsets: scanjit.scan(GATED, {"g": a, "x": b}, axis=1),
    "function": lambda a, b, offsets: scanjit.reduce(minimal_step, (a, b), axis=1, offsets=offsets),
    "lambda": lambda a, b, offsets: scanjit.scan(
        lambda s, x, k: k * s + x, a * b, axis=1, length=7, start=0.5, parameters={"k": 0.9}
    ),
    "parameters": lambda a, b, offsets: scanjit.scan(
        GATED, (a, b), axis=1, parameters={"k": b[0, 0]}, initial_state={"out": a[:, 0]}
    ),
    "compiled": lambda a, b, offsets: MINIMAL.scan(
        (a, b), axis=1, initial_state=b[:, 0], return_state=True
    )[1]["out"],
}


@pytest.mark.parametrize("name", LAYERS)
def test_a_compiled_graph_serves_any_length(name):
    torch.compiler.reset()
    compiled = torch.compile(LAYERS[name], fullgraph=True, dynamic=True, backend="aot_eager")
    for length, cuts in ((50, 6), (77, 9)):
        inputs = draw(2, length, 3, high=0), draw(2, length, 3)
        offsets = place([*range(cuts), length])
        with torch._dynamo.config.patch(error_on_recompile=True):
            ours, right = compiled(*inputs, offsets), LAYERS[name](*inputs, offsets)
        assert_close(ours, right)
        assert_close(*(torch.autograd.grad(out.square().sum(), inputs) for out in (ours, right)))


class Decay(torch.nn.Module):
    def __init__(self, rate, spelling):
        super().__init__()
        self.rate = rate
        self.step = {
            "closure": lambda s, x: rate * s + x,
            "method": self.own_step,
            "partial": partial(lambda rate, s, x: rate * s + x, rate),
        }[spelling]

    def own_step(self, s, x):
        return self.rate * s + x

    def forward(self, x):
        return scanjit.scan(self.step, x, length=x.shape[0] - 1)


@pytest.mark.parametrize("spelling", ["closure", "method", "partial"])
def test_each_compiled_layer_runs_its_own_step(spelling):
    torch.compiler.reset()
    for rate, rows in ((0.5, 4), (0.25, 4), (0.125, 5)):
        layer = torch.compile(Decay(rate, spelling), fullgraph=True, backend="aot_eager")
        assert layer(torch.ones(rows, device=DEVICE))[:2].tolist() == [1, 1 + rate]


def test_a_call_that_repeats_sees_what_has_changed():
    x = draw(2)
    for rate in (0.5, 0.25, 0.5):

        def step(s, x):
            return rate * s + torch.sigmoid(x)  # noqa: B023

        assert_close(scanjit.scan(step, x)[1], rate * x[0].sigmoid() + x[1].sigmoid())
    for zero in (0.0, -0.0):
        out = scanjit.scan("x * x / k", x, parameters={"k": zero})
        assert torch.equal(out, x * x / zero)


@pytest.mark.parametrize("lazily", [torch.conj, torch._neg_view])
def test_a_lazy_view_is_not_read_as_its_memory(lazily):
    total = scanjit.compile(
        "#include <complex>\nusing C = std::complex<double>; C step(C s, C x) { return s + x; }"
    )
    x = torch.complex(draw(5), draw(5) + 1)
    assert_close(total.scan(lazily(x)), lazily(x).cumsum(0))
    seed = lazily(x.detach())
    assert_close(*(torch.autograd.grad(out, x, seed) for out in (total.scan(x), x.cumsum(0))))


def test_a_tracer_sees_a_scan_that_needs_no_gradient():
    x = draw(5).detach()
    graph = make_fx(lambda x: scanjit.scan("acc + x", x))(x)
    assert_close(graph(2 * x), 2 * x.cumsum(0))


def test_a_column_that_two_inputs_share_gets_both_gradients():
    gradcheck(lambda p: scanjit.scan(GATED, {"p": p}, bind={"g": "p", "x": "p"}), draw(9))


@pytest.mark.skipif(not ON_GPU, reason="on a CPU, it takes a minute")
def test_inductor_compiles_a_layer():
    def layer(a, b):
        return scanjit.scan(minimal_step, (a.mT * 2, b.mT), axis=1).sin()

    inputs = draw(2, 3, 70), draw(2, 3, 70)
    outputs = torch.compile(layer, fullgraph=True)(*inputs), layer(*inputs)
    assert_close(*(torch.autograd.grad(out.sum(), inputs) for out in outputs))


def test_torch_func_differentiates_a_scan():
    g, x = draw(1, 20, 2, high=0).detach(), draw(1, 20, 2).detach()
    ours = torch.func.grad(lambda g: scanjit.scan(GATED, (g, x), axis=1).sum())(g)
    assert_close(ours, torch.func.grad(lambda g: gated_loop(g, x).sum())(g))


def test_what_has_no_gradient_is_refused_by_name():
    x = draw(9)
    with pytest.raises(scanjit.ArgumentError, match="window"):
        scanjit.scan("acc + x", x, window=3)
    with pytest.raises(scanjit.ArgumentError, match="keep"):
        scanjit.scan(lambda s, x: s + x, x, keep=lambda s: s > 0)
    with pytest.raises(scanjit.ArgumentError, match="'out'"):
        scanjit.scan("acc + x", x, out=torch.empty_like(x))
    with pytest.raises(scanjit.OperatorError, match="bit_cast"):
        step = "acc + std::bit_cast<double>(std::bit_cast<uint64_t>(x) >> 1)"
        scanjit.scan(step, x).sum().backward()
    (gradient,) = torch.autograd.grad(scanjit.reduce("acc + x * x", x), x, create_graph=True)
    with pytest.raises(NotImplementedError, match="second derivative"):
        gradient.sum().backward()
    with (
        torch.autograd.forward_ad.dual_level(),
        pytest.raises(NotImplementedError, match="forward mode"),
    ):
        scanjit.scan("acc + x", torch.autograd.forward_ad.make_dual(x.detach(), x.detach()))
    with torch.no_grad():
        assert_close(scanjit.scan("acc + x", x, window=9), x.cumsum(0))


def test_bad_offsets_are_reported_at_once_or_by_the_next_call():
    x = draw(9)
    with pytest.raises(scanjit.ArgumentError, match="offsets"):
        scanjit.scan("acc + x", x, offsets=place([0, 7, 5, 9])).sum().item()
        scanjit.scan("acc + x", x)


@pytest.mark.skipif(not ON_GPU, reason="it needs a GPU")
def test_a_cuda_graph_replays_both_passes():
    g, x, k = draw(2, 300, 40, high=0), draw(2, 300, 40), draw(40)
    offsets = place([0, 100, 300])

    def gradients():
        out = scanjit.scan(GATED, (g, x), axis=1, parameters={"k": k}, offsets=offsets)
        return torch.autograd.grad(out.square().sum(), (g, x, k))

    with torch.cuda.stream(torch.cuda.Stream()):
        gradients()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        replayed = gradients()
    x.data.mul_(2)
    right = gradients()
    for _ in range(100):
        graph.replay()
        assert all(map(torch.equal, replayed, right))


@pytest.mark.parametrize("divisor", [1.0, -1.0])
def test_a_remainder_of_zero_keeps_its_derivative_and_its_sign(divisor):
    steps = place([0.25] * 4 + [-0.5] * 4).requires_grad_()
    phase = scanjit.scan(lambda p, x: (p + x) % divisor, steps)
    assert torch.autograd.grad(phase.sum(), steps)[0].tolist() == [*range(8, 0, -1)]
    assert (phase.signbit() == (divisor < 0)).all()


@pytest.mark.parametrize("wrap", [lambda f: f, partial(torch.compile, backend="aot_eager")])
def test_a_state_with_keys_is_never_taken_by_position(wrap):
    state = scanjit.scan("acc + x", draw(2).detach(), by=place([1, 2]), return_state=True)[1]
    resumed = wrap(lambda x, by: scanjit.scan("acc + x", x, by=by, initial_state=state))
    with pytest.raises(scanjit.ArgumentError, match="matched by its keys"):
        resumed(draw(2), place([2, 1]))


def test_a_stream_refuses_a_parameter_that_needs_a_gradient():
    stream = scanjit.Stream("acc * k + x", parameters={"k": draw()})
    with pytest.raises(scanjit.ArgumentError, match="only scan and reduce have gradients"):
        stream.push(draw(3).detach())


def test_numpy_operands_may_be_reversed_or_in_another_byte_order():
    x, y = draw(40).cpu(), np.arange(40.0)[::-1]
    result = scanjit.scan("acc + x * y", (x, y), offsets=np.array([0, 40], ">i8"))
    assert_close(result, (x * torch.tensor(y.copy())).cumsum(0))
