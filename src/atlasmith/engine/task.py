"""The command line of the scripts in bin/.

Earlier steps' folders come as options. Everything else is one JSON object on standard input, so
users' text never meets the shell: the step's other arguments by name, `code` (a digest, there for
the task's cache key) and `files` (the user's files, staged as staged1, staged2 and so on).
"""

import argparse
import json
import posixpath
import sys
import typing
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from atlasmith.engine.execute import execute, show_progress, step_function
from atlasmith.engine.threads import limit_new_process
from atlasmith.errors import InputError

BAD_INPUT = 2
OUT_OF_MEMORY = 137
"""The status of a task that the kernel killed, which Nextflow retries with more memory."""


def run_task(name: str, report_problems: bool = False) -> None:
    """With `report_problems`, bad input is written to out/problems.txt instead of failing."""
    parser = argparse.ArgumentParser(prog=f"{name}.py", description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    limit_new_process(parser.parse_known_args()[0].threads)
    types = typing.get_type_hints(step_function(name))
    for option, kind in types.items():
        if kind in (Path, Path | None, list[Path]) and option != "out":
            nargs = {Path: None, list[Path]: "*"}.get(kind, "?")
            parser.add_argument(f"--{option}", type=Path, nargs=nargs, required=kind is Path)
    arguments = vars(parser.parse_args())
    del arguments["threads"]
    job = json.load(sys.stdin)
    local = link_staged(job.get("files", []))
    for option in types.keys() & job.keys() - arguments.keys():
        arguments[option] = TypeAdapter(types[option]).validate_python(localise(job[option], local))
    show_progress()
    try:
        execute(name, Path("out"), **arguments)
    except InputError as error:
        message = str(error)
        for source, link in local.items():
            message = message.replace(link, source)
        if report_problems:
            Path("out/problems.txt").write_text(message, encoding="utf-8")
            return
        print(message, file=sys.stderr)
        sys.exit(BAD_INPUT)
    except MemoryError as error:
        print(f"Out of memory. {error}", file=sys.stderr)
        sys.exit(OUT_OF_MEMORY)


def link_staged(sources: list[str]) -> dict[str, str]:
    """Give staged files their own names back, with those of one folder side by side."""
    folders: dict[str, Path] = {}
    local = {}
    for number, source in enumerate(sources, 1):
        parent, name = posixpath.split(source.rstrip("/"))
        folder = folders.setdefault(parent, Path("inputs", str(len(folders))))
        folder.mkdir(parents=True, exist_ok=True)
        link = folder / (name.partition("?")[0] if "://" in source else name)
        link.symlink_to(f"../../staged{number}")
        local[source] = str(link)
    return local


def localise(value: Any, local: dict[str, str]) -> Any:
    """Point the paths in settings and rows at the staged files."""
    if isinstance(value, list):
        return [localise(item, local) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        name: local.get(item, item) if isinstance(item, str) and name != "typed_path" else item
        for name, item in value.items()
    }
