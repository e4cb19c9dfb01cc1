#!/usr/bin/env python3
"""Join the steps' tables, and draw the report and its figures."""

from atlasmith.engine.task import run_task

if __name__ == "__main__":
    run_task("report")
