"""Put results in the user's folder: whole files only, and none left over from an earlier run."""

import itertools
from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath

from atlasmith.errors import InputError

MANIFEST = "pipeline_info/files.txt"
"""Lists the files that a run published. A later run replaces or removes these and no others."""

MAIN_RESULT = {"build": "atlas.h5ad", "map": "query.h5ad", "score": "ranking.csv"}
_RESULTS = {
    *MAIN_RESULT.values(),
    *("cells.h5ad", "extended_atlas.h5ad", "report.html", "metrics.csv"),
    *("annotation", "benchmark", "excluded", "figures", "mapping", "model", "qc"),
}


def published(outdir: Path) -> list[str]:
    manifest = outdir / MANIFEST
    names = manifest.read_text(encoding="utf-8").splitlines() if manifest.is_file() else []
    return [name for name in names if name[:1] not in "/" and ".." not in PurePosixPath(name).parts]


def check_outdir(
    outdir: str,
    command: str,
    present: Collection[str],
    earlier: Collection[str],
    inputs: Iterable[str],
) -> None:
    """Refuse a folder in which publishing would destroy anything but this command's own results.

    `present` are the folder's entries, and `earlier` the lines of its manifest.
    """
    if foreign := _RESULTS.intersection(present) - {name.split("/")[0] for name in earlier}:
        raise InputError(
            f"--outdir {outdir} holds {', '.join(sorted(foreign))}, which atlasmith did not write "
            "and might overwrite. Choose another folder."
        )
    made_by = next((other for other, main in MAIN_RESULT.items() if main in earlier), command)
    if made_by != command:
        raise InputError(
            f"--outdir {outdir} holds the results of `atlasmith {made_by}`, which this run would "
            "replace. Choose another folder."
        )
    if used := {f"{outdir}/{name}" for name in earlier}.intersection(inputs):
        raise InputError(
            f"{min(used)} is an input, and also a result that this run would replace. "
            "Copy it elsewhere, or choose another --outdir."
        )


def publish(folders: Iterable[Path], outdir: Path) -> None:
    """Move the folders' files into `outdir`, which is on the same file system."""
    files = {
        path.relative_to(folder).as_posix(): path
        for folder in folders
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }
    earlier = published(outdir)
    # Until the end the manifest lists old and new, so that a rerun can clear up after a kill.
    _write_manifest(outdir, {*earlier, *files})
    for name in set(earlier) - files.keys():
        (outdir / name).unlink(missing_ok=True)
        for folder in (outdir / parent for parent in PurePosixPath(name).parents[:-1]):
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()
    for name, path in files.items():
        (outdir / name).parent.mkdir(parents=True, exist_ok=True)
        path.replace(outdir / name)
    _write_manifest(outdir, files)


def offer(draft: Path, outdir: Path) -> Path:
    """Copy a file that the user is to fill in, never over one that they may have edited."""
    outdir.mkdir(parents=True, exist_ok=True)
    content = draft.read_bytes()
    names = (f"{draft.stem}{f'_{n}' if n > 1 else ''}{draft.suffix}" for n in itertools.count(1))
    paths = (outdir / name for name in names)
    target = next(path for path in paths if not path.exists() or path.read_bytes() == content)
    target.write_bytes(content)
    return target


def _write_manifest(outdir: Path, names: Iterable[str]) -> None:
    draft = outdir / f"{MANIFEST}.new"
    draft.parent.mkdir(parents=True, exist_ok=True)
    draft.write_text("".join(f"{name}\n" for name in sorted(names)), encoding="utf-8")
    draft.replace(outdir / MANIFEST)
