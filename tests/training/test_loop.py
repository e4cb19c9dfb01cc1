import numpy as np
import pytest
import torch

from atlasmith.training.adam import Adam
from atlasmith.training.input_layer import store_by_input
from atlasmith.training.loop import Monitor, fit


def scripted_fit(values, **rule):
    """Train one weight, with the monitored figure read from a script."""
    module, weights, kl_weights = torch.nn.Linear(1, 1, bias=False), [], []

    def epoch(kl_weight):
        kl_weights.append(kl_weight)
        yield module.weight.sum()

    def measure():
        weights.append(module.weight.item())
        return values[len(weights) - 1]

    history = fit(module, "test", epoch, len(values), Monitor("figure", measure, **rule))
    return history, weights.index(module.weight.item()) + 1, kl_weights


def test_ten_stalls_stop_eight_cut_the_rate_and_the_best_state_returns():
    history, kept, kl_weights = scripted_fit([5, 4, 4.5, 3] + [3.5] * 30)
    assert len(history) == 14 and kept == 4
    assert list(history["epoch"][history["best"]]) == [4]
    assert list(history["learning_rate"]) == pytest.approx([1e-3] * 12 + [1e-4] * 2)
    assert kl_weights[:3] == [0, 1 / 400, 2 / 400]


def test_gains_in_accuracy_under_the_threshold_are_stalls():
    history, kept, _ = scripted_fit(0.9 + 0.0005 * np.arange(30), threshold=0.001, maximise=True)
    assert len(history) == kept == 11


def test_a_diverged_model_is_an_error():
    module = torch.nn.Linear(1, 1)
    with pytest.raises(FloatingPointError, match="epoch 1"):
        fit(module, "test", lambda _: [module.weight.sum() * np.nan], 5, None)


def test_adam_moves_a_transposed_weight_as_torchs_moves_a_plain_one():
    torch.manual_seed(0)
    ours, plain, cells = torch.nn.Linear(5, 3), torch.nn.Linear(5, 3), torch.randn(8, 5)
    plain.load_state_dict(ours.state_dict())
    store_by_input(ours)
    optimiser, peer = Adam(ours.parameters()), torch.optim.Adam(plain.parameters(), 0.1)
    for _ in range(4):
        optimiser.step(ours(cells).square().sum(), 0.1)
        peer.zero_grad()
        plain(cells).square().sum().backward()
        peer.step()
    torch.testing.assert_close(ours.state_dict(), plain.state_dict())
