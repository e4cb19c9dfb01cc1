"""Lists typed as `a,b,c` whose names may hold commas, such as `CD4-positive, alpha-beta T cell`."""

from collections.abc import Iterable, Iterator, Sequence

from atlasmith.inputs.tables import text_key


def named(typed: Sequence[str], names: Iterable[str]) -> set[str]:
    """Those of `names` that the list gives, whatever their case and spacing."""
    names = set(names)
    keys = {key for key, _ in _entries(typed, names)}
    return {name for name in names if text_key(name) in keys}


def unmatched(typed: Sequence[str], names: Iterable[str]) -> list[str]:
    """The entries that give none of `names`."""
    return [entry for key, entry in _entries(typed, names) if key is None]


def _entries(typed: Sequence[str], names: Iterable[str]) -> Iterator[tuple[str | None, str]]:
    """Join neighbouring entries wherever that makes a name, the longest first."""
    keys = {text_key(name) for name in names}
    start = 0
    while start < len(typed):
        for stop in range(min(len(typed), start + 8), start, -1):
            entry = ", ".join(typed[start:stop])
            if text_key(entry) in keys:
                break
        yield (text_key(entry) if text_key(entry) in keys else None), entry
        start = stop
