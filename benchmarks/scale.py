"""Take simulated atlases through Nextflow, and print each process's time, memory and growth.

.venv/bin/python benchmarks/scale.py [--cells 60000 600000] [PIPELINE OPTIONS ...]
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
from harness import markdown
from simulate import simulate

ROOT = Path(__file__).resolve().parent.parent
TRACE = """
trace {
    enabled = true
    overwrite = true
    raw = true
    file = 'trace.tsv'
    fields = 'process,tag,status,cpus,realtime,%cpu,peak_rss'
}
"""


def run(folder: Path, n_cells: int, options: list[str]) -> None:
    sheet = folder / "input" / "samplesheet.csv"
    if not sheet.exists():
        simulate(sheet.parent, n_cells, 28_000, 14)
    (folder / "trace.config").write_text(TRACE)
    command = [Path(sys.executable).with_name("nextflow"), "run", ROOT, "-c", "trace.config"]
    start = time.monotonic()
    subprocess.run([*command, "--input", sheet, *options], cwd=folder, check=True)
    minutes, disk = (time.monotonic() - start) / 60, gigabytes(folder / "work", folder / "results")
    print(f"{n_cells:,} cells: {minutes:.1f} minutes; work and results take {disk:.1f} GB")
    ranking = folder / "results" / "benchmark" / "ranking.csv"
    if ranking.exists():
        outputs = pd.read_csv(ranking).query("not control")
        print(f"{outputs['score'].count()} of {len(outputs)} benchmark outputs have a score")


def processes(trace: Path) -> pd.DataFrame:
    """A method's run, and its scoring, are a row each; another process's tasks are added up."""
    tasks = pd.read_csv(trace, sep="\t", na_values="-")
    names = tasks["process"].str.rpartition(":")[2]
    verbs = names.str.extract("BENCHMARK_(RUN|TRAIN|CONTINUE|SCORE)")[0]
    verbs = verbs.where(verbs.isna() | (verbs == "SCORE"), "RUN")
    names = (verbs + " " + tasks["tag"].str.partition("_")[0]).fillna(names)
    names += tasks["status"].map({"COMPLETED": "", "CACHED": ""}).fillna(" (failed)")
    tasks = tasks.assign(busy=tasks["%cpu"] / 100 / tasks["cpus"]).groupby(names, sort=False)
    return pd.DataFrame(
        {
            "Seconds": tasks["realtime"].sum() / 1e3,
            "Peak GB": tasks["peak_rss"].max() / 1e9,
            "Share of its CPUs": tasks["busy"].max(),
        }
    ).rename_axis("Process")


def gigabytes(*folders: Path) -> float:
    files = (path for folder in folders for path in folder.rglob("*") if not path.is_symlink())
    return sum(path.stat().st_size for path in files) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    parser.add_argument("--cells", type=int, nargs="+", default=[60_000, 600_000])
    parser.add_argument("--work", type=Path, default=Path("work/benchmarks"))
    given, options = parser.parse_known_args()
    folders = {n: given.work.resolve() / f"scale_{n}" for n in given.cells}
    for n_cells, folder in folders.items():
        run(folder, n_cells, options)
    smallest, table = (processes(folders[n] / "trace.tsv") for n in (min(folders), max(folders)))
    if len(folders) > 1:
        table[f"Growth from {min(folders):,} cells"] = table["Seconds"] / smallest["Seconds"]
    print(markdown(table.round({"Seconds": 0}).round(1)))


if __name__ == "__main__":
    main()
