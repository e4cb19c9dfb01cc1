"""An epoch of scVI and of scANVI against scvi-tools' trainer, with the atlas's model settings.

Both start from the same weights and run the same number of epochs of 128 cells a step. A tenth of
the cells is kept from scVI, and a quarter of the labels from scANVI. scvi-tools grades both.
"""

import logging
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from harness import Case, load_cells, timed

from atlasmith.training import models, phases
from atlasmith.vocabulary import UNLABELLED

CELLS_SEEN = 200_000
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def epochs(model: Any) -> int:
    return max(1, round(CELLS_SEEN / model.adata.n_obs))


def train(model: Any, ours: bool) -> float:
    """Seconds an epoch."""
    if ours:
        labelled = hasattr(model.module, "classifier")
        phase = phases.train_labelled if labelled else phases.train_unlabelled
        seconds, _ = timed(
            phase, model.module, models.training_cells(model), epochs(model), 0, False
        )
    else:
        logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
        seconds, _ = timed(model.train, epochs(model), train_size=1.0, enable_progress_bar=False)
    return seconds / epochs(model)


def prepared(data: Path) -> tuple[Any, np.ndarray]:
    cells = load_cells(data, variable_only=True)
    whole = models.model_data(cells.layers["counts"], cells.obs[["batch", "label"]].astype(str))
    return whole, np.random.default_rng(0).random(cells.n_obs)


def scvi_run(ours: bool, data: Path) -> tuple[float, float]:
    whole, draw = prepared(data)
    model = models.new_scvi(whole[draw >= 0.1].copy(), "batch", models.ATLAS_MODEL, 0, DEVICE)
    seconds = train(model, ours)
    torch.manual_seed(0)
    return seconds, -float(model.get_elbo(whole[draw < 0.1].copy()))


def scanvi_run(ours: bool, data: Path) -> tuple[float, float]:
    whole, draw = prepared(data)
    truth = whole.obs["label"].to_numpy(copy=True)
    withheld = (draw < 0.25) & (truth != UNLABELLED)
    whole.obs["label"] = np.where(withheld, UNLABELLED, truth)
    start = models.new_scvi(whole, "batch", models.ATLAS_MODEL, 0, DEVICE)
    train(start, ours=True)
    model = models.new_scanvi(start, 0, DEVICE)
    seconds = train(model, ours)
    return seconds, float(np.mean(model.predict()[withheld] == truth[withheld]))


def elbo(data: Path, ours: float, theirs: float) -> str:
    return f"held-out ELBO {ours:.1f} against {theirs:.1f} ({ours / theirs - 1:+.2%})"


def accuracy(data: Path, ours: float, theirs: float) -> str:
    return f"withheld labels {ours:.1%} right, against {theirs:.1%}"


CASES = [
    Case(
        f"{name} epoch, {'GPU' if DEVICE == 'cuda' else 'CPU'}",
        "scvi-tools",
        10 if DEVICE == "cuda" else 3,
        partial(run, True),
        partial(run, False),
        quality,
    )
    for name, run, quality in (("scVI", scvi_run, elbo), ("scANVI", scanvi_run, accuracy))
]
