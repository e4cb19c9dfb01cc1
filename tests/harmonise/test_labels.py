from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.studies import HLCA, run_check, run_studies, values, write_study, write_text

from atlasmith.errors import InputError
from atlasmith.harmonise.findings import Findings
from atlasmith.harmonise.label_map import read_label_map
from atlasmith.harmonise.labels import find_node, label_cells
from atlasmith.parameters.studies import LabelSettings

DEMO = Path(__file__).parents[2] / "assets" / "demo"
SHEET = "study,path,label_key", "A,a.h5ad,kind", "B,b.h5ad,kind"

PLAIN = (
    "study,original_label,level_1,level_2,level_3",
    "A,lymph,Immune,Lymphoid,",
    "A,t,Immune,Lymphoid,T cells",
    "A,t or nk,Immune,Lymphoid,T cells",
    "A,t or nk,Immune,Lymphoid,NK cells",
    "A,rbc,Immune,Erythroid,Erythrocytes",
    "A,artery,Endothelial,Blood vessels,EC arterial",
    "A,lec,Endothelial,Lymphatic EC,Lymphatic EC mature",
    "A,smc,Stroma,Smooth Muscle,",
    "A,cycling,Proliferating cells,,",
    "A,doublet,Unicorns and artifacts,,",
)
OUTLINE = (
    ",,,a note,",
    "Level_1,Level_2,Level_3,Other,A",
    "Immune,>,,t,",
    "|,Lymphoid,>,,lymph",
    "|,|,T cells,,t",
    "|,|,T cells,,t or nk ",
    ",,NK cells,,t or nk",
    "|,Erythroid,>,,",
    "|,|,Erythrocytes,,rbc",
    "Endothelial,>,,,",
    "|,Blood vessels,>,,",
    "|,|,EC arterial,,artery",
    "|,Lymphatic EC,,,",
    "|,|,Lymphatic EC mature,,lec",
    "Stroma,>,,,",
    "|,Smooth Muscle,,,smc",
    "Proliferating cells,,,,cycling",
    "Unicorns and artifacts,,,,doublet",
)


def two_studies(folder, a, b):
    write_study(folder / "a.h5ad", kind=a)
    write_study(folder / "b.h5ad", kind=b)


def to_fill(folder):
    path = folder / "check" / "results" / "label_map_to_fill.csv"
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.mark.parametrize("layout", [PLAIN, OUTLINE])
def test_the_papers_label_rules_hold_in_both_layouts(tmp_path, layout):
    expected = {
        "lymph": ("2_Lymphoid", 2, "unlabeled", "unlabeled", ""),
        "t": ("T cells", 3, "T cells", "T cells", ""),
        "t or nk": ("2_Lymphoid", 2, "unlabeled", "unlabeled", ""),
        "rbc": ("Erythrocytes", 3, "Erythrocytes", "Erythrocytes", "drop_labels"),
        "artery": ("EC arterial", 3, "EC arterial", "Blood vessels", ""),
        "lec": ("Lymphatic EC mature", 3, "Lymphatic EC", "Lymphatic EC mature", ""),
        "smc": ("2_Smooth Muscle", 2, "Smooth Muscle", "Smooth Muscle", ""),
        "cycling": ("1_Proliferating cells", 1, "Proliferating cells", "unlabeled", ""),
        "doublet": ("1_Unicorns and artifacts", 1, "unlabeled", "unlabeled", "drop_labels"),
        "Unassigned": ("unlabeled", 0, "unlabeled", "unlabeled", ""),
    }
    write_study(tmp_path / "a.h5ad", kind=list(expected))
    label_map = write_text(tmp_path / "map.csv", *layout)
    cells = run_studies(tmp_path, *SHEET[:2], label_map=label_map, **HLCA).cells
    columns = ["label_level_3", "label_depth", "label", "benchmark_label", "removed_by"]
    assert {
        x: tuple(row) for x, row in cells.set_index("original_label")[columns].iterrows()
    } == expected
    cells = run_studies(tmp_path, *SHEET[:2], label_map=label_map, label_level=1).cells
    assert values(cells["label"])[:5] == [*["Immune"] * 4, "Endothelial"]
    assert set(cells["removed_by"]) == {""}


def test_every_word_for_no_label_is_one_class_and_unused_categories_go(tmp_path):
    a = pd.Categorical(
        ["T cell", "T cell", None, "Unknown", " "], ["T cell", "Unknown", " ", "gone"]
    )
    two_studies(tmp_path, a, ["t_cell", "NaN", "unassigned"])
    cells = run_studies(tmp_path, *SHEET).cells
    assert list(cells["label"].cat.categories) == ["T cell", "unlabeled"]
    assert list(np.flatnonzero(cells["label"] == "T cell")) == [0, 1, 5]
    assert values(cells["original_label"])[2:6] == [None, "Unknown", None, "t_cell"]


