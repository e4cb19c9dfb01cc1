#!/usr/bin/env python3
"""Write atlas.h5ad and cells.h5ad."""

from atlasmith.engine.task import run_task

if __name__ == "__main__":
    run_task("assemble")
