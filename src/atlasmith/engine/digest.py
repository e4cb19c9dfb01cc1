"""Digests of source code. Nextflow's cache sees a task's script, but not what that imports."""

import ast
import hashlib
import re
from collections.abc import Iterable
from functools import cache
from importlib.metadata import requires, version
from pathlib import Path

from atlasmith.errors import InputError

PACKAGE = Path(__file__).parent.parent
_LAZY_FUNCTION = re.compile(r"(atlasmith(?:\.\w+)+):\w+")


def package_digest(package: Path = PACKAGE) -> str:
    return _digest(package, package.rglob("*"))


def step_digest(name: str, package: Path = PACKAGE) -> str:
    """Covers every module that the step can reach, and the data folders beside them."""
    found: set[Path] = set()
    waiting = [package / "steps" / f"{name}.py", package / "engine" / "task.py"]
    while waiting:
        if (module := waiting.pop()) not in found:
            found.add(module)
            waiting += _imported(package, module)
    folders = {module.parent / "data" for module in found}
    return _digest(package, found.union(*(folder.rglob("*") for folder in folders)))


def library_digest() -> str:
    """Covers the versions of the libraries that atlasmith depends on."""
    lines = (line for line in requires("atlasmith") or [] if ";" not in line)
    versions = [version(re.split(r"[^\w.-]", line)[0]) for line in lines]
    return hashlib.sha256(" ".join(versions).encode()).hexdigest()[:16]


def require_same(expected: str, found: str) -> None:
    if expected != found:
        raise InputError(
            "The atlasmith package that tasks run differs from this pipeline's src/. "
            "Rebuild the container or environment from this revision, or run the revision that "
            "it was built from (-r)."
        )


@cache
def _imported(package: Path, module: Path) -> list[Path]:
    names = []
    for node in ast.walk(ast.parse(module.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            names += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            names += _LAZY_FUNCTION.findall(node.value)
    ours = (name.split(".")[1:] for name in names if name.startswith("atlasmith."))
    return [path for parts in ours if (path := package / f"{'/'.join(parts)}.py").is_file()]


def _digest(package: Path, paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(paths):
        name = path.relative_to(package)
        if path.is_file() and not any(p.startswith((".", "__pycache__")) for p in name.parts):
            digest.update(f"{name}\0".encode() + path.read_bytes())
    return digest.hexdigest()[:16]
