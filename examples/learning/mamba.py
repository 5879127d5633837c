"""The selective scan of Gu and Dao, "Mamba" (2023).

Each channel has a state of 16 numbers. All channels share `B` and `C`, which are broadcast and
never copied, and no array with a state for each token is made in either pass.
"""

import scanjit
import torch
from torch import Tensor

SELECTIVE = scanjit.compile("""
    constexpr int N = 16;
    using Vector = std::array<float, N>;
    float A[N];

    struct State { Vector h; };
    State step(State s, float x, float dt, Vector B) {
      for (int n = 0; n < N; ++n) s.h[n] = std::exp(dt * A[n]) * s.h[n] + dt * x * B[n];
      return s;
    }
    float emit(State s, Vector C) {
      float y = 0;
      for (int n = 0; n < N; ++n) y += C[n] * s.h[n];
      return y;
    }""")


def selective_scan(x: Tensor, dt: Tensor, A: Tensor, B: Tensor, C: Tensor) -> Tensor:
    """`x` and `dt` are `(batch, time, channel)`, `A` is `(channel, 16)`, and the other two are
    `(batch, time, 16)`."""
    rows = {"x": x, "dt": dt, "B": B[:, :, None], "C": C[:, :, None]}
    return SELECTIVE.scan(rows, axis=1, parameters={"A": A})


if __name__ == "__main__":
    shapes = (2, 100, 64), (2, 100, 64), (64, 16), (2, 100, 16), (2, 100, 16)
    x, dt, A, B, C = (torch.rand(shape, requires_grad=True) for shape in shapes)
    selective_scan(x, dt, -A, B, C).sum().backward()
    print("B has the shape", tuple(B.shape), "and its gradient", tuple(B.grad.shape))
