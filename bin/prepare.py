#!/usr/bin/env python3
"""One study's labels, samples, datasets and cell filters."""

from atlasmith.engine.task import run_task

if __name__ == "__main__":
    run_task("prepare")
