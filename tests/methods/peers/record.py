"""Record what the original packages give, for the tests beside this folder.

Needs scanorama 1.7.4, bbknn 1.6.0 and umap-learn 0.6.1. From the repository's root:

    PYTHONPATH=tests python tests/methods/peers/record.py
"""

from pathlib import Path

import numpy as np
import scanorama
from bbknn.matrix import bbknn
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize
from support.integration import planted
from umap import UMAP

data = planted(sizes=(40, 70, 30, 90, 60, 50, 35), n_genes=30, shift=0.4)
values, batches = data.values.toarray().astype(float), data.batches
rows = [np.flatnonzero(batches == batch) for batch in np.unique(batches)]
back = np.argsort(np.concatenate(rows))

# Exact components and neighbours, in place of the package's randomised ones.
unit = normalize(values)
scores = PCA(svd_solver="full").fit_transform(unit)
features = [sparse.csr_matrix(unit[cells]) for cells in rows]
embedding = scanorama.assemble(
    [scores[cells] for cells in rows], expr_datasets=features, approx=False, batch_size=5000
)
np.random.seed(3)
components = scanorama.reduce_dimensionality(values, 10)
graph = bbknn(PCA(svd_solver="full").fit_transform(values), batches, computation="cKDTree")[1]

np.savez_compressed(
    Path(__file__).with_name("recorded.npz"),
    counts=data.counts.toarray().astype(np.int16),
    batches=batches.astype(np.int8),
    scanorama_embedding=np.concatenate(embedding)[back].astype(np.float32),
    scanorama_features=sparse.vstack(features).toarray()[back].astype(np.float32),
    scanorama_components=components.astype(np.float32),
    bbknn=graph.toarray().astype(np.float32),
    digits_umap=UMAP(min_dist=0.5, random_state=0).fit_transform(load_digits().data),
)
