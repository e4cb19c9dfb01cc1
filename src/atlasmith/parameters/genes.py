"""Parameters of matching genes between studies."""

from pydantic import Field

from atlasmith.parameters.base import File, Settings


class UniverseSettings(Settings):
    genes: File = Field(
        None,
        description="The genes to keep: an id list, a table of ids and symbols, "
        "a Cell Ranger features file or a GTF.",
    )


class GeneSettings(UniverseSettings):
    min_shared_genes: float = Field(
        0.25,
        ge=0,
        le=1,
        description="Stop if a file has a smaller share of its genes in common with the largest.",
    )
