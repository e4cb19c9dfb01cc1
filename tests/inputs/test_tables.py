import csv
import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from atlasmith.errors import InputError
from atlasmith.inputs.tables import parse_number, read_table, text_key

ROWS = [["NA", "007", "a, b"], ["Müller", "1e3", ""]]
SAVED = {
    "clean": 'study,donor,note\nNA,007,"a, b"\nMüller,1e3,\n',
    "semicolons": "study;donor;note\r\nNA;007;a, b\r\nMüller;1e3;\r\n",
    "tabs": "study\tdonor\tnote\nNA\t007\ta, b\nMüller\t1e3\n",
    "mark, case, spaces": '\ufeff Study , DONOR ,note\n NA , 007\xa0, "a, b"\nMüller,1e3,\n',
    "title": 'Donors of 2024,,\n,,\nstudy,donor,note\nNA,007,"a, b"\n\n,,\nMüller,1e3,\n,,\n',
    "separator line": "sep=;\nstudy;donor;note;;\nNA;007;a, b;;\nMüller;1e3;;;",
    "old Mac": 'study,donor,note\rNA,007,"a, b"\rMüller,1e3,\r',
    "two joined": 'study,donor,note\nNA,007,"a, b"\nstudy,donor,note\nMüller,1e3,\n',
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("required", [(), ("study",)])
def test_every_way_of_saving_gives_the_same_text(tmp_path, way, required):
    (path := tmp_path / "table.csv").write_bytes(SAVED[way].encode())
    table = read_table(path, required, optional=("study", "donor"))
    assert list(table) == ["study", "donor", "note"]
    assert table.to_numpy().tolist() == ROWS


def test_rows_are_numbered_as_in_the_file(tmp_path):
    (path := tmp_path / "table.csv").write_text(SAVED["title"])
    assert list(read_table(path, ["study"]).index) == [4, 7]


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    book = Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (["Samples"], ["Study", "donor", "mito", "age"], ["NA", 7, 0.05, 41.0]):
        sheet.append(row)
    sheet["B3"].number_format, sheet["C3"].number_format = "000", "0%"
    book.save(tmp_path / "table.xlsx")
    table = read_table(tmp_path / "table.xlsx", ["study"])
    assert table.loc[3].tolist() == ["NA", "007", "5%", "41"]


@pytest.mark.parametrize("header", ["kind\tsize", "\tkind\tsize"])
def test_row_names_need_no_heading(tmp_path, header):
    (path := tmp_path / "t.tsv.gz").write_bytes(
        gzip.compress(f"{header}\nc1\tT\t2\nc2\tB\t\n".encode())
    )
    assert read_table(path).to_dict("list") == {
        "column_1": ["c1", "c2"],
        "kind": ["T", "B"],
        "size": ["2", ""],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"study,note\nA,x, y\n", "row 2: 3 values under 2 headings"),
        (b'study,note\nA,"x\nB,y\n', "row 2: a quotation mark"),
        (b"study,Study\nA,B\n", "two columns give 'study'"),
        (b"name,note\nA,B\n", "no column named 'study'.*name, note"),
        ("study\nMüller\n".encode("cp1252"), "not UTF-8"),
        (b"\n,\n", "no column|empty"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(tmp_path, content, message):
    (path := tmp_path / "table.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_table(path, ["study"])


fields = st.text("ab0,;\t|\"' é\n", min_size=1, max_size=6).map(str.strip).filter(bool)


@given(st.lists(st.tuples(fields, fields), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_saves_comes_back(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.mktemp("table") / "table.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([("study", "note"), *rows])
    assert list(read_table(path, ["study"]).itertuples(index=False, name=None)) == rows


def test_numbers_take_either_decimal_mark_unless_that_is_ambiguous():
    assert [parse_number(t) for t in ("0,5", "2.50", "1 000", "2E+02")] == [0.5, 2.5, 1000, 200]
    for text in ("1,000", "1.080", "nan", "ten"):
        with pytest.raises(ValueError, match=text):
            parse_number(text, whole=True)


def test_only_case_and_spacing_are_ignored():
    assert text_key("T_Cell") == text_key("t  cell") == text_key("Tcell")
    assert len({text_key(text) for text in ("CD4+", "CD4-", "1_1", "11")}) == 4
