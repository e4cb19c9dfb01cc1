"""The final integration, on all cells."""

import json
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from atlasmith.harmonise.labels import number_labels
from atlasmith.methods.api import run_method
from atlasmith.methods.contract import MethodInput
from atlasmith.normalise.cells import log_values
from atlasmith.numerics.scaling import scale_by_batch
from atlasmith.numerics.vote import fill_labels
from atlasmith.parameters.core import IntegrateSettings
from atlasmith.steps.outputs import result_path, write_table
from atlasmith.store import CountFile, load, save
from atlasmith.vocabulary import UNLABELLED

log = logging.getLogger(__name__)


def integrate(
    settings: IntegrateSettings, genes: Path, ranked: Path | None, device: str, out: Path
) -> None:
    """Write out/embedding.h5 and, for scVI and scANVI, the published `model/`."""
    cells = CountFile(genes / "variable.h5ad")
    obs = cells.obs
    labels, names = number_labels(obs["label"])
    best = json.loads((ranked / "best.json").read_text()) if ranked else {}
    method = best.get("method") or settings.final_method
    if method == "best":
        log.warning("The benchmark recommends no method, so the default one made the atlas.")
        method = "scanvi"
    if method == "scanvi" and not len(names):
        log.info("No cell has a label, so the model is scVI")
        method = "scvi"
    predicted = None
    if method in ("scanvi", "scvi"):
        embedding, unsupervised, predicted = _train(settings, cells, method, device, out)
    else:
        batches = pd.factorize(obs[settings.batch_key], sort=True)[0]
        values = log_values(cells.take(), obs["size_factor"].to_numpy())
        values = scale_by_batch(values, batches) if best.get("scaled") else values
        given = MethodInput(
            values, None, batches, labels, settings.seed, settings.max_epochs, device
        )
        given = replace(given, embedding_only=True)
        embedding = unsupervised = np.asarray(run_method(method, given).embedding)
    if predicted is None:
        predicted = np.array([*names, UNLABELLED], object)[fill_labels(embedding, labels)]
    save(
        out / "embedding.h5",
        method=method,
        embedding=embedding,
        unsupervised=unsupervised,
        obs=pd.DataFrame({"predicted_label": predicted}, index=obs.index),
    )


def _train(
    settings: IntegrateSettings, cells: CountFile, method: str, device: str, out: Path
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    from atlasmith.training.final import train_final
    from atlasmith.training.minibatch import Measured
    from atlasmith.training.models import model_data

    obs = cells.obs[list(dict.fromkeys([settings.batch_key, "label"]))]
    data = model_data(cells.take(), obs, cells.var.index)
    measured = Measured.of(load(cells.path, "varm/measured"), cells.obs["study"])
    final = train_final(data, settings, method == "scanvi", device, measured)
    final.model.save(result_path(out, "model"), save_anndata=True)
    write_table(out, "qc/training.csv", final.history)
    return final.embedding, final.unsupervised, final.predicted
