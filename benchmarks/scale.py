"""Take a simulated atlas through Nextflow, and print each process's time and peak memory.

.venv/bin/python benchmarks/scale.py --cells 600000 [PIPELINE OPTIONS ...]
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
from simulate import simulate

ROOT = Path(__file__).resolve().parent.parent
TRACE = """
trace {
    enabled = true
    overwrite = true
    raw = true
    file = 'trace.tsv'
    fields = 'process,tag,status,realtime,%cpu,peak_rss'
}
"""


def summary(trace: Path) -> str:
    """A benchmark run is a row of its own; the tasks of another process are added up."""
    tasks = pd.read_csv(trace, sep="\t", na_values="-").query("status != 'CACHED'")
    names = tasks["process"].str.rpartition(":")[2]
    is_run = names.isin(["BENCHMARK_RUN", "BENCHMARK_TRAIN", "BENCHMARK_CONTINUE"])
    lines = ["| Process | Tasks | Seconds | CPU seconds | Peak GB |", "|---|--:|--:|--:|--:|"]
    for name, own in tasks.groupby(names.mask(is_run, tasks["tag"]), sort=False):
        failed = "" if (own["status"] == "COMPLETED").all() else " (failed)"
        seconds, peak = own["realtime"].sum() / 1e3, own["peak_rss"].max() / 1e9
        cpu = (own["realtime"] * own["%cpu"]).sum() / 1e5
        lines.append(f"| {name}{failed} | {len(own)} | {seconds:.0f} | {cpu:.0f} | {peak:.1f} |")
    return "\n".join(lines)


def gigabytes(*folders: Path) -> float:
    files = (path for folder in folders for path in folder.rglob("*") if not path.is_symlink())
    return sum(path.stat().st_size for path in files) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    parser.add_argument("--cells", type=int, default=600_000)
    parser.add_argument("--work", type=Path, default=Path("work/benchmarks"))
    given, options = parser.parse_known_args()
    folder = given.work.resolve() / f"scale_{given.cells}"
    sheet = folder / "input" / "samplesheet.csv"
    if not sheet.exists():
        simulate(sheet.parent, given.cells, 28_000, 14)
    (folder / "trace.config").write_text(TRACE)
    command = [Path(sys.executable).with_name("nextflow"), "run", ROOT, "-c", "trace.config"]
    start = time.monotonic()
    subprocess.run([*command, "--input", sheet, *options], cwd=folder, check=True)
    print(summary(folder / "trace.tsv"))
    disk = gigabytes(folder / "work", folder / "results")
    print(f"{(time.monotonic() - start) / 60:.1f} minutes; work and results take {disk:.1f} GB")


if __name__ == "__main__":
    main()
