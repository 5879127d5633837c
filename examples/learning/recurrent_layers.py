"""A minGRU and an RG-LRU layer over packed sequences: `(tokens, channels)`, cut by offsets."""

import scanjit
import torch
from torch import Tensor, nn


def min_gru_step(h: Tensor, gate: Tensor, candidate: Tensor) -> Tensor:
    z = torch.sigmoid(gate)
    return (1 - z) * h + z * candidate


class MinGru(nn.Module):  # type: ignore[misc]
    """From Feng et al., "Were RNNs All We Needed?" (2024)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.project = nn.Linear(channels, 2 * channels)

    def forward(self, tokens: Tensor, offsets: Tensor) -> Tensor:
        halves = self.project(tokens).chunk(2, dim=-1)
        return scanjit.scan(min_gru_step, halves, axis=0, offsets=offsets)


def rg_lru_step(h: Tensor, x: Tensor, recurrence: Tensor, inlet: Tensor, rate: Tensor) -> Tensor:
    log_a = -rate * torch.sigmoid(recurrence)
    return torch.exp(log_a) * h + torch.sqrt(-torch.expm1(2 * log_a)) * torch.sigmoid(inlet) * x


class RgLru(nn.Module):  # type: ignore[misc]
    """From De et al., "Griffin" (2024). Each channel's rate of decay is a parameter of the scan."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gates = nn.Linear(channels, 2 * channels)
        self.decay = nn.Parameter(torch.linspace(-7, -3, channels))

    def rates(self) -> Tensor:
        return 8 * nn.functional.softplus(self.decay)

    def forward(self, tokens: Tensor, offsets: Tensor) -> Tensor:
        rows = (tokens, *self.gates(tokens).chunk(2, dim=-1))
        return scanjit.scan(
            rg_lru_step, rows, axis=0, offsets=offsets, parameters={"rate": self.rates()}
        )


def train(layer: nn.Module, device: str = "cpu", steps: int = 150) -> list[float]:
    """Teaches a layer of 16 channels to recall the token before each. Gives the losses."""
    tokens = torch.randn(400, 16, device=device)
    offsets = torch.tensor([0, 90, 91, 250, 400], device=device)
    wanted = scanjit.scan("lag(x, 1)", tokens, axis=0, offsets=offsets)
    readout = nn.Linear(32, 16)
    optimiser = torch.optim.Adam(nn.ModuleList([layer, readout]).to(device).parameters(), 0.05)
    losses = []
    for _ in range(steps):
        guess = readout(torch.cat([layer(tokens, offsets), tokens], -1))
        loss = nn.functional.mse_loss(guess, wanted)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return losses


if __name__ == "__main__":
    for kind in (MinGru, RgLru):
        first, *_, last = train(kind(16))
        print(f"{kind.__name__}: the loss fell from {first:.3f} to {last:.3f}")
