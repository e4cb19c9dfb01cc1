"""`atlasmith check-gpu`: whether training on this machine's GPU is right, portable and fast."""

import logging
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
import scvi
import torch
from anndata import AnnData
from scipy import sparse

from atlasmith.parameters.core import IntegrateSettings
from atlasmith.training import losses, models
from atlasmith.training.final import FinalModel, train_final
from atlasmith.training.minibatch import Measured, TrainingCells
from atlasmith.vocabulary import UNLABELLED

CELLS, GENES, TYPES, BATCHES = 20_000, 2000, 12, 4
TOLERANCE = 1e-3
TIMED_EPOCHS = 3

_OPEN_WITHOUT_GPU = """
import sys, numpy, scvi
scvi.model.SCANVI.load_registry(sys.argv[1])
numpy.save(sys.argv[2], scvi.model.SCANVI.load(sys.argv[1]).get_latent_representation())
"""


class Finding(NamedTuple):
    passed: bool
    text: str


def check_gpu(device: str = "cuda", n_cells: int = CELLS) -> Iterator[Finding]:
    """On made-up counts. With the device "cpu", the GPU's code is held to the CPU's kernels."""
    data, measured = _made_up(n_cells)
    yield _same_losses(data, measured, device)
    start = time.perf_counter()
    final = train_final(data.copy(), IntegrateSettings(batch_key="batch"), True, device, measured)
    seconds = time.perf_counter() - start
    right = np.mean((final.predicted == data.obs["truth"])[data.obs["label"] == UNLABELLED])
    yield Finding(right > 0.95, f"Training names {right:.1%} of a withheld batch's cells rightly.")
    yield _opens_without_gpu(final)
    theirs = _scvi_tools_seconds(data, device)
    yield Finding(
        True,
        f"Training on {n_cells:,} cells took {seconds:.0f} s. scvi-tools' scVI alone would take "
        f"{theirs:.0f} s, going by {TIMED_EPOCHS} of its epochs: {theirs / seconds:.1f}x.",
    )


def _made_up(n_cells: int) -> tuple[AnnData, Measured]:
    """The last batch has no labels, and lacks a tenth of the genes."""
    random = np.random.default_rng(0)
    types, batches = random.integers(TYPES, size=n_cells), np.arange(n_cells) % BATCHES
    profiles = random.normal(-2, 1, GENES) + 2 * (random.random((TYPES, GENES)) < 0.05)
    listed = np.ones((BATCHES, GENES), bool)
    listed[-1, ::10] = False
    effects = random.lognormal(0, 0.3, listed.shape) * listed
    counts = sparse.csr_matrix(random.poisson(np.exp(profiles)[types] * effects[batches]))
    truth = types.astype(str)
    labels = np.where(batches == BATCHES - 1, UNLABELLED, truth)
    obs = pd.DataFrame({"batch": batches, "label": labels, "truth": truth})
    return models.model_data(counts, obs), Measured(listed, batches)


def _same_losses(data: AnnData, measured: Measured, device: str) -> Finding:
    first = models.new_scvi(data.copy(), "batch", models.GUIDED_MODEL, 0, "cpu")
    model = models.new_scanvi(first, 0, "cpu")
    expected = _losses_and_gradients(model.module, models.training_cells(model, measured))
    model.to_device(device)
    cells = models.training_cells(model, measured)
    cells.fused = False
    found = _losses_and_gradients(model.module, cells)
    error = max(float((a - b).norm() / b.norm()) for a, b in zip(found, expected, strict=True))
    text = f"Losses and gradients differ from the CPU's by {error:.0e} of their size."
    return Finding(error < TOLERANCE, text)


def _losses_and_gradients(module: Any, cells: TrainingCells) -> list[torch.Tensor]:
    part = cells.take(np.arange(min(256, len(cells))))
    guide = torch.ones(len(part.rows), module.n_latent, device=cells.device)
    # Two devices draw different noise from one seed.
    with patch.object(torch, "randn_like", torch.ones_like):
        values = [
            losses.guided_loss(module, part, guide, 64, 0.1, 0.5),
            losses.label_loss(module, part, part.of(cells.labels).clamp(min=0)),
            losses.scanvi_loss(module, part, 0.5),
        ]
    parameters = [each for each in module.parameters() if each.requires_grad]
    found = []
    for value in values:
        gradients = torch.autograd.grad(value, parameters, materialize_grads=True)
        found += [value.detach().cpu(), torch.cat([each.ravel() for each in gradients]).cpu()]
    return found


def _opens_without_gpu(final: FinalModel) -> Finding:
    with TemporaryDirectory() as folder:
        model, embedding = Path(folder, "model"), Path(folder, "embedding.npy")
        final.model.save(model, save_anndata=True)
        command = [sys.executable, "-c", _OPEN_WITHOUT_GPU, str(model), str(embedding)]
        hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
        run = subprocess.run(command, env=hidden, capture_output=True, text=True)
        if run.returncode:
            return Finding(False, f"The saved model does not open without a GPU:\n{run.stderr}")
        error = np.abs(np.load(embedding) - final.embedding).max()
    text = f"The saved model opens without a GPU, and gives the embedding within {error:.0e}."
    return Finding(error < 10 * TOLERANCE, text)


def _scvi_tools_seconds(data: AnnData, device: str) -> float:
    """With its defaults. A first epoch, which is not timed, starts its libraries."""
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    scvi.model.SCVI.setup_anndata(data, layer="counts", batch_key="batch")
    options = {"accelerator": "gpu" if device == "cuda" else "cpu", "enable_progress_bar": False}
    with warnings.catch_warnings(action="ignore"):
        scvi.model.SCVI(data).train(1, **options)
        model, start = scvi.model.SCVI(data), time.perf_counter()
        model.train(TIMED_EPOCHS, **options)
    epoch = (time.perf_counter() - start) / TIMED_EPOCHS
    return epoch * scvi.model.get_max_epochs_heuristic(data.n_obs)
