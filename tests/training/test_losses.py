import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from atlasmith.training import losses, models, phases
from atlasmith.training.input_layer import input_layer, store_by_input
from atlasmith.training.likelihood import reconstruction_loss
from atlasmith.training.minibatch import Measured, Minibatch, TrainingCells


def make_model(settings, labelled, n_batches=3):
    random = np.random.default_rng(0)
    counts = random.negative_binomial(0.5, 1 / (1 + random.lognormal(0, 2, 50)), (40, 50))
    obs = pd.DataFrame(
        {
            "batch": np.arange(40) % n_batches,
            "label": random.choice(["a", "b", "zebra", "unlabeled"], 40),
        }
    )
    model = models.new_scvi(
        models.model_data(sparse.csr_matrix(counts), obs), "batch", settings, 0, "cpu"
    )
    model = models.new_scanvi(model, 0, "cpu") if labelled else model
    store_by_input(losses.first_layer(model.module))
    return model


def library_tensors(cells, rows):
    part = cells.take(rows)
    labels = torch.from_numpy(cells.labels[rows, None].clip(0))
    return {"X": part.dense, "batch": part.batches, "labels": labels}


def loss_and_gradients(module, compute, seed=1):
    torch.manual_seed(seed)
    module.zero_grad()
    loss = compute()
    loss.backward()
    named = module.named_parameters()
    return loss.item(), {name: p.grad.clone() for name, p in named if p.grad is not None}


@pytest.mark.parametrize("fused", [True, False], ids=["sparse kernels", "plain torch"])
@pytest.mark.parametrize("labelled", [False, True], ids=["scVI", "scANVI"])
@pytest.mark.parametrize(
    ("settings", "n_batches"),
    [(models.ATLAS_MODEL, 3), (models.ATLAS_MODEL, 1), (models.BENCHMARK_MODEL, 3)],
)
def test_loss_and_gradients_are_the_librarys(settings, n_batches, labelled, fused):
    model = make_model(settings, labelled, n_batches)
    module, cells = model.module.train(), models.training_cells(model)
    cells.fused = fused
    rows, known = np.arange(3, 35), np.flatnonzero(cells.labels >= 0)
    arguments = {"kl_weight": 0.3}
    if labelled:
        arguments |= {"labelled_tensors": library_tensors(cells, known), "classification_ratio": 50}

    def ours():
        if not labelled:
            return losses.scvi_loss(module, cells.take(rows), 0.3)
        truth = torch.from_numpy(cells.labels[known])
        unsupervised = losses.scanvi_loss(module, cells.take(rows), 0.3)
        # The library also draws a z for the labelled cells, which it does not use.
        state = torch.get_rng_state()
        hidden = losses.encoder_hidden(module, cells.take(known))
        torch.randn(len(hidden), 30)
        after = torch.get_rng_state()
        draw = module.classifier.register_forward_pre_hook(lambda *_: torch.set_rng_state(after))
        torch.set_rng_state(state)
        supervised = losses.classification_loss(module, cells.take(known), truth)
        draw.remove()
        return unsupervised + supervised

    expected, expected_gradients = loss_and_gradients(
        module, lambda: module(library_tensors(cells, rows), loss_kwargs=arguments)[2].loss
    )
    loss, gradients = loss_and_gradients(module, ours)
    assert loss == pytest.approx(expected, rel=1e-5)
    assert gradients.keys() == expected_gradients.keys()
    for name, gradient in gradients.items():
        torch.testing.assert_close(gradient, expected_gradients[name], rtol=1e-3, atol=1e-3)


def test_sampling_unlikely_labels_keeps_the_expected_loss_and_gradient(monkeypatch):
    model = make_model(models.ATLAS_MODEL, labelled=True)
    module, part = model.module.eval(), models.training_cells(model).take(np.arange(40))
    monkeypatch.setattr(torch, "randn_like", lambda x: torch.full_like(x, 0.3))
    exact, exact_gradients = loss_and_gradients(module, lambda: losses.scanvi_loss(module, part, 1))
    draws = [
        loss_and_gradients(module, lambda: losses.scanvi_loss(module, part, 1, 0.6), seed)
        for seed in range(150)
    ]
    values = [value for value, _ in draws]
    assert np.std(values) > 0
    assert np.mean(values) == pytest.approx(exact, abs=4 * stats.sem(values))
    for name, expected in exact_gradients.items():
        mean = torch.stack([gradients[name] for _, gradients in draws]).mean(dim=0)
        assert (mean - expected).norm() < 0.05 * expected.norm()


