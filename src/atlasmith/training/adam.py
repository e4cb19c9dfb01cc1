"""torch's fused Adam, for weights that may be stored transposed."""

from collections.abc import Iterable
from typing import Any

import torch


class Adam:
    """It is given each weight in the order of its memory, since it would copy any other."""

    def __init__(self, parameters: Iterable[torch.nn.Parameter], **options: Any) -> None:
        self._parameters = [parameter for parameter in parameters if parameter.requires_grad]
        self._stored = [_as_stored(each.detach(), each) for each in self._parameters]
        self._optimiser = torch.optim.Adam(self._stored, fused=True, **options)

    def step(self, loss: torch.Tensor, rate: float) -> None:
        gradients = torch.autograd.grad(loss, self._parameters, allow_unused=True)
        for stored, parameter, slope in zip(self._stored, self._parameters, gradients, strict=True):
            stored.grad = None if slope is None else _as_stored(slope, parameter).contiguous()
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.step()


def _as_stored(values: torch.Tensor, parameter: torch.Tensor) -> torch.Tensor:
    return values if parameter.is_contiguous() else values.T
