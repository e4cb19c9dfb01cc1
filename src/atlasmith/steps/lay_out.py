"""The atlas's UMAP."""

from pathlib import Path

from atlasmith.numerics.neighbours import neighbour_graph
from atlasmith.numerics.umap import umap
from atlasmith.parameters.base import Seeded
from atlasmith.store import load, save


def lay_out(settings: Seeded, integrated: Path, out: Path) -> None:
    """Write out/umap.h5."""
    embedding = load(integrated / "embedding.h5", "embedding")
    save(out / "umap.h5", umap=umap(neighbour_graph(embedding), embedding, settings.seed))
