import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

from atlasmith.annotate.consensus import check_labels
from atlasmith.annotate.label_pairs import label_pairs


def two_labels(seed, share, gap, n=800):
    random = np.random.default_rng(seed)
    labels = (random.random(n) < share).astype(int)
    return random.normal(size=(n, 6)) + gap * labels[:, None] * np.eye(6)[0], labels


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("share", [0.5, 0.1, 0.04])
def test_labels_from_a_coin_are_indistinct_and_no_cell_is_blamed(seed, share):
    check = check_labels(*two_labels(seed, share, 0))
    assert list(check.pairs["indistinct"]) == [True] and not check.mislabelled.any()


@pytest.mark.parametrize("share", [0.5, 0.04])
def test_labels_that_only_overlap_are_told_apart_by_scikit_learns_auc(share):
    points, labels = two_labels(0, share, 2)
    found = NearestNeighbors(n_neighbors=30).fit(points).kneighbors()[1]
    (pair,) = label_pairs(found, labels).itertuples()
    assert pair.auc == pytest.approx(roc_auc_score(labels, labels[found].mean(axis=1)))
    assert not pair.indistinct and pair.cells <= pair.other_cells


def test_labels_far_apart_make_no_pair():
    assert check_labels(*two_labels(0, 0.5, 30)).pairs.empty