def test_unharmonised_labels_stop_the_run_until_the_written_map_is_filled_in(tmp_path):
    two_studies(tmp_path, ["T", "T", "pericyte", "=1+1"], ["t", "pericyte cell", "unknown"])
    with pytest.raises(InputError, match="50% of labelled cells"):
        run_check(tmp_path, *SHEET)
    table = to_fill(tmp_path).set_index("original_label")
    assert table.loc["t"].tolist() == ["B", "1", "T", ""]
    assert table.loc["pericyte cell"].tolist() == ["B", "1", "", "pericyte"]
    assert run_studies(tmp_path, *SHEET, labels_harmonised=True).cells["label"].nunique() == 5

    table.loc[["pericyte", "pericyte cell"], "label"] = "Pericytes"
    table.to_csv(tmp_path / "map.csv")
    with pytest.raises(InputError, match=r"1 unmapped labels: '=1\+1'"):
        run_check(tmp_path, *SHEET, label_map=str(tmp_path / "map.csv"))
    assert to_fill(tmp_path)["label"].eq("Pericytes").sum() == 2
    table.loc["'=1+1", "label"] = "unlabeled"
    table.to_csv(tmp_path / "map.csv")
    cells = run_studies(tmp_path, *SHEET, label_map=str(tmp_path / "map.csv")).cells
    assert values(cells["label"]) == [
        "T",
        "T",
        "Pericytes",
        "unlabeled",
        "T",
        "Pericytes",
        "unlabeled",
    ]


def test_cluster_numbers_stop_several_studies_but_not_one_nor_a_query(tmp_path):
    two_studies(tmp_path, [0, 1, 2], [0, 1, 2])
    with pytest.raises(InputError, match="cluster numbers"):
        run_check(tmp_path, *SHEET)
    assert set(to_fill(tmp_path)["label"]) == {""}
    run_check(tmp_path, *SHEET, query=True)
    assert values(run_studies(tmp_path, *SHEET[:2]).cells["label"]) == ["0", "1", "2"]


def test_a_tenth_of_cells_may_have_a_studys_own_label(tmp_path):
    two_studies(tmp_path, ["T"] * 5, ["T"] * 4 + ["rare"])
    assert run_studies(tmp_path, *SHEET).cells["label"].nunique() == 2


def test_dropped_labels_may_hold_commas(tmp_path):
    write_study(tmp_path / "a.h5ad", kind=["CD4-positive, alpha-beta T cell", "B", "Doublet"])
    result = run_studies(
        tmp_path, *SHEET[:2], drop_labels="doublet,CD4-positive, alpha-beta T cell"
    )
    assert values(result.cells["removed_by"]) == ["drop_labels", "", "drop_labels"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["label,level_1,level_2", "T,,T cells"], "row 2: 'T cells' is at level 2"),
        (["label,level_1,level_2", "T,Immune,Cycling", "x,Stroma,Cycling"], "under 'Immune'"),
        (["original_label,label", "T,T cell", "T,B cell"], "mapped to both 'T cell', 'B cell'"),
        (["study,original_label,label", "Z,T,T cell"], "no entry for a study of that name"),
        (["study,label", "A,T"], "needs the columns"),
        (["label,level_1", "T,"], "level_1 must be filled in"),
    ],
)
def test_a_map_that_cannot_be_trusted_is_refused(tmp_path, lines, message):
    write_study(tmp_path / "a.h5ad", kind=["T"])
    with pytest.raises(InputError, match=message):
        run_check(tmp_path, *SHEET[:2], label_map=write_text(tmp_path / "map.csv", *lines))


def test_the_hlcas_table_loads(shared):
    path = shared / "hlca" / "HLCA_cell_type_reference_mapping_20221007.csv"
    label_map = read_label_map(path)
    assert label_map.tree.depth == 5
    assert find_node(label_map, "Barbry_Leroy_2020", "Multiciliated N") == (
        *("Epithelial", "Airway epithelium", "Multiciliated lineage"),
        *("Multiciliated", "Multiciliated (nasal)"),
    )
    table = pd.read_csv(path, header=1, dtype=str)
    for study in table.loc[:, "Banovich_Kropski_2020":"Teichmann_Meyer_2019"]:
        labels, findings = table[study].dropna().str.strip(), Findings()
        cells, _ = label_cells(study, labels, label_map, LabelSettings(), findings)
        assert findings.problems == []
        assert cells["label_depth"].gt(0).mean() > 0.9


def test_the_demo_has_four_datasets_and_a_complete_hierarchy(tmp_path):
    sheet = (DEMO / "samplesheet.csv").read_text().replace(",t", f",{DEMO}/t").splitlines()
    cells = run_studies(tmp_path, *sheet, label_map=str(DEMO / "label_map.csv")).cells
    assert (len(cells), cells["dataset"].nunique(), cells["donor"].nunique()) == (2000, 4, 6)
    assert cells["label_depth"].min() == 2
    assert set(cells["label"][cells["original_label"].str.startswith("pericyte")]) == {"Pericytes"}
    with pytest.raises(InputError, match="labels do not agree"):
        run_check(tmp_path, *sheet)


@pytest.mark.parametrize(
    ("folder", "key", "n_labels"),
    [
        ("mixology", "cell_line_demuxlet", 5),
        ("pancreas", "true_cell_label", 6),
        ("pancreas", "", 1),
    ],
)
def test_public_studies_pass_with_default_parameters(tmp_path, shared, folder, key, n_labels):
    rows = [f"{path.stem},{path},{key}" for path in sorted((shared / folder).glob("*.h5ad"))]
    cells = run_studies(tmp_path, "study,path,label_key", *rows).cells
    assert (cells["label"].nunique(), cells["dataset"].nunique()) == (n_labels, len(rows))
