#!/usr/bin/env python3
"""Nested clusters, markers, consensus labels and covariates."""

from atlasmith.engine.task import run_task

if __name__ == "__main__":
    run_task("annotate")
