"""The contenders of `benchmarks/embedding.py`.

Each takes cells with `dataset` and `label` in `obs`, log values in `X` and raw counts in
`layers["counts"]`. It gives its embedding, and the one from before it saw labels if it saw any.
"""

import logging
from functools import partial

import numpy as np
from anndata import AnnData
from harness import PeerAbsent

from atlasmith.vocabulary import UNLABELLED

type Embeddings = dict[str, np.ndarray]


def method(name: str, cells: AnnData, seed: int) -> Embeddings:
    from atlasmith.methods.api import run_method
    from atlasmith.methods.contract import MethodInput

    batches = cells.obs["dataset"].cat.codes.to_numpy()
    given = MethodInput(
        cells.X, None, batches, np.full(len(batches), -1), seed, embedding_only=True
    )
    return {"label_free": run_method(name, given).embedding}


def atlas(training: str, cells: AnnData, seed: int) -> Embeddings:
    from atlasmith.parameters.core import IntegrateSettings
    from atlasmith.training.final import train_final
    from atlasmith.training.minibatch import Measured
    from atlasmith.training.models import model_data

    data = model_data(cells.layers["counts"], cells.obs[["dataset", "label"]], cells.var_names)
    measured = Measured.of(cells.varm["measured"], cells.obs["study"])
    final = train_final(
        data, IntegrateSettings(training=training, seed=seed), True, "cpu", measured
    )
    return {"labelled": final.embedding, "label_free": final.unsupervised}


def scvi_tools(cells: AnnData, seed: int) -> Embeddings:
    """scVI and then scANVI, with every default."""
    import scvi

    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    scvi.settings.seed = seed
    scvi.model.SCVI.setup_anndata(cells, layer="counts", batch_key="dataset")
    first = scvi.model.SCVI(cells)
    first.train(accelerator="cpu", enable_progress_bar=False)
    label_free = first.get_latent_representation()
    second = scvi.model.SCANVI.from_scvi_model(first, UNLABELLED, "label")
    second.train(accelerator="cpu", enable_progress_bar=False)
    return {"labelled": second.get_latent_representation(), "label_free": label_free}


def concord(cells: AnnData, seed: int) -> Embeddings:
    """As its README runs it."""
    try:
        from concord import Concord
    except ImportError as error:
        raise PeerAbsent("pip install concord-sc") from error
    options = {"domain_key": "dataset", "device": "cpu", "preload_dense": True, "seed": seed}
    model = Concord(cells, save_dir=None, input_feature=list(cells.var_names), **options)
    model.fit_transform(output_key="Concord", save_model=False)
    return {"label_free": cells.obsm["Concord"]}


CONTENDERS = {
    "atlasmith": partial(atlas, "guided"),
    "PCA": partial(method, "unintegrated"),
    "Harmony": partial(method, "harmony"),
    "fastMNN": partial(method, "fastmnn"),
    "Scanorama": partial(method, "scanorama"),
    "CONCORD": concord,
    "hlca": partial(atlas, "hlca"),
    "scvi-tools": scvi_tools,
}
