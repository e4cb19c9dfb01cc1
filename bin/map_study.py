#!/usr/bin/env python3
"""Embed one study with the reference's model."""

from atlasmith.engine.task import run_task

if __name__ == "__main__":
    run_task("map_study")
