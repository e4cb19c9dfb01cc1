"""A finished atlas, as mapping needs it."""

from pathlib import Path

import numpy as np
import pandas as pd

from atlasmith.errors import InputError
from atlasmith.store import load
from atlasmith.vocabulary import FORMAT_VERSION


class Reference:
    """Read from the atlas's cells.h5ad."""

    def __init__(self, cells: Path) -> None:
        try:
            self.provenance: dict = load(cells, "uns/atlasmith")
        except (OSError, KeyError) as error:
            raise InputError(
                "--reference holds no cells.h5ad written by atlasmith. Name the results folder of "
                "a finished build."
            ) from error
        if self.provenance["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"--reference is in format {self.provenance['format_version']}, and this release "
                f"reads up to {FORMAT_VERSION}. Update atlasmith."
            )
        self.cells = cells
        self.var: pd.DataFrame = load(cells, "var")

    @property
    def model_genes(self) -> np.ndarray:
        """Positions in `var`."""
        return np.flatnonzero(self.var["highly_variable"])

    def require_model(self, model: Path | None) -> None:
        method = self.provenance["final_method"]
        if method not in ("scanvi", "scvi"):
            raise InputError(
                f"--reference was integrated by {method}, which leaves no model to map onto. "
                "Build it with --final_method scanvi or scvi."
            )
        if model is None or not (model / "model.pt").is_file():
            raise InputError("--reference lacks model/model.pt. Copy the whole results folder.")
