"""The atlas's own model: scVI, then scANVI where there are labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from atlasmith.training import models, phases


@dataclass(frozen=True)
class FinalModel:
    model: Any
    embedding: np.ndarray
    unsupervised: np.ndarray
    """The embedding from before any label was seen."""
    predicted: np.ndarray | None
    history: pd.DataFrame


def train_final(
    data: AnnData, batch_key: str, use_labels: bool, max_epochs: int | None, seed: int, device: str
) -> FinalModel:
    """At most 500 epochs of scVI and 200 of scANVI, each stopping early."""
    model = models.new_scvi(data, batch_key, models.ATLAS_MODEL, seed, device)
    cells = models.training_cells(model)
    history = phases.train_unlabelled(model.module, cells, min(500, max_epochs or 500), seed, True)
    unsupervised = phases.embed(model.module, cells)
    if not use_labels:
        return FinalModel(model, unsupervised, unsupervised, None, history)
    model = models.new_scanvi(model, seed, device)
    cells = models.training_cells(model)
    second = phases.train_labelled(model.module, cells, min(200, max_epochs or 200), seed, True)
    embedding = phases.embed(model.module, cells)
    predicted = models.label_names(model)[phases.classify(model.module, embedding)]
    return FinalModel(model, embedding, unsupervised, predicted, pd.concat([history, second]))
