"""scVI as the HLCA benchmarked it."""

from typing import Any

import numpy as np
import pandas as pd

from atlasmith.methods.contract import Integration, MethodInput
from atlasmith.training import models, phases
from atlasmith.training.state import restore, weights
from atlasmith.vocabulary import UNLABELLED


def scvi(cells: MethodInput) -> Integration:
    model = trained_scvi(cells)
    embedding = phases.embed(model.module, models.training_cells(model))
    return Integration(embedding, state=weights(model.module))


def scvi_epochs(n_cells: int) -> int:
    """Eight million cells are seen in all, in at most 400 epochs."""
    return min(400, max(1, round(8e6 / n_cells)))


def trained_scvi(cells: MethodInput) -> Any:
    """Trained on all cells, or restored from an earlier run's state."""
    labels = np.where(cells.labels < 0, UNLABELLED, cells.labels.astype(str))
    data = models.model_data(cells.counts, pd.DataFrame({"batch": cells.batches, "label": labels}))
    model = models.new_scvi(data, "batch", models.BENCHMARK_MODEL, cells.seed, cells.device)
    if cells.start:
        restore(model.module, cells.start)
    else:
        epochs = scvi_epochs(data.n_obs)
        epochs = min(epochs, cells.max_epochs or epochs)
        training = models.training_cells(model)
        phases.train_unlabelled(model.module, training, epochs, cells.seed, stop_early=False)
    return model
