import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support.count_files import frame, real_genes, umi_counts, write_h5ad, write_mtx

from atlasmith import InputError, read_counts, store
from atlasmith.inputs.count_values import FRACTIONAL, fault
from atlasmith.inputs.formats import matrix
from atlasmith.inputs.probe import probe
from atlasmith.inputs.row import Row


def per(counts, total):
    return counts / counts.sum(axis=1, keepdims=True) * total


def tpm(counts):
    return per(counts / np.random.default_rng(0).uniform(0.5, 5, counts.shape[1]), 1e6)


def corrected(counts):
    """As SoupX leaves them: a little less, by an amount that depends on the gene and the cell."""
    return np.maximum(
        counts
        - per(np.outer(np.ones(len(counts)), counts.sum(0)), 1) * counts.sum(1)[:, None] * 0.1,
        0,
    )


NOT_COUNTS = {
    "CPM": lambda x: per(x, 1e6),
    "CP10k": lambda x: per(x, 1e4),
    "median": lambda x: per(x, np.median(x.sum(axis=1))),
    "TPM": tpm,
    "TPM less some genes": lambda x: tpm(x) * (np.arange(x.shape[1]) % 50 > 0),
    "CP10k of half the genes": lambda x: per(x, 1e4) * (np.arange(x.shape[1]) % 2),
    "rounded CPM": lambda x: np.rint(per(x, 1e6)),
    "rounded TPM": lambda x: np.rint(tpm(x)),
    "log": np.log1p,
    "log2": lambda x: np.log2(x + 1),
    "log CP10k": lambda x: np.log1p(per(x, 1e4)),
    "log CP10k of half the genes": lambda x: np.log1p(per(x, 1e4)) * (np.arange(x.shape[1]) % 2),
    "log2 TPM": lambda x: np.log2(tpm(x) + 1),
    "log2 TPM/10": lambda x: np.log2(tpm(x) / 10 + 1).round(2),
    "scaled": lambda x: x - x.mean(axis=0),
    "missing": lambda x: np.where(x == 3, np.nan, x),
    "huge": lambda x: x * 1e9,
}


@pytest.mark.parametrize("kind", NOT_COUNTS)
def test_what_is_not_counts_is_refused_even_with_rounding(kind, tmp_path):
    counts = umi_counts(40, 1000)
    values = pd.DataFrame(NOT_COUNTS[kind](counts.to_numpy()), counts.index, counts.columns)
    path = write_h5ad(tmp_path / "study_7.h5ad", values.astype("float32"))
    with pytest.raises(InputError, match=r"study_7\.h5ad: not raw counts.*slots are: X"):
        probe(Row(study="a", path=str(path), fractional_counts="round"))


@pytest.mark.parametrize(
    "name", ["lung/travaglini2020", "mixology/sc_celseq2", "pancreas/segerstolpe2016"]
)
def test_real_counts_are_told_from_their_transforms(shared, name):
    counts = anndata.read_h5ad(shared / f"{name}.h5ad").X[::8].toarray().astype(float)
    assert fault(sparse.csr_matrix(counts)) is None
    assert fault(sparse.csr_matrix(corrected(counts))) == FRACTIONAL
    for kind in ("CPM", "CP10k", "TPM", "rounded TPM", "log", "log CP10k", "log2 TPM"):
        values = sparse.csr_matrix(NOT_COUNTS[kind](counts), dtype="float32")
        assert fault(values) not in (None, FRACTIONAL), kind


@pytest.mark.parametrize("total", [10_000, 1_000_000])
def test_downsampled_counts_are_counts(total):
    random = np.random.default_rng(0)
    counts = random.multinomial(total, random.dirichlet(np.full(2000, 0.2)), 50)
    assert fault(sparse.csr_matrix(counts)) is None


@pytest.mark.parametrize(
    "correct", [corrected, lambda x: x * 0.9, lambda x: np.maximum(x - 0.3, 0)]
)
def test_corrected_counts_are_rounded_on_request(correct, tmp_path):
    counts = umi_counts()
    values = pd.DataFrame(correct(counts.to_numpy()), counts.index, counts.columns)
    for path in (write_h5ad(tmp_path / "a.h5ad", values), write_mtx(tmp_path, values)):
        with pytest.raises(InputError, match="set `fractional_counts` to round"):
            read_counts(path)
        data = read_counts(path, fractional_counts="round")
        assert (frame(data) == values.round()).all(axis=None)
        assert data.X.data.all()


def test_values_past_the_sample_are_checked_too(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "BLOCK_ENTRIES", 500)
    monkeypatch.setattr(matrix, "_SAMPLE_ENTRIES", 500)
    counts = umi_counts().astype(float)
    counts.iloc[-1, -1] = 0.5
    path = write_h5ad(tmp_path / "a.h5ad", counts)
    assert probe(Row(study="a", path=str(path))).shape == counts.shape
    with pytest.raises(InputError, match=r"Among cells \d+ to 40, X holds fractional"):
        read_counts(path)


@pytest.mark.parametrize("suffix", ["h5ad", "zarr"])
def test_a_cellxgene_file_needs_no_setting(suffix, tmp_path):
    counts, genes = umi_counts(), real_genes(300)
    counts.columns = genes.to_numpy()
    var = pd.DataFrame({"feature_name": genes.index}, index=counts.columns)
    raw = {"X": sparse.csr_matrix(counts.to_numpy("float32")), "var": var}
    data = read_counts(write_h5ad(tmp_path / f"a.{suffix}", np.log1p(counts.iloc[:, :50]), raw=raw))
    assert (frame(data) == counts).all(axis=None)
    assert list(data.var["symbol"]) == list(genes.index)


def test_slots_are_chosen_named_and_listed(tmp_path):
    counts = umi_counts()
    layers = {"counts": counts.to_numpy(), "spliced": counts.to_numpy() // 2}
    path = write_h5ad(tmp_path / "a.h5ad", counts * 2, layers=layers)
    assert (frame(read_counts(path)) == counts).all(axis=None)
    assert (frame(read_counts(path, counts="x")) == counts * 2).all(axis=None)
    for name in ("spliced", "layers/spliced", 'adata.layers["spliced"]'):
        assert (frame(read_counts(path, counts=name)) == counts // 2).all(axis=None)
    with pytest.raises(InputError, match=r"no slot 'raw'.*X, layers/counts, layers/spliced"):
        read_counts(path, counts="raw")


def test_a_layer_that_is_not_named_as_counts_is_never_guessed(tmp_path):
    counts = umi_counts()
    path = write_h5ad(tmp_path / "a.h5ad", np.log1p(counts), layers={"spliced": counts.to_numpy()})
    with pytest.raises(InputError, match=r"X holds log.*slots are: X, layers/spliced"):
        read_counts(path)
