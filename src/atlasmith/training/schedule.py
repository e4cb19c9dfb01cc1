"""A fixed number of Adam steps, at a rate that rises, holds, and falls to zero."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import torch

from atlasmith.training.adam import Adam
from atlasmith.training.loop import Progress

PEAK_RATE = 5e-3
RISING, FALLING = 0.05, 0.6
"""Shares of the steps."""


@dataclass(frozen=True)
class Budget:
    wanted: int
    minibatch: int
    n_cells: int
    max_epochs: int | None

    @property
    def epoch(self) -> int:
        """The steps that draw as many cells as there are."""
        return -(-self.n_cells // self.minibatch)

    @property
    def steps(self) -> int:
        return min(self.wanted, self.epoch * (self.max_epochs or self.wanted))


def fit_steps(
    parameters: list[torch.nn.Parameter],
    phase: str,
    step_losses: Iterator[torch.Tensor],
    budget: Budget,
) -> pd.DataFrame:
    """Step on each of the budget's losses. Returns one row an epoch; the last may be short."""
    optimiser = Adam(parameters, betas=(0.9, 0.99))
    done = np.arange(1, budget.steps + 1) / budget.steps
    rates = PEAK_RATE * np.minimum(done / RISING, done[::-1] / FALLING).clip(max=1)
    steps = zip(rates, step_losses, strict=True)
    progress = Progress(phase, -(-budget.steps // budget.epoch))
    for _ in range(progress.max_epochs):
        losses = []
        for rate, loss in islice(steps, budget.epoch):
            optimiser.step(loss, rate)
            losses.append(loss.detach())
        progress.note(losses, rate)
    return progress.history(progress.max_epochs)
