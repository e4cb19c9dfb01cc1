"""Build an integrated single-cell atlas from the raw counts of many studies."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Loaded on first use, so that a command or task imports only what it needs.
_API = {
    "InputError": "atlasmith.errors",
    "Integration": "atlasmith.methods.contract",
    "build": "atlasmith.pipeline",
    "integrate": "atlasmith.methods.api",
    "map_query": "atlasmith.pipeline",
    "rank": "atlasmith.benchmark.ranking",
    "read_counts": "atlasmith.inputs.counts",
    "score": "atlasmith.metrics.api",
    "size_factors": "atlasmith.normalise.scran",
}
__all__ = list(_API)


def __getattr__(name: str) -> Any:
    if name not in _API:
        raise AttributeError(f"module 'atlasmith' has no attribute {name!r}")
    return getattr(import_module(_API[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
