"""Checksums of the files behind one input path. workflows/staging.nf stages the same files."""

import hashlib
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

_LIST = r"(barcodes|features|genes)\.(tsv|txt|csv)"


def checksums(source: str, path: Path) -> Iterator[tuple[str, int, str]]:
    """Name, size and SHA-256 of each file. `source` is the user's name for `path`."""
    if (path / "zarr.json").exists() or (path / ".zgroup").exists():
        # One row for the store: the digest of `sha256sum`'s lines for its files, in order of name.
        files = {f.relative_to(path).as_posix(): f for f in path.rglob("*") if f.is_file()}
        lines = "".join(f"{_sha256(files[name])}  {name}\n" for name in sorted(files))
        size = sum(file.stat().st_size for file in files.values())
        yield source, size, hashlib.sha256(lines.encode()).hexdigest()
    elif path.is_dir():
        for file in sorted([*path.glob("*"), *path.glob("*/*")]):
            if file.is_file() and re.search(rf"(?i)(\.mtx|{_LIST})(\.gz)?$", file.name):
                yield _row(posixpath.join(source, file.relative_to(path).as_posix()), file)
    else:
        yield _row(source, path)
        if matrix := re.fullmatch(r"(?is)(.*?)(matrix)?\.mtx(\.gz)?", path.name):
            for file in sorted(path.parent.iterdir()):
                if re.fullmatch(rf"{re.escape(matrix[1])}(?i:[._-]?{_LIST}(\.gz)?)", file.name):
                    yield _row(posixpath.join(posixpath.dirname(source), file.name), file)


def _row(name: str, file: Path) -> tuple[str, int, str]:
    return name, file.stat().st_size, _sha256(file)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
