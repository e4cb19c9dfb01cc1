"""scArches: give a frozen reference model weights for new batches, and fit only those."""

from pathlib import Path

import numpy as np
import pandas as pd
import scvi
import torch
from scipy import sparse

from atlasmith.training import models, phases
from atlasmith.training.minibatch import Measured
from atlasmith.vocabulary import UNLABELLED

MAX_EPOCHS = 500


def embed_query(
    model: Path,
    counts: sparse.csr_matrix,
    genes: pd.Index,
    batches: np.ndarray,
    max_epochs: int | None,
    seed: int,
    device: str,
    listed: np.ndarray | None = None,
) -> tuple[np.ndarray, pd.DataFrame]:
    """The query's embedding, and the training history. No query label is used.

    Given which of the genes the study `listed`, the others are left out of the loss.
    """
    # scvi-tools' own `load_registry` fails on a model that was saved on a GPU, if there is none.
    saved = torch.load(model / "model.pt", map_location="cpu", weights_only=False)
    registry = saved["attr_dict"]["registry_"]
    # A query batch is always new to the model, even where a reference batch has its name.
    known = registry["field_registries"]["batch"]["state_registry"]["categorical_mapping"]
    prefix = "query" + "_" * max(len(str(name)) for name in known)
    obs = pd.DataFrame({"label": UNLABELLED}, index=range(len(batches)))
    obs[registry["setup_args"]["batch_key"]] = [f"{prefix}{batch}" for batch in batches]
    torch.manual_seed(seed)
    query = getattr(scvi.model, registry["model_name"]).load_query_data(
        models.model_data(counts, obs, genes),
        str(model),
        accelerator="gpu" if device == "cuda" else "cpu",
        freeze_dropout=True,
    )
    measured = None if listed is None else Measured(listed[None], np.zeros(len(batches), int))
    cells = models.training_cells(query, measured)
    history = phases.train_query(
        query.module, cells, min(MAX_EPOCHS, max_epochs or MAX_EPOCHS), seed
    )
    return phases.embed(query.module, cells), history
