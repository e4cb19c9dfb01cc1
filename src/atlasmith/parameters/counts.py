"""Parameters of reading and merging counts."""

from pydantic import Field

from atlasmith.parameters.genes import GeneSettings, UniverseSettings
from atlasmith.parameters.studies import CellSettings


class ReadSettings(UniverseSettings):
    """The universe names the mitochondrial and ribosomal genes of a file that has only ids."""


class MergeSettings(GeneSettings, CellSettings):
    min_cells: int = Field(
        10, ge=0, description="Genes detected in fewer cells of the whole atlas are removed."
    )
