"""Launch a private copy of the pipeline with the real Nextflow, and read what its tasks did."""

import csv
import os
import resource
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
PIPELINE = (
    *("assets", "bin", "conf", "containers", "modules", "src", "workflows"),
    *("main.nf", "nextflow.config", "nextflow_schema.json"),
)
ALWAYS_RUN = {"PLAN", "PUBLISH"}
"""They look at the results folder, which no cache key covers."""


def find_nextflow():
    """The variable NEXTFLOW picks another version."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    found = os.environ.get("NEXTFLOW") or shutil.which("nextflow", path=path)
    assert found, "Nextflow is missing. `make env` installs it."
    return found


@dataclass
class Run:
    status: int
    output: str
    tasks: list[dict]
    """Rows of the trace. Names are short, such as `READ north_a.h5ad`."""

    def named(self, *statuses):
        return {task["name"] for task in self.tasks if task["status"] in statuses}

    @property
    def ran(self):
        return self.named("COMPLETED", "FAILED") - ALWAYS_RUN

    def attempts(self, name):
        return [task for task in self.tasks if task["name"] == name]

    def folder(self, name):
        return self.attempts(name)[-1]["folder"]


class Launcher:
    def __init__(self, folder):
        self.folder, self.project, self.results = folder, folder / "pipeline", folder / "results"
        self.project.mkdir()
        for name in PIPELINE:
            copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy2
            copy(ROOT / name, self.project / name)
        self.environment = os.environ | {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "PYTHONPATH": str(self.project / "src"),
            "NXF_ASSETS": str(folder / "assets"),
            "NXF_OPTS": "-XX:+UseSerialGC",  # The collector that costs least CPU.
            "NXF_ANSI_LOG": "false",
            "NXF_DISABLE_CHECK_LATEST": "true",
        }
        self.earlier = set()

    def start(self, *options, config="", project=None, largest_file=None):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

        (self.folder / "test.config").write_text(config)
        self.earlier = set(self.folder.glob("*/pipeline_info/trace_*"))
        command = [find_nextflow(), "run", project or self.project, "-c", "test.config", *options]
        with (self.folder / "output.txt").open("w") as output:
            return subprocess.Popen(
                list(map(str, command)),
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=limit if largest_file else None,
            )

    def finish(self, process):
        status, tasks = process.wait(), []
        for trace in set(self.folder.glob("*/pipeline_info/trace_*")) - self.earlier:
            tasks += csv.DictReader(trace.read_text().splitlines(), delimiter="\t")
        for task in tasks:
            task["name"] = task["name"].split(":")[-1].replace("(", "").replace(")", "")
            task["folder"] = next(self.folder.glob(f"work/{task['hash']}*"))
        return Run(status, (self.folder / "output.txt").read_text(), tasks)

    def run(self, *options, fails=False, **how):
        run = self.finish(self.start(*options, **how))
        assert (run.status != 0) == fails, run.output
        return run

    def nextflow(self, *words):
        command = [find_nextflow(), *map(str, words)]
        options = {"cwd": self.folder, "env": self.environment, "text": True}
        return subprocess.run(command, capture_output=True, check=True, **options).stdout


def before(**scripts):
    """A config that runs a line of shell ahead of a process's tasks. Values are Groovy."""
    blocks = (f"withName: {n} {{ beforeScript = {{ {text} }} }}" for n, text in scripts.items())
    return "\n".join(["process {", *blocks, "}", ""])


def contents(folder):
    """The published files, but for the traces, which every launch adds to."""
    paths = (p for p in folder.rglob("*") if p.is_file() and not p.name.startswith("trace_"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
