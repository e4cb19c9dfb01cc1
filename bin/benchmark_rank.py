#!/usr/bin/env python3
"""Score the controls, rank the runs and recommend one."""

from atlasmith.engine.task import run_task

if __name__ == "__main__":
    run_task("benchmark_rank")
