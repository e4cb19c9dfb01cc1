#!/usr/bin/env python3
"""One integration method on one view of the benchmark's cells."""

from atlasmith.engine.task import run_task

if __name__ == "__main__":
    run_task("benchmark_run")
