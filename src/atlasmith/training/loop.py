"""Epochs of Adam, with KL warm-up, early stopping, a plateau rule and the best state restored."""

import logging
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import torch

log = logging.getLogger(__name__)

KL_WARMUP_EPOCHS = 400
STOP_PATIENCE = 10
PLATEAU_PATIENCE = 8
_PROGRESS_SECONDS = 5


@dataclass
class Monitor:
    """A figure that is measured after each epoch, and how long it has stalled."""

    name: str
    measure: Callable[[], float]
    threshold: float = 0.0
    maximise: bool = False
    best: float = math.inf
    stalled: int = 0

    def update(self, value: float) -> bool:
        """Whether this is the best yet. A gain under the threshold still counts as a stall."""
        loss = -value if self.maximise else value
        gain = self.best - loss
        self.best = min(self.best, loss)
        self.stalled = 0 if gain > 0 and gain >= self.threshold else self.stalled + 1
        return gain > 0


def fit(
    module: Any,
    phase: str,
    epoch_losses: Callable[[float], Iterable[torch.Tensor]],
    max_epochs: int,
    monitor: Monitor | None,
    weight_decay: float = 1e-6,
) -> pd.DataFrame:
    """Step on each loss that `epoch_losses(kl_weight)` yields. Returns one row an epoch."""
    parameters = [parameter for parameter in module.parameters() if parameter.requires_grad]
    optimiser = torch.optim.Adam(parameters, 1e-3, eps=0.01, weight_decay=weight_decay, fused=True)
    rate = optimiser.param_groups[0]
    history: list[dict[str, Any]] = []
    best_state, best_epoch, reported = None, max_epochs, -math.inf
    for epoch in range(1, max_epochs + 1):
        module.train()
        losses = []
        for loss in epoch_losses(min(1.0, (epoch - 1) / KL_WARMUP_EPOCHS)):
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            losses.append(loss.detach())
        module.eval()
        mean = torch.stack(losses).mean().item()
        if not math.isfinite(mean):
            raise FloatingPointError(f"{phase} diverged at epoch {epoch}: its loss is {mean}.")
        row = {"phase": phase, "epoch": epoch, "loss": mean, "learning_rate": rate["lr"]}
        progress = f"{phase} epoch {epoch}/{max_epochs}: loss {mean:.1f}"
        if monitor:
            value = monitor.measure()
            row |= {"metric": monitor.name, "value": value}
            progress += f", {monitor.name} {value:.3f}"
            if monitor.update(value):
                best_state = {key: part.clone() for key, part in module.state_dict().items()}
                best_epoch = epoch
        history.append(row)
        if time.monotonic() - reported > _PROGRESS_SECONDS:
            log.info(progress)
            reported = time.monotonic()
        if monitor and monitor.stalled == PLATEAU_PATIENCE:
            rate["lr"] *= 0.1
        if monitor and monitor.stalled == STOP_PATIENCE:
            break
    if best_state:
        module.load_state_dict(best_state)
    log.info("%s ran %d epochs and keeps the state of epoch %d", phase, len(history), best_epoch)
    table = pd.DataFrame(history)
    return table.assign(best=table["epoch"] == best_epoch)
