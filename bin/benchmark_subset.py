#!/usr/bin/env python3
"""The benchmark's cells, genes and withheld labels, and all that its runs share."""

from atlasmith.engine.task import run_task

if __name__ == "__main__":
    run_task("benchmark_subset")
