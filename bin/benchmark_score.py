#!/usr/bin/env python3
"""The metrics of one run's outputs."""

from atlasmith.engine.task import run_task

if __name__ == "__main__":
    run_task("benchmark_score")
