import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support.atlases import TYPES, make_study

from atlasmith.parameters.core import IntegrateSettings
from atlasmith.training import guided, models
from atlasmith.training.final import train_final
from atlasmith.training.gpu_check import check_gpu
from atlasmith.training.minibatch import Measured

both_recipes = pytest.mark.parametrize("training", ["guided", "hlca"])


def small_data(n_cells):
    study = make_study(0, n_cells)
    counts = study.X.tolil()
    counts[0] = 0
    labels = np.where(np.arange(n_cells) % 4, study.obs["cell_type"], "unlabeled")
    obs = pd.DataFrame({"dataset": study.obs["patient"], "label": labels})
    return models.model_data(counts.tocsr(), obs), study.obs["cell_type"]


def train(data, use_labels=True, measured=None, **settings):
    return train_final(data.copy(), IntegrateSettings(**settings), use_labels, "cpu", measured)


@both_recipes
@pytest.mark.parametrize("n_cells", [3, 129, 143])
def test_any_number_of_cells_trains_even_with_an_empty_one(n_cells, training):
    final = train(small_data(n_cells)[0], max_epochs=2, training=training)
    assert final.embedding.shape == (n_cells, 30) and np.isfinite(final.embedding).all()
    assert (final.history.groupby("phase")["epoch"].max() == 2).all()


@pytest.mark.parametrize("labels", [["a"], ["a", "unlabeled"], list("abcdefghij" * 4)])
def test_one_label_or_a_label_a_cell_and_a_batch_a_cell_train(labels):
    data, _ = small_data(40)
    data.obs["label"] = np.resize(
        [f"{x}{n}" * (len(labels) > 2) or x for n, x in enumerate(labels)], 40
    )
    data.obs["dataset"] = np.arange(40).astype(str)
    final = train(data, max_epochs=2)
    assert np.isfinite(final.embedding).all() and "unlabeled" not in final.predicted


@both_recipes
def test_unlabelled_cells_get_the_right_prediction_and_a_seed_repeats(training):
    data, truth = small_data(400)
    first, second = (train(data, max_epochs=15, training=training) for _ in range(2))
    assert np.mean(first.predicted[4::4] == truth[4::4]) > 0.95
    assert np.array_equal(first.embedding, second.embedding)


@both_recipes
def test_the_unsupervised_embedding_is_the_same_whatever_the_labels(training):
    data, _ = small_data(200)
    shuffled = data.copy()
    shuffled.obs["label"] = np.random.default_rng(0).permutation(data.obs["label"])
    first, second = (train(each, max_epochs=3, training=training) for each in (data, shuffled))
    without = train(data, use_labels=False, max_epochs=3, training=training)
    assert np.array_equal(first.unsupervised, second.unsupervised)
    assert np.array_equal(first.unsupervised, without.embedding)
    assert not np.array_equal(first.embedding, second.embedding)


def test_the_budget_is_in_steps_and_grows_slower_than_the_cells(monkeypatch):
    assert guided.steps_for(300) == guided.steps_for(3000) < guided.steps_for(600_000) < 10_000
    monkeypatch.setattr(guided, "steps_for", lambda _: 7)
    history = train(small_data(600)[0], use_labels=False).history
    assert list(history["steps"]) == [3, 3, 1] and list(history["best"]) == [False, False, True]


def test_the_decoder_expects_a_marker_in_a_study_that_did_not_measure_it():
    first, second = make_study(1), make_study(2)
    counts = sparse.vstack([first.X, second.X]).toarray()
    types, studies = np.resize(TYPES, 300), np.repeat([0, 1], 150)
    marker = (
        counts[types == "basal"].mean(axis=0) - counts[types != "basal"].mean(axis=0)
    ).argmax()
    counts[150:, marker] = 0
    listed = np.ones((2, 600), bool)
    listed[1, marker] = False
    data = models.model_data(sparse.csr_matrix(counts), pd.DataFrame({"dataset": studies}))

    def ratio(measured):
        model = train(data, False, measured, max_epochs=100).model
        expected = model.get_normalized_expression(return_numpy=True)[types == "basal", marker]
        return expected[50:].mean() / expected[:50].mean()

    assert ratio(Measured(listed, studies)) > 0.5 and ratio(None) < 0.25


def test_the_gpu_check_passes_on_the_cpu_and_catches_a_wrong_loss(monkeypatch):
    monkeypatch.setattr(guided, "steps_for", lambda _: 60)
    monkeypatch.setattr(guided, "CLASSIFIER_STEPS", 60)
    findings = list(check_gpu("cpu", 600))
    assert len(findings) == 4 and all(finding.passed for finding in findings), findings
    monkeypatch.setattr("torch.Tensor.log1p", lambda values: values)
    assert not next(check_gpu("cpu", 600)).passed
