#!/usr/bin/env python3
"""SCRAN size factors."""

from atlasmith.engine.task import run_task

if __name__ == "__main__":
    run_task("normalise")
