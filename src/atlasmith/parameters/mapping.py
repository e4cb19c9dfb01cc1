"""Parameters of mapping new studies onto a finished atlas."""

from typing import Literal

from pydantic import Field

from atlasmith.parameters.base import Batched, Clustered, Settings, Trained
from atlasmith.parameters.core import UnlistedGenes


class SurgerySettings(UnlistedGenes, Batched, Trained, Clustered):
    min_gene_overlap: float = Field(
        0.75, ge=0, le=1, description="The least share of the model's genes that a study must list."
    )


class TransferSettings(Settings):
    uncertainty_threshold: float = Field(
        0.3, ge=0, le=1, description="A cell that is more uncertain than this is `unknown`."
    )
    transfer_weights: Literal["relative", "hlca"] = Field(
        "relative",
        description="Weigh neighbours by distance relative to the neighbourhood's scale, and "
        "doubt cells that lie apart from the reference; or by the paper's formula.",
        json_schema_extra={"hlca": "hlca"},
    )
    extended_atlas: bool = Field(
        False, description="Also write the reference and the mapped cells as one file."
    )
