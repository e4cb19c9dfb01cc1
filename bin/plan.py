#!/usr/bin/env python3
"""Convert and check the parameters, read the samplesheet, and plan every task."""

from atlasmith.engine.task import run_task

if __name__ == "__main__":
    run_task("plan", report_problems=True)
