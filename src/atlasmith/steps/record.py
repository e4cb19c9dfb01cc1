"""Note what a run was made from: versions, parameters and the checksums of its inputs."""

import csv
import json
import platform
from collections.abc import Iterable
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from atlasmith.engine.checksums import checksums
from atlasmith.parameters.base import Settings


def record(
    settings: Settings, parameters: dict[str, Any], inputs: dict[str, str], out: Path
) -> None:
    """`inputs` maps each path or URL that the user gave to where it can be read here."""
    folder = out / "results" / "pipeline_info"
    folder.mkdir(parents=True)
    (folder / "parameters.json").write_text(json.dumps(parameters, indent=2) + "\n")
    versions = {each.name.lower(): each.version for each in reversed(list(distributions()))}
    versions["python"] = platform.python_version()
    _write(folder / "versions.csv", ("package", "version"), sorted(versions.items()))
    rows = (row for source, local in inputs.items() for row in checksums(source, Path(local)))
    _write(folder / "inputs.csv", ("path", "bytes", "sha256"), rows)


def _write(path: Path, header: tuple[str, ...], rows: Iterable[tuple]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])
