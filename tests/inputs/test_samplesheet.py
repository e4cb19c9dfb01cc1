import pytest
from support.studies import write_text

from atlasmith.errors import InputError
from atlasmith.inputs.row import Row
from atlasmith.inputs.samplesheet import read_samplesheet


def sheet(folder, *lines, base=None):
    return read_samplesheet(write_text(folder / "sheet.csv", *lines), base)


def test_names_come_through_unchanged(tmp_path):
    rows = sheet(
        tmp_path,
        "Study;Path;Donor;Label Key;Min Genes;max_pct_mito;recipe;Chemistry",
        "NA;a.h5ad;007;NA;200,0;12,5%;Seq-Well;v2",
        'O\'Neil "Zoë" 2020;b c.h5ad;NA;type;;;;',
    )
    assert [(row.study, row.donor, row.label_key) for row in rows] == [
        ("NA", "007", None),
        ('O\'Neil "Zoë" 2020', "NA", "type"),
    ]
    assert (rows[0].min_genes, rows[0].max_pct_mito, rows[0].recipe) == (200, 12.5, "seqwell")
    assert rows[0].covariates == (("Chemistry", "v2"),)
    assert rows[1].path == str(tmp_path / "b c.h5ad")


def test_paths_resolve_against_a_url(tmp_path):
    lines = "study,path", "A,../counts/a.h5", "A,gs://other/b.h5", "A,/data/c.h5", r"A,runs\d.h5"
    assert [row.path for row in sheet(tmp_path, *lines, base="s3://bucket/sheets")] == [
        "s3://bucket/counts/a.h5",
        "gs://other/b.h5",
        "/data/c.h5",
        "s3://bucket/sheets/runs/d.h5",
    ]


def test_a_key_ignores_position_and_staging_but_not_folders(tmp_path):
    first, second = sheet(tmp_path, "study,path", "A,one/m.h5", "A,two/m.h5")
    moved = sheet(tmp_path, "study,path", "B,new.h5", "A,one/m.h5", base="/elsewhere")[1]
    staged = Row.model_validate_json(first.model_dump_json()).model_copy(update={"path": "m.h5"})
    assert first.key == moved.key == staged.key != second.key


def test_every_problem_is_reported_at_once_and_good_rows_survive(tmp_path):
    with pytest.raises(InputError) as caught:
        sheet(
            tmp_path,
            "study,path,lable_key,donor,donor_key,min_genes,doublets,max_pct_mito",
            "A,a.h5,,,,,,",
            "A,./a.h5,,,,,,",
            "a,b.h5,,,,,,",
            "B,,,,,,,",
            "C,c.h5,,1,patient,,,",
            'D,d.h5,,,,"1,000",maybe,',
            "E,e.h5,,,,,,0.2",
        )
    expected = (
        "Did you mean 'label_key'",
        "row 3: ./a.h5 is also on row 2",
        "row 4: study 'a' is 'A' above",
        "row 5: path is empty",
        "row 6: both donor and donor_key",
        "row 7: min_genes: '1,000' could be",
        "row 7: doublets is 'maybe'",
        "row 8: max_pct_mito is a percentage: write 20",
    )
    assert [text for text in expected if text not in str(caught.value)] == []
    assert len(caught.value.problems) == len(expected)
    assert [row.line for row in caught.value.rows] == [2, 3, 4]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["study,path"], "no rows"),
        (["study,path,donor", "A,a,D 1", "A,b,d1"], "donor 'd1' is 'D 1' above"),
        (["study,path,label", "A,a,type"], "Did you mean 'label_key'"),
        (["study,path,split_key", "A,a,site", "A,b,kit"], "split_key holds for all of 'A'"),
        (["study,path,dataset,split_key", "A,a,x,site"], "both datasets and a split_key"),
        (["study,path,drop_clusters", "A,a,3"], "need the recipe"),
        (["study,path,min_genes,max_genes", "A,a,500,300"], "min_genes is above max_genes"),
    ],
)
def test_contradictions_are_refused(tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        sheet(tmp_path, *lines)
