"""Which sections the page has, and in what order."""

from collections.abc import Callable, Iterator

from atlasmith.report.blocks import Block, Section, Table
from atlasmith.report.drawing import style
from atlasmith.report.results import Results
from atlasmith.report.sections import (
    annotation,
    atlas,
    benchmark,
    filters,
    mapping,
    methods,
    size_factors,
    studies,
    training,
)

SECTIONS: dict[str, tuple[str, Callable[[Results], Iterator[Block]]]] = {
    "mapping": ("Mapped cells", mapping.mapped_cells),
    "atlas": ("Cell types", atlas.cell_types),
    "labels": ("Label checks", annotation.label_checks),
    "clusters": ("Clusters", annotation.clusters),
    "covariates": ("Covariates", annotation.covariates),
    "benchmark": ("Benchmark", benchmark.benchmark),
    "filters": ("Quality control", filters.quality_control),
    "genes": ("Genes", studies.genes),
    "samples": ("Samples", studies.samples),
    "splits": ("Split tests", studies.split_tests),
    "doublets": ("Doublets", studies.doublets),
    "seqwell": ("Seq-Well", studies.seqwell),
    "size-factors": ("Size factors", size_factors.size_factors),
    "training": ("Training", training.training),
    "methods": ("Methods", methods.methods),
}


def build_sections(results: Results) -> list[Section]:
    """Tables with no rows are left out, and so are sections with nothing in them."""
    with style():
        sections = [
            Section(key, title, [block for block in write(results) if not _is_empty(block)])
            for key, (title, write) in SECTIONS.items()
        ]
    used = {block.file for one in sections for block in one.blocks if isinstance(block, Table)}
    others = [results.shown(name, name, folded=True) for name in results.texts if name not in used]
    sections.append(Section("tables", "Other tables", [t for t in others if not _is_empty(t)]))
    return [section for section in sections if section.blocks]


def _is_empty(block: Block) -> bool:
    return isinstance(block, Table) and block.rows.empty
