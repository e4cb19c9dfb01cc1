#!/usr/bin/env python3
"""The studies' kept cells in one count matrix, on one list of genes."""

from atlasmith.engine.task import run_task

if __name__ == "__main__":
    run_task("merge")
