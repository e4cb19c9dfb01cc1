import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlasmith.report.blocks import Table, percentage


@pytest.mark.parametrize(
    ("share", "digits", "expected"),
    [(0, 1, "0.0%"), (1, 1, "100.0%"), (2 / 600_000, 1, "0.0003%"), (0.996, 0, "99.6%")],
)
def test_percentages(share, digits, expected):
    assert percentage(share, digits) == expected


@given(st.integers(1, 10**7), st.integers(1, 10**7), st.integers(0, 1))
def test_some_cells_never_read_as_none_or_all(some, others, digits):
    share = some / (some + others)
    shown = float(percentage(share, digits).removesuffix("%"))
    assert 0 < shown < 100
    assert shown == pytest.approx(100 * share, abs=0.51 / 10**digits)


def test_counts_are_grouped_in_thousands_and_names_are_not():
    rows = pd.DataFrame({"donor": ["10176"], "unmatched": ["10176"]})
    assert [values for _, _, values in Table("", rows).columns()] == [["10176"], ["10,176"]]
