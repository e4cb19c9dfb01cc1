"""One row of the samplesheet."""

from pydantic import Field

from atlasmith.parameters.base import File, Names, Settings


class Row(Settings):
    """One count file and how to read it. The fields are the samplesheet's columns."""

    study: str = Field(description="The study that the file belongs to. Rows may share one.")
    path: str = Field(
        description="The counts, relative to the samplesheet.",
        json_schema_extra={"format": "path"},
    )
    dataset: str | None = Field(None, description="The batch of every cell in the file.")
    sample: str | None = Field(None, description="The sample of every cell in the file.")
    donor: str | None = Field(None, description="The donor of every cell in the file.")
    dataset_key: str | None = Field(None, description="The column that holds each cell's batch.")
    sample_key: str | None = Field(None, description="The column that holds each cell's sample.")
    donor_key: str | None = Field(None, description="The column that holds each cell's donor.")
    label_key: str | None = Field(None, description="The column that holds each cell's type.")
    split_key: Names = Field((), description="Sample covariates to test for a split into datasets.")
    counts: str | None = Field(None, description="Where the raw counts are: X, raw or a layer.")
    fractional_counts: str | None = Field(
        None, description="`round` accepts ambient-corrected counts that are not whole numbers."
    )
    cell_metadata: File = Field(None, description="A table with one row a cell.")
    sample_metadata: File = Field(None, description="A table with one row a sample.")
    min_genes: int | None = Field(None, ge=0, description="Overrides --min_genes for this file.")
