"""What was done to each study: genes matched, samples, split tests and recipes."""

from collections.abc import Iterator

import numpy as np

from atlasmith.report.blocks import Block, shortened
from atlasmith.report.colours import BLUE, GREY, RED
from atlasmith.report.drawing import MAX_PANELS, finished, legend, panels, some_of
from atlasmith.report.results import Results


def genes(results: Results) -> Iterator[Block]:
    note = (
        "Matched genes have a known id or symbol; the others merge by their name alone. Renamed "
        "ones took the symbol that the atlas uses, and those that collided were summed."
    )
    yield results.shown("qc/genes.csv", "Genes matched per study", note)
    yield results.shown("qc/variable_genes.csv", "Variable genes that a study does not list")
    yield results.shown("qc/gene_changes.csv", "Genes renamed, summed or lost", folded=True)


def samples(results: Results) -> Iterator[Block]:
    yield results.shown("qc/samples.csv", "One row a sample")
    note = "Rows of the sample table disagree on these, so the atlas has no value for them."
    yield results.shown("qc/sample_conflicts.csv", "Conflicting entries", note)


def split_tests(results: Results) -> Iterator[Block]:
    tests, shuffles = results.table("qc/split_tests.csv"), results.table("qc/split_shuffles.csv")
    if tests.empty:
        return
    yield (
        "A study is split into datasets when a covariate, such as its chemistry, explains more of "
        "its variance than it does when shuffled among the samples."
    )
    scored = tests.dropna(subset="score")
    if len(shown := scored.sort_values("p", kind="stable").head(MAX_PANELS)):
        canvas, grid = panels(len(shown), 3, 2.6, 1.3, (0.7, 1))
        for axes, test in zip(grid, shown.itertuples(), strict=True):
            own = (shuffles["study"] == test.study) & (shuffles["covariate"] == test.covariate)
            scores = shuffles["score"][own]
            edges = np.linspace(0, 1.08 * max(scores.max(), test.score, 1e-6), 31)
            axes.stairs(*np.histogram(scores, edges), fill=True, color="#aab3bf")
            axes.axvline(test.score, color=RED, linewidth=2)
            by_z = results.parameters.get("split_rule") == "z_score" and not np.isnan(test.z)
            evidence = f"z = {test.z:.1f}" if by_z else f"p = {test.p:.2g}"
            verdict = "split" if test.decision == "split" else "kept whole"
            axes.set_title(
                f"{shortened(test.study, 26)}: {shortened(test.covariate, 18)}\n"
                f"{test.result} ({evidence}), {verdict}"
            )
            axes.set(xlabel="Share of variance explained", ylabel="Shuffles")
            axes.locator_params(nbins=4)
            axes.locator_params("y", integer=True)
        caption = "The real covariate (red line) against its shuffles (grey)"
        yield finished(canvas, "split_tests", caption + some_of(len(shown), len(scored), "tests"))
    yield results.shown("qc/split_tests.csv", "Tests")


def doublets(results: Results) -> Iterator[Block]:
    samples = results.table("qc/doublets.csv")
    histograms = results.table("qc/doublet_histogram.csv")
    if len(histograms):
        by_sample = histograms.groupby(["study", "sample"])
        scored = samples[samples["status"] != "too few cells"]
        doubtful_first = scored["status"].isin(["ok", "given"]).argsort(kind="stable")
        shown = scored.iloc[doubtful_first[: MAX_PANELS // 2]]
        canvas, grid = panels(len(shown), 4, 2.15, 1, (0.3, 0.75))
        for axes, sample in zip(grid, shown.itertuples(), strict=True):
            bins = by_sample.get_group((sample.study, sample.sample))
            edges = np.linspace(0, 1, len(bins) + 1)
            # Doublets are few, and a square root keeps them in sight beside the singlets' peak.
            observed, simulated = (
                np.sqrt(bins[k] / bins[k].max()) for k in ("observed", "simulated")
            )
            axes.stairs(observed, edges, fill=True, color=GREY)
            axes.stairs(simulated, edges, color=BLUE)
            verdict = sample.status
            if not np.isnan(sample.threshold):
                axes.axvline(sample.threshold, color=RED)
                verdict = f"{sample.rate:.1%} over {sample.threshold:.2f}: {verdict}"
            name = shortened(f"{sample.study}: {sample.sample}", 32)
            axes.set_title(f"{name}\n{verdict}", size=8.5)
            axes.set(xlim=(0, 1), yticks=[])
        legend(canvas, {"cells": GREY, "simulated doublets": BLUE, "threshold": RED})
        caption = (
            "Scrublet scores per sample, doubtful ones first, with heights on a square-root scale. "
            "A sound threshold lies in the valley of the simulated doublets"
        )
        yield finished(canvas, "doublets", caption + some_of(len(shown), len(scored), "samples"))
    yield results.shown("qc/doublets.csv", "Doublets per sample")


def seqwell(results: Results) -> Iterator[Block]:
    note = "The cells that pass each reading of the mitochondrial and intronic rule."
    yield results.shown("qc/seqwell_rule.csv", "Keep rule", note)
    note = "A cluster is proposed from these figures, but removed only through drop_clusters."
    yield results.shown("qc/seqwell_clusters.csv", "First round of clusters", note)
