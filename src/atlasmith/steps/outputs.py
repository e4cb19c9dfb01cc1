"""Where a step leaves what users will see.

A step writes into its own folder `out`. Files in `out/results` are published as they are. Tables
in `out/tables` are published too, after those of the same name from all tasks have been joined.
Everything else in `out` is for later steps only.
"""

from pathlib import Path

import pandas as pd


def result_path(out: Path, name: str) -> Path:
    """Where to write the file or folder that is published as `name`."""
    path = out / "results" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_table(out: Path, name: str, table: pd.DataFrame) -> None:
    """Add rows to the table that is published as `name`. The index is not written."""
    path = out / "tables" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, index=False)
