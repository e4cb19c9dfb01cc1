"""The metrics. Adding one is one file and one row here. Higher is better for all of them."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Metric:
    title: str
    group: Literal["batch", "biology"]
    function: str
    """Named as module:function. It takes an `Evidence` and may raise `NotApplicable`."""
    needs: str
    """Words of `evidence.NEEDS`; where one is not met, the metric is missing for that reason."""
    hlca: bool = False
    """One of the paper's twelve, which make up `hlca_score`."""
    scored: bool = False
    """Part of `score`. It works on graphs, and its function also takes the cells to grade."""


# fmt: off
METRICS: dict[str, Metric] = {
    "pcr_batch": Metric(
        "PCR batch", "batch", "atlasmith.metrics.pcr:pcr_batch",
        "batches coordinates expression", hlca=True),
    "asw_batch": Metric(
        "Batch ASW", "batch", "atlasmith.metrics.silhouette:asw_batch",
        "batches labels coordinates", hlca=True),
    "ilisi": Metric(
        "iLISI", "batch", "atlasmith.metrics.lisi:ilisi",
        "batches", hlca=True),
    "graph_connectivity": Metric(
        "Graph connectivity", "batch", "atlasmith.metrics.connectivity:graph_connectivity",
        "labels", hlca=True, scored=True),
    "nmi": Metric(
        "NMI", "biology", "atlasmith.metrics.clustering:nmi",
        "labels types", hlca=True, scored=True),
    "ari": Metric(
        "ARI", "biology", "atlasmith.metrics.clustering:ari",
        "labels types", hlca=True, scored=True),
    "asw_label": Metric(
        "Label ASW", "biology", "atlasmith.metrics.silhouette:asw_label",
        "labels types coordinates", hlca=True),
    "isolated_f1": Metric(
        "Isolated label F1", "biology", "atlasmith.metrics.clustering:isolated_f1",
        "labels types isolated", hlca=True, scored=True),
    "isolated_asw": Metric(
        "Isolated label ASW", "biology", "atlasmith.metrics.silhouette:isolated_asw",
        "labels types isolated coordinates", hlca=True),
    "clisi": Metric(
        "cLISI", "biology", "atlasmith.metrics.lisi:clisi",
        "labels types", hlca=True, scored=True),
    "cell_cycle": Metric(
        "Cell cycle", "biology", "atlasmith.metrics.cell_cycle:cell_cycle",
        "coordinates expression", hlca=True),
    "hvg_overlap": Metric(
        "HVG overlap", "biology", "atlasmith.metrics.hvg_overlap:hvg_overlap",
        "features expression", hlca=True),
    "kbet": Metric(
        "kBET", "batch", "atlasmith.metrics.kbet:kbet",
        "batches labels"),
    "bras": Metric(
        "BRAS", "batch", "atlasmith.metrics.silhouette:bras",
        "batches labels coordinates"),
    "cilisi": Metric(
        "CiLISI", "batch", "atlasmith.metrics.lisi:cilisi",
        "batches labels", scored=True),
    "trajectory": Metric(
        "Trajectory", "biology", "atlasmith.metrics.trajectory:trajectory",
        "pseudotime"),
    "scgraph": Metric(
        "scGraph", "biology", "atlasmith.metrics.scgraph:scgraph",
        "labels types coordinates expression"),
    "relations": Metric(
        "Type relations", "biology", "atlasmith.metrics.relations:relations",
        "labels types expression", scored=True),
}
# fmt: on

HLCA = [name for name, metric in METRICS.items() if metric.hlca]
SCORED = [name for name, metric in METRICS.items() if metric.scored]
