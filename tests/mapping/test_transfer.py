import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from atlasmith.mapping.transfer import neighbourhoods


def blobs(seed, centres, size):
    random = np.random.default_rng(seed)
    points = np.repeat(centres, size, axis=0) + random.normal(size=(len(centres) * size, 8))
    return points.astype(np.float32), np.repeat(np.arange(len(centres)), size)


def vote(query, reference, labels, rule="relative"):
    return neighbourhoods(query, np.zeros(len(query)), reference, rule).vote(labels)


@given(st.integers(0, 1000))
def test_the_papers_rule_is_its_formula(seed):
    reference, labels = blobs(seed, 2 * np.eye(8)[:3], 30)
    query, _ = blobs(seed + 1, np.zeros((1, 8)), 5)
    winners, uncertainty = vote(query, reference, labels, "hlca")
    for cell, distances in enumerate(cdist(query, reference)):
        near = np.argsort(distances)[:50]
        weights = np.exp(-distances[near] * distances[near].std() ** 2 / 4)
        shares = np.bincount(labels[near], weights / weights.sum())
        assert winners[cell] == shares.argmax()
        assert uncertainty[cell] == pytest.approx(1 - shares.max(), abs=1e-5)


@given(st.integers(0, 1000), st.sampled_from([2.0**-7, 2.0**7]))
def test_our_rule_does_not_depend_on_the_embeddings_unit(seed, unit):
    reference, labels = blobs(seed, 2 * np.eye(8)[:3], 30)
    query, _ = blobs(seed + 1, np.zeros((1, 8)), 20)
    expected = vote(query, reference, labels)
    np.testing.assert_allclose(vote(query * unit, reference * unit, labels), expected, atol=1e-5)


def test_a_new_type_beside_a_known_one_is_doubted():
    centres = 30 * np.eye(8)[:3]
    reference, labels = blobs(0, centres, 100)
    query, truth = blobs(1, np.vstack([centres, centres[0] + 8 * np.eye(8)[5]]), 40)
    winners, uncertainty = vote(query, reference, labels)
    assert (winners == truth)[truth < 3].all() and uncertainty[truth < 3].max() < 0.3
    assert np.mean(uncertainty[truth == 3] > 0.3) > 0.9
    assert vote(query, reference, labels, "hlca")[1][truth == 3].max() < 0.3


def test_unlabelled_reference_cells_abstain():
    reference, labels = blobs(0, 30 * np.eye(8)[:2], 60)
    labels[30:] = -1
    winners, uncertainty = vote(reference[[45, 90]], reference, labels)
    assert list(winners) == [0, -1] and list(uncertainty) == pytest.approx([0, 1])
