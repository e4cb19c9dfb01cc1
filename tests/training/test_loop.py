import numpy as np
import pandas as pd
import pytest
import torch
from support.atlases import make_study

from atlasmith.training import models
from atlasmith.training.final import train_final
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


def small_data(n_cells):
    study = make_study(0, n_cells)
    counts = study.X.tolil()
    counts[0] = 0
    labels = np.where(np.arange(n_cells) % 4, study.obs["cell_type"], "unlabeled")
    obs = pd.DataFrame({"batch": study.obs["patient"], "label": labels})
    return models.model_data(counts.tocsr(), obs), study.obs["cell_type"]


@pytest.mark.parametrize("n_cells", [3, 129, 143])
def test_any_number_of_cells_trains_even_with_an_empty_one(n_cells):
    data, _ = small_data(n_cells)
    final = train_final(data, "batch", True, 2, 0, "cpu")
    assert final.embedding.shape == (n_cells, 30) and np.isfinite(final.embedding).all()


def test_unlabelled_cells_get_the_right_prediction_and_a_seed_repeats():
    data, truth = small_data(400)
    first, second = (train_final(data.copy(), "batch", True, 15, 0, "cpu") for _ in range(2))
    assert np.mean(first.predicted[4::4] == truth[4::4]) > 0.95
    assert np.array_equal(first.embedding, second.embedding)
