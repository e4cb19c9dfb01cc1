#!/usr/bin/env python3
"""One count file becomes raw counts and QC columns in one layout."""

from atlasmith.engine.task import run_task

if __name__ == "__main__":
    run_task("read")
