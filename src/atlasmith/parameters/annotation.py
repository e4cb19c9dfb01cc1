"""Parameters of the annotation and of the report."""

from typing import Literal

from pydantic import Field

from atlasmith.parameters.base import Seeded, Settings


class AnnotationSettings(Seeded):
    cluster_on: Literal["unsupervised", "integrated"] = Field(
        "unsupervised",
        description="The embedding that is clustered. The `integrated` one has learned the "
        "labels, so its clusters repeat them, right or wrong.",
        json_schema_extra={"hlca": "integrated"},
    )
    cluster_resolution: float = Field(
        0.2, gt=0, description="Leiden resolution inside each cluster, at nested levels 2 to 4."
    )
    cluster_neighbours: int = Field(
        30, ge=2, le=200, description="Neighbours in the graphs that are clustered."
    )
    n_markers: int = Field(
        100, ge=1, le=1000, description="Marker genes listed for each cluster and cell type."
    )


class ReportSettings(Settings):
    report_title: str = Field("Cell atlas", description="The heading of the report.")
