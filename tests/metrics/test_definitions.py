"""Each metric against a plain implementation of its definition, on made-up cells."""

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse, special, stats
from scipy.sparse.csgraph import dijkstra
from sklearn import metrics as sk
from support.scoring import evidence_of, made_up

from atlasmith.metrics import clustering, lisi, silhouette
from atlasmith.metrics.evidence import Evidence
from atlasmith.metrics.from_anndata import read_before, read_cells
from atlasmith.metrics.grade import grade
from atlasmith.metrics.output import Output
from atlasmith.numerics.neighbours import neighbour_graph


def blobs(seed, n=240, shift=0.7, n_labels=3):
    random = np.random.default_rng(seed)
    labels, batches = random.permutation(np.arange(n) % n_labels), random.integers(3, size=n)
    batches[labels == 0] %= 2
    points = random.normal(0, 1.5, (n_labels, 5))[labels] + random.normal(size=(n, 5))
    return points + random.normal(0, shift, (3, 5))[batches], batches, labels


def value(name, *arguments, **more):
    return grade(evidence_of(*arguments, **more), [name]).values[name]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 3)), min_size=2, max_size=40))
def test_nmi_and_ari(pairs):
    first, second = np.transpose(pairs)
    table = pd.crosstab(first, second).to_numpy()
    nmi, ari = sk.normalized_mutual_info_score(first, second), sk.adjusted_rand_score(first, second)
    assert clustering.mutual_information(table) == pytest.approx(nmi, abs=1e-9)
    assert clustering.adjusted_rand(table) == pytest.approx(ari, abs=1e-9)


@given(st.integers(0, 999), st.sampled_from([0, 1000]))
def test_silhouettes(seed, offset):
    points, batches, labels = blobs(seed)
    points = np.float32(points + offset).astype(float)
    widths, by_batch, by_cosine = sk.silhouette_samples(points, labels), [], []
    for rows in (labels == label for label in range(3)):
        by_batch.append(1 - abs(sk.silhouette_samples(points[rows], batches[rows])).mean())
        cosine = sk.pairwise_distances(points[rows], metric="cosine")
        same = batches[rows, None] == batches[rows]
        own = (cosine * same).sum(axis=1) / (same.sum(axis=1) - 1)
        other = (cosine * ~same).sum(axis=1) / (~same).sum(axis=1)
        by_cosine.append(1 - abs((other - own) / np.maximum(own, other)).mean())
    expected = {
        "asw_label": (widths.mean() + 1) / 2,
        "isolated_asw": (widths[labels == 0].mean() + 1) / 2,
        "asw_batch": np.mean(by_batch),
        "bras": np.mean(by_cosine),
    }
    values = grade(evidence_of(points, batches, labels), expected).values
    assert values == pytest.approx(expected, abs=1e-4)


def test_sampled_silhouettes_and_lisi_stay_close(monkeypatch):
    cells, names = blobs(0, n=6000), ["asw_label", "asw_batch", "isolated_asw", "ilisi", "cilisi"]
    exact = grade(evidence_of(*cells), names).values
    monkeypatch.setattr(silhouette, "EXACT_CELLS", 2000)
    monkeypatch.setattr(silhouette, "SAMPLED_CELLS", 2000)
    monkeypatch.setattr(lisi, "SAMPLED_CELLS", 2000)
    sampled = grade(evidence_of(*cells), names).values
    assert sampled != exact and sampled == pytest.approx(exact, abs=0.015)


def plain_lisi(distances, codes):
    """From one cell's distances to all others, by root finding on the entropy."""
    nearest = np.argsort(distances)[1:91]
    nearest = nearest[np.isfinite(distances[nearest])]
    if not len(nearest):
        return 1
    gaps = distances[nearest] - distances[nearest[0]]
    target = np.log(len(nearest) / 3)
    beta = optimize.brentq(
        lambda beta: special.entr(special.softmax(-beta * gaps)).sum() - target, 0, 1e4
    )
    weights = np.exp(-beta * gaps)
    return weights.sum() ** 2 / (np.bincount(codes[nearest], weights) ** 2).sum()


def test_graph_lisi():
    points, batches, labels = blobs(1)
    graph = neighbour_graph(points)
    expected = [[plain_lisi(row, codes) for row in dijkstra(graph)] for codes in (batches, labels)]
    found = lisi.cell_lisi(evidence_of(graph, batches, labels))
    np.testing.assert_allclose(found, expected, atol=1e-3)


