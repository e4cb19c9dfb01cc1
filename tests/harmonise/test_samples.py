import pandas as pd
import pytest
from support.studies import HLCA, run_check, run_studies, values, write_study, write_text

from atlasmith.errors import InputError
from atlasmith.harmonise.anatomy import read_anatomy
from atlasmith.harmonise.conditions import mentions
from atlasmith.harmonise.dissociation import dissociation_group
from atlasmith.harmonise.sample_table import read_sample_table, typed

SHEET = "study,path,sample_key", "A,a.h5ad,library"
FORM = (
    'Institute,Sample_ID,subject_ID,"age, in years","age, range",Sex,ethnicity,smoking status,'
    "anatomical region coarse,anatomical region detailed,tissue dissociation protocol,BMI ",
    "EXAMPLE INSTITUTE,s1,someone,99,,male,asian,,,,,",
    "X,s1,007,41,,F,Black,never,airway,Trachea,cold,22.5",
    "X,S2,008,NA,55-60,male,latino,former,parenchyma,left lobe,warm,ND",
    "X,3,009,30,,female,native american,active,nose,,new,20",
    "X,3,009,30,,male,native american,active,nose,,new,",
    ",,a remark,,,,,,,,,",
)
ANATOMY = "HLCA_anatomical_region_reference_mapping_20210521.csv"
FORMS = {
    "Banovich_Kropski_2020": ["Banovich_Kropski_2020"],
    "Barbry_Leroy_2020": ["Barbry_Leroy_2020"],
    "Krasnow": ["Krasnow_2020"],
    "Lafyatis": ["Lafyatis_Rojas_2019"],
    "Meyer": ["Meyer_2019", "Meyer_2021", "Meyer_Nikolic_2021", "Teichmann_Meyer_2019"],
    "Misharin": ["Jain_Misharin_2021", "Misharin_2021", "Misharin_Budinger_2018"],
    "Nawijn": ["Nawijn_2021"],
    "Seibold": ["Seibold_2020"],
}


def test_a_form_is_joined_and_harmonised(tmp_path, caplog):
    write_study(tmp_path / "a.h5ad", library=["s1", "s2", "003", "s4"])
    protocols = "protocol,enzyme,minutes", "cold,Cold protease,60", "warm,DNase I + collagenase d,"
    result = run_studies(
        tmp_path,
        *SHEET,
        sample_metadata=write_text(tmp_path / "form.csv", *FORM),
        dissociation_map=write_text(tmp_path / "protocols.csv", *protocols),
    )
    expected = {
        "donor": ["007", "008", "009", "s4"],
        "age": [41, 57.5, 30, None],
        "sex": ["female", "male", None, None],
        "sex_reported": ["F", "male", None, None],
        "ethnicity": ["African", "admixed American", "native american", None],
        "ethnicity_reported": ["Black", "latino", "native american", None],
        "smoking": [0, 0.5, 1, None],
        "dissociation": ["cold protease 1 h", "collagenase D + DNase", None, None],
        "anatomy": ["trachea", "parenchyma", "nose", None],
        "nose": [False, False, True, None],
        "BMI": [22.5, None, 20, None],
    }
    assert {name: values(result.cells[name]) for name in expected} == expected
    assert values(result.cells["ccf"].round(2)) == [0.36, 0.97, 0, None]
    assert values(result.cells["airway_ccf"].round(2)) == [0.36, 0.97, 0.36, None]
    assert {"age", "sex", "ccf", "BMI"} <= set(result.uns["A"]["sample_columns"])
    conflict = result.tables["sample_conflicts"].astype(str).to_numpy().tolist()
    assert conflict == [["A", "3", "Sex", "'female', 'male'"]]
    for note in ("disagree on 'Sex' for '003'", "no row in", "lacks 'new'"):
        assert note in caplog.text


def test_the_table_outranks_the_files_own_column_which_is_kept(tmp_path):
    write_study(tmp_path / "a.h5ad", library=["s1", "s2"], sex=["M", "M"], age=["E12", "E14"])
    table = write_text(tmp_path / "samples.csv", "sample,sex", "s1,F", "s2,")
    cells = run_studies(tmp_path, *SHEET, sample_metadata=table).cells
    assert values(cells["sex"]) == ["female", "male"]
    assert values(cells["sex_in_file"]) == ["M", "M"]
    assert values(cells["age"]) == ["E12", "E14"]


@pytest.mark.parametrize(
    ("name", "texts", "expected"),
    [
        ("BMI", ["22,5", "1.250"], [22.5, 1.25]),
        ("loaded", ["10.000", "800"], None),
        ("code", ["007", "8"], None),
        ("kit", ["1.1", "1.10"], None),
        ("batch", ["1", "2"], None),
    ],
)
def test_a_covariate_stays_text_unless_it_is_surely_a_number(name, texts, expected):
    assert list(typed(pd.Series(texts, name=name))) == (expected or texts)


def test_samples_are_joined_on_their_study_too(tmp_path):
    for name in "ab":
        write_study(tmp_path / f"{name}.h5ad", library=[1])
    sheet = *SHEET, "NA,b.h5ad,library"
    table = write_text(tmp_path / "samples.csv", "study,sample,age", "NA,1,70", "A,1,20")
    assert values(run_studies(tmp_path, *sheet, sample_metadata=table).cells["age"]) == [20, 70]
    for lines, message in (
        (["sample,age", "1,20"], "several studies have the samples '1'"),
        (["sample,age", "x,20"], "no row matches"),
        (["sample,donor", "1,D1", "2,d1"], "row 3: donor 'd1' is 'D1' above"),
    ):
        with pytest.raises(InputError, match=message):
            run_check(tmp_path, *sheet, sample_metadata=write_text(tmp_path / "t.csv", *lines))


