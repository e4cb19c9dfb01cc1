"""Run one step into its folder, the same way under Nextflow and in `atlasmith build`."""

import csv
import logging
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from atlasmith.errors import InputError


def step_function(name: str) -> Callable[..., None]:
    return getattr(import_module(f"atlasmith.steps.{name}"), name)


def execute(name: str, out: Path, **arguments: Any) -> Path:
    """Warnings that the step logs become rows of the published table `qc/warnings.csv`."""
    (out / "tables" / "qc").mkdir(parents=True)
    if arguments.get("device") == "cuda":
        require_gpu()
    collector = _Warnings(logging.WARNING)
    logging.getLogger("atlasmith").addHandler(collector)
    try:
        step_function(name)(**arguments, out=out)
    finally:
        logging.getLogger("atlasmith").removeHandler(collector)
    with (out / "tables/qc/warnings.csv").open("a", newline="", encoding="utf-8") as file:
        rows = [(name, message) for message in collector.messages]
        csv.writer(file).writerows(rows if file.tell() else [("step", "message"), *rows])
    return out


def gpu_name() -> str:
    import torch

    if not torch.cuda.is_available():
        cause = "sees no GPU" if torch.version.cuda else "was built without CUDA"
        raise InputError(
            f"PyTorch {torch.__version__} {cause}. Use the CUDA image or environment on a GPU node"
        )
    return torch.cuda.get_device_name()


def require_gpu() -> None:
    try:
        logging.getLogger(__name__).info("Using the GPU %s", gpu_name())
    except InputError as error:
        raise InputError(
            f"This task was promised a GPU, but {error}, or leave out `-profile gpu` and `--gpu`."
        ) from None


def show_progress() -> None:
    """Print the steps' messages to standard error."""
    logger = logging.getLogger("atlasmith")
    if not logger.handlers:
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        logger.propagate = False


class _Warnings(logging.Handler):
    def __init__(self, level: int) -> None:
        super().__init__(level)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())
