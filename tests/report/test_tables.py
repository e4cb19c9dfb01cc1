import csv

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from atlasmith.report.tables import join_tables, publish_table
from atlasmith.steps.outputs import write_table


def test_tables_of_one_name_are_joined_as_text(tmp_path):
    write_table(tmp_path / "b", "qc/x.csv", pd.DataFrame({"study": ["NA"], "donor": ["007"]}))
    write_table(tmp_path / "a", "qc/x.csv", pd.DataFrame({"study": ["1e5"], "n": [2]}))
    write_table(tmp_path / "c", "qc/x.csv", pd.DataFrame())
    joined = join_tables([tmp_path / task / "tables" for task in ("b", "a", "c", "absent")])
    publish_table(joined["qc/x.csv"], tmp_path / "x.csv")
    assert (tmp_path / "x.csv").read_text() == "study,donor,n\nNA,007,\n1e5,,2\n"


def published(folder, heading, values):
    publish_table(pd.DataFrame({heading: values, "other": "x"}, dtype=str), folder / "x.csv")
    with (folder / "x.csv").open(newline="", encoding="utf-8") as file:
        return [row[0] for row in csv.reader(file)]


def test_formulas_are_defused_and_numbers_are_not(tmp_path):
    formulas = ["=1+1", "+A1", "-1+A1", "@SUM(A1)", " =1", "\t1"]
    plain = ["-1.5", "-2e-05", "-inf", "CD4+ T", "a=b", ""]
    assert (
        published(tmp_path, "=A1", formulas + plain)
        == [f"'{text}" for text in ["=A1", *formulas]] + plain
    )
    assert published(tmp_path, "empty", []) == ["empty"]


@given(st.lists(st.text('=+-@1a ,"\n\r\té', max_size=5), max_size=6))
def test_publishing_adds_at_most_an_apostrophe(tmp_path_factory, values):
    written = published(tmp_path_factory.getbasetemp(), "name", values)[1:]
    assert [text.removeprefix("'") for text in written] == values
    assert not any(text.lstrip().startswith(("=", "@")) for text in written)