@given(st.integers(0, 1000), st.sampled_from([0.05, 3, 1e4]), st.sampled_from([0.1, 4]))
def test_likelihood_is_scipys(seed, depth, spread):
    random = np.random.default_rng(seed)
    counts = random.poisson(depth * random.lognormal(0, 1, (6, 30)))
    counts[0] = 0
    logits, log_theta = random.normal(0, 1, (6, 30)), random.normal(0, spread, 30)
    mean = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True) * counts.sum(1)[:, None]
    theta = np.exp(log_theta)
    expected = -stats.nbinom.logpmf(counts, theta, theta / (theta + mean)).sum(axis=1).mean()
    cells = TrainingCells(sparse.csr_matrix(counts), np.zeros(6), np.zeros(6), torch.device("cpu"))
    tensors = (torch.tensor(x, dtype=torch.float32) for x in (logits, log_theta))
    loss = reconstruction_loss(*tensors, cells.take(np.arange(6)))
    assert loss.item() == pytest.approx(expected, rel=1e-4, abs=1e-4)


@given(st.integers(0, 1000), st.booleans())
def test_an_unmeasured_gene_is_as_if_the_model_lacked_it(seed, fused):
    random = np.random.default_rng(seed)
    listed, studies = random.random((3, 30)) < [[1], [0.6], [0]], np.arange(6) % 3
    counts = random.poisson(5, (6, 30)) * listed[studies]
    logits, theta = random.normal(0, 1, (6, 30)), random.lognormal(0, 1, 30)
    expected = 0
    for cell in np.flatnonzero(studies < 2):
        own, shares = listed[studies[cell]], np.exp(logits[cell])
        mean = shares[own] / shares[own].sum() * counts[cell].sum()
        odds = theta[own] / (theta[own] + mean)
        expected -= stats.nbinom.logpmf(counts[cell, own], theta[own], odds).sum() / 6
    measured = Measured(listed, studies)
    cells = TrainingCells(
        sparse.csr_matrix(counts), studies, studies, torch.device("cpu"), measured
    )
    cells.fused = fused
    given_logits = torch.tensor(logits, dtype=torch.float32, requires_grad=True)
    log_theta = torch.tensor(np.log(theta), dtype=torch.float32)
    loss = reconstruction_loss(given_logits, log_theta, cells.take(np.arange(6)))
    loss.backward()
    assert loss.item() == pytest.approx(expected, rel=1e-4)
    assert not given_logits.grad.numpy()[~listed[studies]].any()


@pytest.mark.parametrize("fused", [True, False])
def test_dropped_inputs_keep_their_mean(fused):
    counts, codes = sparse.csr_matrix(np.full((400, 50), 3)), np.zeros(400)
    cells = TrainingCells(counts, codes, codes, torch.device("cpu"))
    cells.fused = fused
    layer = torch.nn.Linear(50, 50)
    layer.load_state_dict({"weight": torch.eye(50), "bias": torch.zeros(50)})
    seen = input_layer(layer, Minibatch(cells, np.arange(400), 0.7, 1)).detach().numpy()
    assert np.unique(seen) == pytest.approx([0, np.log(4) / 0.7])
    assert (seen > 0).mean(axis=0) == pytest.approx(0.7, abs=0.09)
    assert seen.mean() == pytest.approx(np.log(4), rel=0.02)


def test_the_guided_loss_is_the_librarys_elbo_plus_the_distance():
    model = make_model(models.GUIDED_MODEL, labelled=False)
    module, cells = model.module, models.training_cells(model)
    guide = np.random.default_rng(0).normal(size=(40, 30)).astype(np.float32)
    distance = np.square(model.get_latent_representation() - guide).sum(axis=1).mean()
    torch.manual_seed(1)
    elbo = module(library_tensors(cells, np.arange(16)), loss_kwargs={"kl_weight": 0.3})[2].loss
    torch.manual_seed(1)
    loss = losses.guided_loss(module, cells.take(np.arange(40)), torch.tensor(guide), 16, 0.1, 0.3)
    assert loss.item() == pytest.approx(distance + 0.1 * elbo.item(), rel=1e-5)


def test_embedding_and_predictions_are_the_librarys():
    model = make_model(models.ATLAS_MODEL, labelled=True)
    cells = models.training_cells(model)
    phases.train_labelled(model.module, cells, 3, 0, stop_early=True)
    embedding = phases.embed(model.module, cells)
    np.testing.assert_allclose(embedding, model.get_latent_representation(), atol=1e-5)
    predicted = models.label_names(model)[phases.classify(model.module, embedding)]
    assert list(predicted) == list(model.predict())


def test_training_does_not_depend_on_how_the_weights_are_laid_out():
    states = []
    for fused in (True, False):
        model = make_model(models.ATLAS_MODEL, labelled=False)
        cells = models.training_cells(model)
        cells.fused = fused
        phases.train_unlabelled(model.module, cells, 3, 0, stop_early=False)
        states.append(model.module.state_dict())
    torch.testing.assert_close(*states, rtol=1e-3, atol=1e-4)
