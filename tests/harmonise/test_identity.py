import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.studies import run_check, run_studies, typed_counts, values, write_study, write_text

from atlasmith.errors import InputError
from atlasmith.harmonise.cells import merge_cells
from atlasmith.harmonise.columns import concat_tables
from atlasmith.harmonise.identity import file_names
from atlasmith.inputs.row import Row
from atlasmith.parameters.studies import CellSettings
from atlasmith.store import load, save


def test_two_studies_donor_1_is_two_donors_unless_declared_one(tmp_path):
    write_study(tmp_path / "a.h5ad", donor=[1.0, 2.0, np.nan])
    write_study(tmp_path / "b.h5ad", patient=["1", "007", "Zoë O'Neil"])
    sheet = "study,path,donor_key", "NA,a.h5ad,donor", "b study,b.h5ad,Patient"
    cells = run_studies(tmp_path, *sheet).cells
    assert values(cells["donor"]) == ["NA:1", "2", None, "b study:1", "007", "Zoë O'Neil"]
    assert list(cells.index[[0, 3]]) == ["NA:cell0", "b study:cell0"]
    assert list(cells["dataset"].unique()) == ["NA", "b study"]
    cells = run_studies(tmp_path, *sheet, shared_donors="1").cells
    assert values(cells["donor"])[::3] == ["1", "1"]


def test_files_of_a_study_are_its_samples_and_keep_repeated_barcodes_apart(tmp_path):
    for name in ("s1", "s2"):
        write_study(tmp_path / name / "counts.h5ad", run=[1, 2])
    sheet = "study,path,dataset_key,kit", "A,s1/counts.h5ad,run,v2", "A,s2/counts.h5ad,run,v3"
    result = run_studies(tmp_path, *sheet)
    assert list(result.cells.index[::2]) == ["A:cell0:s1_counts", "A:cell0:s2_counts"]
    assert values(result.cells["dataset"]) == ["A_1", "A_2"] * 2
    assert values(result.cells["kit"]) == ["v2", "v2", "v3", "v3"]
    assert list(result.uns["A"]["sample_columns"]) == ["kit"]


def test_a_sample_is_not_named_after_cell_rangers_own_folders():
    paths = "runs/p1/outs/filtered_feature_bc_matrix", "runs/p2_raw_feature_bc_matrix.h5"
    assert file_names([Row(study="A", path=path) for path in paths]) == ["p1", "p2"]


def test_each_column_gets_one_type_and_missing_stays_missing(tmp_path):
    first = pd.DataFrame({"lane": [1, 2], "n": [2**60, 4], "ok": [True, False], "x": [1, 2]})
    second = pd.DataFrame({"lane": ["2", None], "x": [0.5, np.nan], "none": [None, None]})
    save(tmp_path / "cells.h5ad", obs=concat_tables([first, second]))
    cells = load(tmp_path / "cells.h5ad", "obs")
    assert {name: values(cells[name]) for name in cells} == {
        "lane": ["1", "2", "2", None],
        "n": [2**60, 4, None, None],
        "ok": [True, False, None, None],
        "x": [1, 2, 0.5, None],
        "none": [None] * 4,
    }


names = st.text("a1:", min_size=1, max_size=3)


@given(st.lists(st.tuples(names, names, names), min_size=1, max_size=12))
def test_names_never_collide_across_studies(triples):
    table = pd.DataFrame(triples, columns=["study", "donor", "barcode"])
    table = table.assign(sample="s", dataset="d", label="unlabeled", removed_by="")
    cells = merge_cells([table], CellSettings())
    assert cells.index.is_unique
    assert cells["donor"].nunique() == len(table[["study", "donor"]].drop_duplicates())
    assert cells["dataset"].nunique() == table["study"].nunique()


def test_thresholds_are_per_row_and_empty_cells_go_first(tmp_path):
    counts = typed_counts([0] * 5, depth=3000)
    counts[0], counts[1, 100:], counts[2, 0], counts[3, 1] = 0, 0, 5000, 100_000
    genes = ["MT-CO1", *(f"GENE{n}" for n in range(1, 300))]
    for name in "ab":
        write_study(tmp_path / f"{name}.h5ad", counts, genes)
    header = "study,path,min_genes,max_counts,max_pct_mito"
    result = run_studies(tmp_path, header, "A,a.h5ad,,50000,20", "A,b.h5ad,0,,")
    assert values(result.cells["removed_by"]) == [
        *("no_counts", "min_genes", "max_pct_mito", "max_counts", ""),
        *("no_counts", "", "", "", ""),
    ]
    assert list(result.uns["A"]["rules"]) == [
        "no_counts",
        "min_genes",
        "max_counts",
        "max_pct_mito",
    ]
    assert result.tables["samples"][["cells", "kept"]].to_numpy().tolist() == [[5, 1], [5, 4]]


def test_a_study_that_would_vanish_stops_the_run(tmp_path):
    write_study(tmp_path / "a.h5ad")
    with pytest.raises(InputError, match="No cell of study 'A' is left: min_genes removes 6"):
        run_studies(tmp_path, "study,path", "A,a.h5ad", min_genes=301)


def test_check_reports_every_problem_in_one_pass(tmp_path):
    write_study(tmp_path / "a.h5ad", kind=["T", "B"], run=[1, np.nan])
    write_study(tmp_path / "b.h5ad")
    with pytest.raises(InputError) as caught:
        run_check(
            tmp_path,
            "study,path,label_key,dataset_key,split_key,recipe",
            "A,a.h5ad,kind,run,,",
            "B,b.h5ad,celltype,,kit,seqwell",
            "C,absent.h5ad,,,,",
            label_map=write_text(tmp_path / "map.csv", "original_label,label", "T,T cell"),
            dissociation_map=write_text(tmp_path / "d.csv", "protocol,enzyme", "x,cold protease"),
            batch_key="kind",
        )
    expected = (
        "absent.h5ad",
        "d.csv, row 2: cold protease",
        "1 cells have no value in 'run'",
        "1 unmapped labels: 'B'",
        "row 3, study 'B' (b.h5ad): label_key is 'celltype'",
        "split_key is 'kit'",
        "needs intronic_key",
        "6 cells of study 'B' have no value",
    )
    assert [text for text in expected if text not in str(caught.value)] == []
    assert len(caught.value.problems) == len(expected)


@pytest.mark.parametrize(
    "parameter",
    [
        "drop_labels",
        "coarse_labels",
        "exclude_conditions",
        "shared_donors",
        "split_key",
        "batch_key",
    ],
)
def test_a_parameter_that_names_nothing_is_an_error(tmp_path, parameter):
    write_study(tmp_path / "a.h5ad")
    with pytest.raises(InputError, match=f"--{parameter}.*'typo'"):
        run_check(tmp_path, "study,path", "A,a.h5ad", **{parameter: "typo"})
