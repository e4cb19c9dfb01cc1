"""A network's weights as plain arrays, which one fit hands to the next."""

import torch

from atlasmith.methods.contract import State


def weights(network: torch.nn.Module) -> State:
    return {name: part.cpu().numpy().copy() for name, part in network.state_dict().items()}


def restore(network: torch.nn.Module, state: State) -> None:
    network.load_state_dict({name: torch.tensor(part) for name, part in state.items()})