def test_a_condition_excludes_the_whole_donor(tmp_path):
    write_study(tmp_path / "a.h5ad", library=["s1", "s2", "s3", "s4", "s5"])
    write_study(tmp_path / "b.h5ad", patient=["d1", "d9"])
    rows = "s1,d1,Bronchial Asthma", "s2,d1,", "s3,d2,healthy", "s4,d3,healthy", "s4,d3,asthma"
    header = "sample,donor,condition"
    table = write_text(tmp_path / "samples.csv", header, *rows, "s5,d4,no asthma")
    sheet = "study,path,sample_key,donor_key,sample_metadata", f"A,a.h5ad,library,,{table}"
    sheet += ("B,b.h5ad,,patient,",)

    def excluded(**parameters):
        removed_by = run_studies(tmp_path, *sheet, **parameters).cells["removed_by"]
        return removed_by.eq("excluded_condition").astype(int).tolist()

    assert excluded() == [0] * 7
    assert excluded(exclude_conditions="asthma") == [1, 1, 0, 1, 0, 0, 0]
    assert excluded(exclude_conditions="asthma", shared_donors="all") == [1, 1, 0, 1, 0, 1, 0]
    with pytest.raises(InputError, match=r"in neither .*: 'no asthma'"):
        excluded(**HLCA)
    write_text(tmp_path / "samples.csv", header, *rows)
    with pytest.raises(InputError, match=r"'s5'. --exclude_conditions needs a row"):
        excluded(exclude_conditions="asthma")


def test_a_condition_is_matched_by_whole_words_and_not_when_denied():
    assert mentions("Treated for pulmonary fibrosis", "Fibrosis")
    assert mentions("COVID-19, severe", "covid-19")
    denials = [("non-COVID", "covid"), ("COVID-19 negative", "covid"), ("asthma-free", "asthma")]
    assert not any(mentions(*pair) for pair in [*denials, ("adenocarcinoma", "carcinoma")])


def test_protocols_fall_into_the_papers_six_groups():
    assert [
        dissociation_group(*protocol)
        for protocol in (
            ("cold-active protease", "45"),
            ("Cold protease", "960"),
            ("collagenase a, DNase I", "30"),
            ("DNAse and Collagenase D", ""),
            ("collagenase + dispase", "90"),
            ("elastase/DNase/collagenase", ""),
        )
    ] == [
        "cold protease 1 h",
        "cold protease overnight",
        "collagenase A + DNase",
        "collagenase D + DNase",
        "dispase + collagenase",
        "collagenase + elastase + DNase",
    ]


def test_site_names_give_the_papers_scores():
    lung = read_anatomy()
    sites = (
        "nose nasopharynx oropharynx vestibule larynx trachea main_bronchus Bronchioles alveolus"
    )
    scores = [round(lung.ccf(lung.locate("A", site, "")), 2) for site in sites.split()]
    assert scores == [0, 0.07, 0.14, 0.21, 0.28, 0.36, 0.5, 0.97, 1]


def test_another_organs_table_replaces_the_lungs(tmp_path):
    write_study(tmp_path / "a.h5ad", anatomical_site=["Ileum", "rectum", "trachea"])
    gut = write_text(tmp_path / "gut.csv", "site;ccf", "ileum;0,4", "rectum;1")
    cells = run_studies(tmp_path, "study,path", "A,a.h5ad", anatomy_map=gut).cells
    assert values(cells["ccf"]) == [0.4, 1, None]
    assert "nose" not in cells
    with pytest.raises(InputError, match="row 2, ccf: 40 puts the site outside"):
        read_anatomy(write_text(tmp_path / "gut.csv", "site,ccf", "ileum,40"))


def test_computed_scores_match_the_hlcas_published_column(shared):
    path = shared / "hlca" / ANATOMY
    anatomy = read_anatomy(path)
    published = pd.read_csv(path, header=1)["continuous_score_upper_and_lower"].dropna()
    computed = [round(anatomy.ccf(anatomy.tree.nodes[row + 3]), 2) for row in published.index]
    assert len(computed) == 9
    assert computed == published.tolist()


def test_the_hlcas_forms_load_as_they_are(tmp_path, shared):
    sheet = ["study,path,sample_key,sample_metadata,split"]
    for form, studies in FORMS.items():
        path = shared / "hlca" / f"LCA_metadata_{form}.csv"
        for study in studies:
            write_study(
                tmp_path / f"{study}.h5ad", library=read_sample_table(path)["sample"].unique()
            )
            sheet.append(f"{study},{study}.h5ad,library,{path},never")
    anatomy = str(shared / "hlca" / ANATOMY)
    cells = run_studies(tmp_path, *sheet, anatomy_map=anatomy, **HLCA).cells
    # Two forms each cover several studies, and a sample has a score in the one that it belongs to.
    samples = cells.groupby(cells["sample"].str.split(":").str[-1])
    assert samples["ccf"].count().gt(0).all()
    assert set(cells["ethnicity"].dropna()) == {
        *("African", "European", "admixed American", "Asian", "Pacific Islander", "mixed"),
        "native american",
    }
    barbry = cells[cells["study"] == "Barbry_Leroy_2020"]
    assert set(barbry["ccf"].round(2)) == {0, 0.36, 0.72, 0.81}
    conditions = cells.groupby(cells["removed_by"] == "excluded_condition")["condition"].unique()
    assert all("sthma" in c or "fibrosis" in c for c in conditions[True].dropna())
    assert not any("sthma" in c or "fibrosis" in c for c in conditions[False].dropna())
