"""What every group of parameters has in common."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


def _split_names(value: Any) -> Any:
    if isinstance(value, str | int | float):
        return [name.strip() for name in str(value).split(",") if name.strip()]
    return value


Names = Annotated[tuple[str, ...], BeforeValidator(_split_names)]
"""A list, typed on the command line as `a,b,c`."""

File = Annotated[str | None, Field(json_schema_extra={"format": "file-path"})]
"""A path, or under Nextflow any URL that it stages. Steps always receive a local path."""


class Settings(BaseModel):
    """The parameters of one step. A change to one reruns only the steps that declare it.

    A field whose default departs from the paper gives the paper's value, which
    `--preset hlca` selects, as `json_schema_extra={"hlca": value}`.
    """

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )


class Seeded(Settings):
    seed: int = Field(0, ge=0, lt=2**31, description="Seed of every random choice.")


class Batched(Settings):
    batch_key: str = Field(
        "dataset",
        description="The column whose effect is removed: dataset, donor, sample or any other.",
    )


class Trained(Seeded):
    max_epochs: int | None = Field(
        None, ge=1, description="Cap on every training phase. By default each keeps its own limit."
    )


class Clustered(Seeded):
    clustering: Literal["leiden", "louvain"] = Field(
        "leiden",
        description="The graph clustering behind SCRAN, recipes and the benchmark's metrics.",
        json_schema_extra={"hlca": "louvain"},
    )

    @property
    def louvain(self) -> bool:
        return self.clustering == "louvain"


class Pseudotimed(Settings):
    pseudotime_key: str | None = Field(
        None, description="A cell column with a known pseudotime, for the trajectory metric."
    )
