"""A network's weights as plain arrays, which one fit hands to the next."""

import numpy as np
import torch


def weights(network: torch.nn.Module) -> dict[str, np.ndarray]:
    return {name: part.cpu().numpy().copy() for name, part in network.state_dict().items()}


def restore(network: torch.nn.Module, state: dict[str, np.ndarray]) -> None:
    network.load_state_dict({name: torch.tensor(part) for name, part in state.items()})
