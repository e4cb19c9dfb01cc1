"""Parameters that say where and with what tasks run."""

from pydantic import Field

from atlasmith.parameters.base import Settings


class ClusterSettings(Settings):
    gpu: bool = Field(
        False, description="Train on a GPU, and fail if there is none. `-profile gpu` sets this."
    )
    container: str | None = Field(
        None, description="Nextflow: the image of the container and cloud profiles."
    )
    gpu_container: str | None = Field(
        None, description="Nextflow: the CUDA image for GPU tasks, if --container is not that."
    )
    queue: str | None = Field(None, description="Nextflow: the Slurm partition or AWS Batch queue.")
    gpu_queue: str | None = Field(
        None, description="Nextflow: the partition or queue for GPU tasks, if not --queue."
    )
    gpu_gres: str = Field("gpu:1", description="Nextflow: Slurm's `--gres` for a GPU task.")
    gpu_type: str = Field("nvidia-tesla-t4", description="Nextflow: the GPU on Google Batch.")
    cluster_options: str | None = Field(
        None,
        description="Nextflow: more options for every Slurm job, "
        "as in `--cluster_options='--account=lab'`.",
    )
    max_cpus: int | None = Field(None, ge=1, description="The most CPUs for one task.")
    max_time: str | None = Field(
        None,
        pattern=r"^[1-9]\d*[. ]?(min|h|d)$",
        description="Nextflow: the most time for one job, such as 90.min, 48.h or 7.d.",
    )
