import numpy as np
from scipy import sparse
from scipy.stats import pearsonr
from sklearn.metrics import roc_auc_score
from support.studies import run_studies, typed_counts, write_study, write_text

from atlasmith.recipes import scrublet
from atlasmith.recipes.scrublet import choose_threshold, doublet_scores


def with_doublets(n_cells, seed=0):
    """One cell in twenty is the sum of two cells of different types."""
    types = np.arange(n_cells) % 4
    counts = typed_counts(types, seed=seed)
    doublet = np.arange(n_cells) < n_cells // 20
    counts[doublet] += typed_counts((types[doublet] + 1) % 4, seed=seed + 100)
    return counts, doublet


def test_scores_agree_with_scanpys_scrublet(monkeypatch):
    from scanpy.preprocessing._scrublet import pipeline
    from scanpy.preprocessing._scrublet.core import Scrublet

    counts, doublet = with_doublets(1000)
    theirs = Scrublet(counts, expected_doublet_rate=0.06)
    theirs.simulate_doublets()
    for kind in ("obs", "sim"):
        matrix = getattr(theirs, f"_counts_{kind}")
        setattr(
            theirs, f"_counts_{kind}_norm", sparse.csc_matrix(matrix / matrix.sum(axis=1) * 1e6)
        )
    pipeline.zscore(theirs)
    pipeline.pca(theirs, 30)
    monkeypatch.setattr(scrublet, "_parents", lambda *_: theirs.doublet_parents_.T)
    expected = theirs.calculate_doublet_scores(use_approx_neighbors=False)
    scores, simulated = doublet_scores(sparse.csr_matrix(counts), 0.06)
    assert pearsonr(scores, expected)[0] > 0.99
    assert pearsonr(simulated, theirs.doublet_scores_sim_)[0] > 0.98
    assert roc_auc_score(doublet, scores) > 0.99


def test_the_threshold_is_not_drawn_into_a_gap_among_high_scores():
    random = np.random.default_rng(0)
    high = random.choice([0.42, 0.48, 0.55, 0.64, 0.85], 1200)
    singlets = random.normal(0.06, 0.02, 1000)
    observed, simulated = np.append(singlets, high[:50]), np.append(singlets[:800], high)
    assert 0.1 < choose_threshold(observed, simulated) < 0.4
    assert choose_threshold(singlets, singlets) is None


def test_doublets_are_flagged_per_sample_and_removed_on_request(tmp_path):
    counts, doublet = with_doublets(620)
    library = np.where(np.arange(620) < 600, "big", "tiny")
    for name in "abc":
        write_study(tmp_path / f"{name}.h5ad", counts, library=library)
    sheet = "A,a.h5ad,library,flag", "B,b.h5ad,library,remove", "C,c.h5ad,library,"
    result = run_studies(tmp_path, "study,path,sample_key,doublets", *sheet)
    flagged, removed, unasked = (cells for _, cells in result.cells.groupby("study"))
    called = flagged["predicted_doublet"].fillna(False).to_numpy(bool)
    assert called[doublet].mean() >= 0.9
    assert called[~doublet].mean() <= 0.01
    assert set(flagged["removed_by"]) == {""}
    assert np.array_equal(removed["removed_by"] == "doublet", called)
    assert np.array_equal(flagged["doublet_score"].isna(), library == "tiny")
    assert unasked["predicted_doublet"].isna().all()
    assert result.tables["doublets"]["status"].tolist() == ["ok", "too few cells"] * 2
    assert result.tables["doublet_histogram"]["observed"].sum() == 2 * 600


def test_a_doubtful_threshold_is_reported_and_can_be_overruled(tmp_path, caplog):
    write_study(tmp_path / "a.h5ad", typed_counts([0] * 600), library=np.arange(600) % 2)
    header = "study,path,sample_key,doublets,doublet_threshold"
    result = run_studies(tmp_path, header, "A,a.h5ad,library,remove,")
    assert set(result.tables["doublets"]["status"]) <= {"odd rate", "no threshold"}
    assert set(result.cells["removed_by"]) == {""}
    assert "threshold is doubtful" in caplog.text
    table = write_text(tmp_path / "samples.csv", "sample,doublet_threshold", "0,0.1", "1,")
    result = run_studies(tmp_path, header, "A,a.h5ad,library,flag,0.25", sample_metadata=table)
    assert result.tables["doublets"]["threshold"].tolist() == [0.1, 0.25]
    limit = np.where(np.arange(600) % 2, 0.25, 0.1)
    assert np.array_equal(result.cells["predicted_doublet"], result.cells["doublet_score"] > limit)


def test_scores_rank_genotyped_doublets_above_singlets(tmp_path, shared):
    path = shared / "mixology" / "sc_dropseq.h5ad"
    cells = run_studies(tmp_path, "study,path,doublets", f"A,{path},flag").cells
    assert roc_auc_score(cells["demuxlet_cls"] == "DBL", cells["doublet_score"]) > 0.7
