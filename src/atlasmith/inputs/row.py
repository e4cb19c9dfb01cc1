"""One row of the samplesheet."""

import hashlib
import json
from typing import Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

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
    split: Literal["test", "always", "never"] | None = Field(
        None, description="`always` or `never` overrules the split test."
    )
    counts: str | None = Field(None, description="Where the raw counts are: X, raw or a layer.")
    fractional_counts: Literal["round"] | None = Field(
        None, description="`round` accepts ambient-corrected counts that are not whole numbers."
    )
    cell_metadata: File = Field(None, description="A table with one row a cell.")
    sample_metadata: File = Field(None, description="A table with one row a sample.")
    min_genes: int | None = Field(None, ge=0, description="Overrides --min_genes for this file.")
    max_genes: int | None = Field(None, ge=1, description="Cells with more genes are removed.")
    min_counts: int | None = Field(None, ge=0, description="Cells with fewer counts are removed.")
    max_counts: int | None = Field(None, ge=1, description="Cells with more counts are removed.")
    max_pct_mito: float | None = Field(
        None, ge=0, le=100, description="Cells with a higher mitochondrial percentage are removed."
    )
    doublets: Literal["flag", "remove"] | None = Field(
        None, description="Score doublets in each sample, and `flag` or `remove` them."
    )
    doublet_threshold: float | None = Field(
        None, gt=0, le=1, description="The score above which a cell is a doublet, if not automatic."
    )
    recipe: Literal["seqwell"] | None = Field(
        None, description="`seqwell` cleans the study as the HLCA cleaned its Seq-Well data."
    )
    pool_key: str | None = Field(
        None, description="Seq-Well: the column of library pools. By default a file is a pool."
    )
    intronic_key: str | None = Field(
        None, description="Seq-Well: the column with each cell's share of intronic reads."
    )
    drop_clusters: Names = Field(
        (), description="Seq-Well: first-round clusters to remove, by number, or `proposed`."
    )

    line: SkipJsonSchema[int | None] = None
    """The row's number in the samplesheet, for messages."""
    typed_path: SkipJsonSchema[str | None] = None
    """`path` as the samplesheet gives it, which stays the same wherever the file is staged."""
    covariates: SkipJsonSchema[tuple[tuple[str, str], ...]] = ()
    """The user's own columns, as (name, value)."""

    @property
    def key(self) -> str:
        """Identifies the file, whatever its position in the sheet and wherever it is staged."""
        identity = json.dumps([self.study, self.typed_path or self.path])
        return hashlib.sha256(identity.encode()).hexdigest()[:16]

    @property
    def place(self) -> str:
        """How a message names the row."""
        start = "" if self.line is None else f"samplesheet row {self.line}, "
        return f"{start}study {self.study!r} ({self.typed_path or self.path})"
