#!/usr/bin/env python3
"""One integration method on one view of the benchmark's cells."""

import sys
from pathlib import Path

from atlasmith.benchmark.handover import get
from atlasmith.engine.task import run_task

if __name__ == "__main__":
    run_task("benchmark_run")
    # A failed run fails its task, so that it is not cached; workflows/failures.nf reads the reason.
    if (outcome := get(Path("out"), "outcome")).status == "failed":
        sys.exit(f"Failed: {outcome.reason}")