def plain_cilisi(distances_within, batches, labels):
    return np.mean(
        [
            (plain_lisi(row, batches[rows]) - 1) / (len(set(batches[rows])) - 1)
            for rows in (labels == label for label in set(labels))
            for row in distances_within(rows)
        ]
    )


@pytest.mark.parametrize("shift", [0, 1, 10])
def test_cilisi_by_its_definition_and_near_the_published_euclidean_form(shift):
    points, batches, labels = blobs(2, n=450, shift=shift)
    graph = neighbour_graph(points).toarray()

    def along_graph(rows):
        weights = graph[rows][:, rows]
        with np.errstate(divide="ignore"):
            steps = weights / weights.sum(axis=1, keepdims=True).clip(1e-30)
            return dijkstra(np.maximum(-np.log(steps), 1e-6))

    found = value("cilisi", points, batches, labels)
    assert found == pytest.approx(plain_cilisi(along_graph, batches, labels), abs=1e-3)
    euclidean = plain_cilisi(lambda rows: sk.pairwise_distances(points[rows]), batches, labels)
    assert found == pytest.approx(euclidean, abs=0.06)


@pytest.mark.parametrize("shift", [0, 0.7, 3])
def test_kbet(shift):
    points, batches, labels = blobs(3, n=450, shift=shift)
    graph, rates = neighbour_graph(points, 50).toarray(), []
    for rows in (labels == label for label in range(3)):
        walk = graph[rows][:, rows] / graph[rows][:, rows].sum(axis=1, keepdims=True)
        visits = sum(np.linalg.matrix_power(walk, steps) for steps in (1, 2, 3))
        np.fill_diagonal(visits, -1)
        codes = pd.get_dummies(batches[rows]).to_numpy(int)
        k = max(10, int(codes.sum(axis=0).mean() // 4))
        counts = codes + codes[np.argsort(-visits, axis=1)[:, 1:k]].sum(axis=1)
        rates.append(np.mean(stats.chisquare(counts, k * codes.mean(axis=0), axis=1)[1] >= 0.05))
    assert value("kbet", points, batches, labels) == pytest.approx(np.mean(rates), abs=0.005)


def test_trajectory_is_scanpys_pseudotime():
    import scanpy

    random = np.random.default_rng(0)
    time = random.uniform(0, 5, 400)
    points = np.column_stack([np.sin(time), np.cos(time), time]) + random.normal(0, 0.5, (400, 3))
    labels, batches = time.astype(int), np.zeros(400, int)
    graph = neighbour_graph(points)
    adata = anndata.AnnData(points, obsp={"connectivities": graph, "distances": graph})
    adata.uns["neighbors"] = {"params": {"n_neighbors": 15}}
    scanpy.tl.diffmap(adata)
    early, votes = np.flatnonzero(labels == 0), []
    for axis in adata.obsm["X_diffmap"].T[:3]:
        votes.append((np.argmin if axis[early].mean() < axis.mean() else np.argmax)(axis[early]))
    adata.uns["iroot"] = early[np.bincount(votes).argmax()]
    scanpy.tl.dpt(adata)
    expected = (stats.spearmanr(time, adata.obs["dpt_pseudotime"])[0] + 1) / 2
    found = value("trajectory", graph, batches, labels, pseudotime=time)
    assert found == pytest.approx(expected, abs=1e-3) and found > 0.9
    assert value("trajectory", random.permutation(points), batches, labels, pseudotime=time) < 0.6
    points[labels == 0] += 1000
    assert value("trajectory", points, batches, labels, pseudotime=time) == 0


def test_relations_fall_when_a_continuum_is_torn_or_reordered():
    random = np.random.default_rng(0)
    place = random.uniform(0, 6, 900)
    labels = np.clip(place + random.normal(0, 0.3, 900), 0, 5).astype(int)
    adata = made_up(900)
    adata.obs["label"] = labels
    cells = read_cells(adata.obs, "batch", "label")
    line = np.column_stack([place, random.normal(0, 0.1, 900)])
    before = read_before(
        sparse.csr_matrix(line + 5 * cells.batches[:, None]), adata.var[:2], cells, 0
    )

    def relations(points):
        return grade(Evidence(Output(np.float32(points)), cells, before), ["relations"]).values

    islands = line + 100 * labels[:, None]
    reordered = line + (np.array([0, 3, 1, 4, 2, 5])[labels] - labels)[:, None] * [1, 0]
    kept, torn, mixed = (relations(each)["relations"] for each in (line, islands, reordered))
    assert kept > 0.9 and torn < kept - 0.2 and mixed < kept - 0.2
