"""Embed one study with a reference's model."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from atlasmith.errors import InputError
from atlasmith.harmonise.genes import match_genes
from atlasmith.inputs.regroup import regroup
from atlasmith.mapping.reference import Reference
from atlasmith.mapping.surgery import embed_query
from atlasmith.normalise.precluster import precluster
from atlasmith.normalise.scran import pooled_factors
from atlasmith.parameters.mapping import SurgerySettings
from atlasmith.steps.outputs import write_table
from atlasmith.store import CountFile, save


def map_study(
    settings: SurgerySettings, query: Path, reference: Path, model: Path, device: str, out: Path
) -> None:
    """Write out/mapped.h5. `query` is a folder from `merge`; `reference` is a cells.h5ad."""
    atlas, cells = Reference(reference), CountFile(query / "counts.h5ad")
    atlas.require_model(model)
    study, genes = cells.obs["study"].iloc[0], atlas.model_genes
    positions = match_genes(cells.var, atlas.var)
    listed = np.isin(genes, positions)
    matched = int(listed.sum())
    if matched < settings.min_gene_overlap * len(genes):
        raise InputError(
            f"Study {study!r} lists {matched} of the model's {len(genes)} genes "
            f"({matched / len(genes):.0%}), under --min_gene_overlap {settings.min_gene_overlap}. "
            "Give its counts for all genes, from the reference's species."
        )
    blocks = [regroup(block, positions, len(atlas.var))[:, genes] for _, block in cells.blocks()]
    counts = sparse.vstack(blocks, format="csr")
    embedding, history = embed_query(
        model,
        counts,
        atlas.var.index[genes],
        pd.factorize(cells.obs[settings.batch_key], sort=True)[0],
        settings.max_epochs,
        settings.seed,
        device,
        listed if settings.unlisted_genes == "unmeasured" else None,
    )
    clusters = precluster(cells, settings.seed, settings.louvain)
    save(
        out / "mapped.h5",
        embedding=embedding,
        size_factor=pooled_factors(cells.take, clusters).values,
        empty=np.diff(counts.indptr) == 0,
        positions=positions,
        summary={"genes_matched": matched, "genes_in_model": len(genes), "epochs": len(history)},
    )
    write_table(out, "qc/training.csv", history.assign(phase=f"scArches, {study}"))
