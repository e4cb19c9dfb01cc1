"""The atlas's neighbour graph and UMAP."""

from pathlib import Path

from atlasmith.numerics.neighbours import connectivities, neighbour_matrix, self_neighbours
from atlasmith.numerics.umap import umap
from atlasmith.parameters.base import Seeded
from atlasmith.store import load, save

NEIGHBOURS = 15
"""As in scanpy, the cell itself counts."""


def lay_out(settings: Seeded, integrated: Path, out: Path) -> None:
    """Write out/umap.h5, with the graph as `scanpy.pp.neighbors` leaves it."""
    embedding = load(integrated / "embedding.h5", "embedding")
    found, lengths = self_neighbours(embedding, NEIGHBOURS)
    graph = connectivities(found, lengths)
    distances = neighbour_matrix(found[:, 1:], lengths[:, 1:], len(found))
    parameters = {"n_neighbors": found.shape[1], "method": "umap", "metric": "euclidean"}
    save(
        out / "umap.h5",
        umap=umap(graph, embedding, settings.seed),
        obsp={"connectivities": graph, "distances": distances},
        neighbors={
            "connectivities_key": "connectivities",
            "distances_key": "distances",
            "params": parameters | {"use_rep": "X_integrated", "random_state": settings.seed},
        },
    )
