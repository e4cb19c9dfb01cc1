#!/usr/bin/env python3
"""Find every problem with the inputs before any heavy work."""

from atlasmith.engine.task import run_task

if __name__ == "__main__":
    run_task("check", report_problems=True)
