"""Which runs a benchmark has. This follows from the parameters alone, before any data is read."""

from atlasmith.methods.table import METHODS
from atlasmith.parameters.base import Settings
from atlasmith.parameters.benchmark import GridSettings, ViewSettings

GENE_SETS = (6000, 2000)
"""`full` adds the first of these that `n_hvgs` is not."""

ONCE_ONLY = ("scgen",)
"""Run on one view only, as in the paper."""


class View(Settings):
    """One way to prepare the cells: a number of variable genes, z-scored per batch or not."""

    n_genes: int
    scaled: bool

    @property
    def name(self) -> str:
        return f"{self.n_genes}_{'scaled' if self.scaled else 'unscaled'}"


class Run(Settings):
    """One method on one view."""

    name: str
    method: str
    view: View
    gpu: bool
    after: str | None
    """The run whose trained state this one starts from."""

    @property
    def outputs(self) -> dict[str, str]:
        """The name of each output, by its kind."""
        return {kind: f"{self.name}_{kind}" for kind in METHODS[self.method].outputs}


def plan_views(settings: ViewSettings) -> list[View]:
    """The first is the one that every method, and the controls, run on."""
    if settings.benchmark != "full":
        return [View(n_genes=settings.n_hvgs, scaled=False)]
    sizes = settings.n_hvgs, next(size for size in GENE_SETS if size != settings.n_hvgs)
    return [View(n_genes=size, scaled=scaled) for size in sizes for scaled in (False, True)]


def plan_runs(settings: GridSettings) -> list[Run]:
    """Every run, each listed later than the one that it continues."""
    if settings.benchmark == "none":
        return []
    views, runs = plan_views(settings), []
    for name in settings.methods:
        method = METHODS[name]
        for view in views[:1] if name in ONCE_ONLY else views:
            if view.scaled and method.uses_counts:
                continue
            after = (
                f"{method.continues}_{view.name}" if method.continues in settings.methods else None
            )
            runs.append(
                Run(
                    name=f"{name}_{view.name}",
                    method=name,
                    view=view,
                    gpu=method.uses_gpu,
                    after=after,
                )
            )
    return sorted(runs, key=lambda run: run.after is not None)
