#!/usr/bin/env python3
"""Note the versions, the parameters and the checksums of the inputs."""

from atlasmith.engine.task import run_task

if __name__ == "__main__":
    run_task("record")
