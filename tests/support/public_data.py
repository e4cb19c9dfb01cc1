"""Samplesheets for the real data sets."""

import pandas as pd
from conftest import ROOT

DEMO = ROOT / "assets" / "demo"


def demo_sheet():
    sheet = pd.read_csv(DEMO / "samplesheet.csv")
    return sheet.assign(path=[DEMO / name for name in sheet["path"]])


def shared_sheet(shared, name):
    paths = sorted((shared / name).glob("*.h5ad"))
    label_key = {"mixology": "cell_line_demuxlet", "pancreas": "true_cell_label"}[name]
    return pd.DataFrame({"study": [p.stem for p in paths], "path": paths, "label_key": label_key})


def saved(sheet, path):
    sheet.to_csv(path, index=False)
    return path
