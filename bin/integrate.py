#!/usr/bin/env python3
"""The final integration of all cells: by default scVI, then scANVI."""

from atlasmith.engine.task import run_task

if __name__ == "__main__":
    run_task("integrate")
