#!/usr/bin/env python3
"""The atlas's UMAP."""

from atlasmith.engine.task import run_task

if __name__ == "__main__":
    run_task("lay_out")
