import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.count_files import umi_counts, write_h5ad

from atlasmith import InputError
from atlasmith.inputs.counts import RESERVED, column_name, open_counts
from atlasmith.inputs.row import Row


@pytest.fixture
def joined(tmp_path):
    counts = umi_counts(3).set_axis(["AAA-1", "CCC-1", "GGG-1"])
    path = write_h5ad(tmp_path / "a.h5ad", counts, obs={"kind": ["x", "y", "z"]})

    def join(*lines, **fields):
        (tmp_path / "cells.csv").write_text("\n".join(lines))
        row = Row(study="a", path=str(path), cell_metadata=str(tmp_path / "cells.csv"), **fields)
        return open_counts(row).cells

    return join


def test_a_cell_table_is_joined_by_name_and_keeps_its_values(joined):
    cells = joined(
        "donor;Cell;kind;depth;cluster",
        "007;GGG-1;NA;3;1.1",
        "9;TTT-1;B;4;2",
        "7;AAA-1;T;NA;1.10",
        "8;CCC-1;B;5,5;2",
    )
    assert list(cells["barcode"]) == ["AAA-1", "CCC-1", "GGG-1"]
    assert list(cells[column_name("donor")]) == ["7", "8", "007"]
    assert list(cells["kind"]) == ["T", "B", "NA"]
    assert list(cells["kind_file"]) == ["x", "y", "z"]
    assert list(cells["depth"].fillna(0)) == [0, 5.5, 3]
    assert list(cells["cluster"]) == ["1.10", "2", "1.1"]


@pytest.mark.parametrize("suffix", ["", ".1"])
def test_names_that_r_has_changed_still_join(joined, suffix):
    cells = joined(",type", f"GGG{suffix},c", f"AAA{suffix},a", f"CCC{suffix},b")
    assert list(cells["type"]) == ["a", "b", "c"]


def test_cells_that_the_table_lacks_stay_and_are_reported(joined, caplog):
    cells = joined("cell,type", "AAA-1,a", "GGG-1,c")
    assert list(pd.isna(cells["type"])) == [False, True, False]
    assert "1 of 3 cells, such as 'CCC-1'" in caplog.text


def test_a_table_for_many_samples_needs_the_sample(joined):
    lines = ["cell,run,type", "AAA-1,s1,a", "AAA-1,s2,b", "CCC-1,s2,c", "GGG-1,s2,d"]
    with pytest.raises(InputError, match="rows 2 and 3: both describe the cell 'AAA-1'"):
        joined(*lines)
    assert list(joined(*lines, sample="s2")["type"]) == ["b", "c", "d"]


def test_another_samples_rows_never_describe_this_files_cells(joined):
    cells = joined("cell,run,type", "AAA-1,s1,a", "CCC-1,s2,c", "GGG-1,s2,d", sample="s2")
    assert list(cells["type"].fillna("-")) == ["-", "c", "d"]


def test_names_may_carry_the_sample(joined):
    cells = joined("cell,type", "s2_AAA,a", "s1_AAA,x", "s2_CCC,b", "s2_GGG,c", sample="s2")
    assert list(cells["type"]) == ["a", "b", "c"]


def test_a_table_of_other_cells_is_refused(joined):
    with pytest.raises(InputError, match=r"no column names the cells.*'AAA-1'.*'s1_AAA'"):
        joined("cell,type", "s1_AAA,a", "s1_CCC,b")


@given(st.sets(st.tuples(st.sampled_from([*sorted(RESERVED), "age"]), st.integers(0, 2))))
def test_stored_names_never_meet_ours_or_each_other(keys):
    names = {column_name(stem + "_original" * n) for stem, n in keys}
    assert len(names) == len(keys)
    assert not names & RESERVED
