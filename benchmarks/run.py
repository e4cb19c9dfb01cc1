"""Run ours and the peer side by side, on the same cores, and print a table.

.venv/bin/python benchmarks/run.py [CASE ...] [--cells 30000 | --input SAMPLESHEET]
"""

import argparse
from importlib import import_module
from pathlib import Path

from harness import Case, PeerAbsent, markdown_row, measure, write_cells
from simulate import simulate

HEADER = (
    "| Step | Peer | Ours, s | Peer, s | Ratio | Target | Ours, GB | Peer, GB | Quality |\n"
    "|---|---|--:|--:|--:|--:|--:|--:|---|"
)


def all_cases() -> list[Case]:
    modules = sorted((Path(__file__).parent / "cases").glob("*.py"))
    return [
        case
        for path in modules
        for case in getattr(import_module(f"cases.{path.stem}"), "CASES", [])
    ]


def compare(case: Case, data: Path) -> str:
    seconds, memory, ours = measure(case.ours, data)
    try:
        peer_seconds, peer_memory, theirs = measure(case.theirs, data)
        timing = [f"{peer_seconds:.1f}", f"{peer_seconds / seconds:.1f}x"]
        rest = [f"{peer_memory:.1f}", case.quality(data, ours, theirs)]
    except PeerAbsent as absent:
        timing, rest = ["", ""], ["", f"peer absent: {absent}"]
    ours_only = [f"{case.target:g}x", f"{memory:.1f}"]
    return markdown_row([case.name, case.peer, f"{seconds:.2f}", *timing, *ours_only, *rest])


def main() -> None:
    cases = all_cases()
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help=f"Parts of: {'; '.join(c.name for c in cases)}")
    parser.add_argument("--cells", type=int, default=30_000, help="The size of the simulation.")
    parser.add_argument("--seed", type=int, default=0, help="The seed of the simulation.")
    parser.add_argument("--input", type=Path, help="A samplesheet of real data to use instead.")
    parser.add_argument("--label_map", help="The label map for --input.")
    parser.add_argument("--work", type=Path, default=Path("work/benchmarks"))
    given = parser.parse_args()
    name = given.input.resolve().parent.name if given.input else f"{given.cells}_{given.seed}"
    data = given.work.resolve() / name / "cells.h5ad"
    if not data.exists():
        sheet = given.input or simulate(data.parent, given.cells, 15_000, 6, given.seed)
        write_cells(sheet, data, label_map=given.label_map)
    print(HEADER, flush=True)
    for case in cases:
        if not given.names or any(part.lower() in case.name.lower() for part in given.names):
            print(compare(case, data), flush=True)


if __name__ == "__main__":
    main()
