#!/usr/bin/env python3
"""The final model's variable genes, and their counts."""

from atlasmith.engine.task import run_task

if __name__ == "__main__":
    run_task("select_genes")
