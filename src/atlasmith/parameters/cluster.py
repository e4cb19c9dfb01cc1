"""Parameters that say where and with what tasks run. None of them changes a result."""

from pydantic import Field

from atlasmith.parameters.base import Settings


class ClusterSettings(Settings):
    gpu: bool = Field(
        False, description="Train on a GPU, and fail if there is none. `-profile gpu` sets this."
    )
    max_cpus: int | None = Field(None, ge=1, description="The most CPUs for one task.")
