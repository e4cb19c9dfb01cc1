#!/usr/bin/env python3
"""Label the mapped cells from their reference neighbours, and write query.h5ad."""

from atlasmith.engine.task import run_task

if __name__ == "__main__":
    run_task("transfer_labels")
