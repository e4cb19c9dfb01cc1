"""How the final model, or each mapped study, was trained."""

from collections.abc import Iterator

from atlasmith.report.blocks import Block, heading, shortened
from atlasmith.report.colours import BLUE, GREEN, GREY, RED
from atlasmith.report.drawing import MAX_PANELS, finished, legend, panels, some_of
from atlasmith.report.results import Results


def training(results: Results) -> Iterator[Block]:
    history = results.table("qc/training.csv")
    if history.empty:
        return
    # A run starts wherever the epochs start again.
    runs = [run for _, run in history.groupby((history["epoch"].diff() != 1).cumsum())]
    curves = [(run, key) for run in runs for key in ("loss", "value") if key in run.dropna(axis=1)]
    shown = curves[: MAX_PANELS // 2]
    canvas, grid = panels(len(shown), 4, 1.7, 1.4, (0.75, 0.8))
    for axes, (run, key) in zip(grid, shown, strict=True):
        first = run.iloc[0]
        axes.plot(run["epoch"], run[key], color=BLUE if key == "loss" else GREEN, linewidth=1.3)
        best = run[run["best"]]
        axes.plot(best["epoch"], best[key], "o", color=RED, markersize=4)
        if "value" in run.dropna(axis=1):
            for epoch in run["epoch"][run["learning_rate"].diff() < 0]:
                axes.axvline(epoch, color=GREY, linewidth=1, zorder=0)
        measure = heading(first["metric"]) if key == "value" else "Training loss"
        axes.set(title=shortened(first["phase"], 28), xlabel="Epoch", ylabel=measure)
        axes.locator_params("x", nbins=4, integer=True, min_n_ticks=1)
    marks, caption = {"the state that was kept": RED}, "Each phase's loss"
    if any(key == "value" for _, key in shown):
        marks["learning rate lowered"] = GREY
        caption += ", and the measure that stops it. For the ELBO, lower is better"
    legend(canvas, marks)
    yield finished(canvas, "training", caption + some_of(len(shown), len(curves), "curves"))
