"""Splitting a study into datasets by the covariates that pass the split test."""

import logging
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from atlasmith.harmonise.columns import combinations
from atlasmith.harmonise.split_test import split_test
from atlasmith.harmonise.study import Study
from atlasmith.inputs.samplesheet import study_row
from atlasmith.inputs.study_counts import StudyCounts
from atlasmith.numerics.pca import streamed_pca
from atlasmith.parameters.studies import SplitSettings

log = logging.getLogger(__name__)

TEST_COLUMNS = "study covariate values samples score shuffles z p result decision".split()  # noqa: SIM905


def split_study(
    study: Study, counts: StudyCounts, tested: np.ndarray, settings: SplitSettings
) -> tuple[pd.Categorical, pd.DataFrame, pd.DataFrame]:
    """Each cell's dataset, the tests, and their shuffles. `tested` marks the cells to test on."""
    order = study_row(study.rows).split or "test"
    rows = np.flatnonzero(tested)
    scores = None
    chosen, tests, shuffles = {}, [], []
    for name, covariate in study.split_by.items():
        known = covariate.notna().to_numpy()[rows]
        pairs = pd.DataFrame({"sample": study.cells["sample"], "value": covariate}).iloc[
            rows[known]
        ]
        test = {"study": study.name, "covariate": name, "values": pairs["value"].nunique()}
        result = "one value"
        if test["values"] > 1:
            scores = _components(study, counts, rows, settings.seed) if scores is None else scores
            # A sample with two values is two libraries, and each is shuffled whole.
            samples, codes = combinations(pairs)
            outcome = split_test(
                scores[known],
                codes,
                pd.factorize(samples["value"])[0],
                settings.split_shuffles,
                settings.split_rule == "z_score",
                settings.seed,
            )
            result = {True: "effect", False: "no effect", None: "untestable"}[outcome.splits]
            test |= {"samples": len(samples), "shuffles": len(outcome.shuffled)}
            test |= {"score": outcome.score, "z": outcome.z, "p": outcome.p}
            shuffles += [(study.name, name, score) for score in outcome.shuffled]
        if order == "always" or (order == "test" and result == "effect"):
            chosen[name] = covariate
        elif order == "test" and result == "untestable":
            log.warning(
                f"{study.name}: {test['samples']} samples are too few to test {name!r}, so the "
                "study is not split by it. Set `split` to `always` or `never` in the samplesheet."
            )
        tests.append(test | {"result": result, "decision": "split" if name in chosen else "whole"})
    values, codes = combinations(pd.DataFrame({"": study.cells["study"], **chosen}))
    names = ["_".join(row.dropna()) for _, row in values.iterrows()]
    return (
        pd.Categorical(names).take(codes),
        pd.DataFrame(tests, columns=TEST_COLUMNS).astype({"samples": "Int64", "shuffles": "Int64"}),
        pd.DataFrame(shuffles, columns=["study", "covariate", "score"]),
    )


def _components(study: Study, counts: StudyCounts, rows: np.ndarray, seed: int) -> np.ndarray:
    """50 components of counts scaled to the median total, with no logarithm, as in the paper.

    A gene that some file does not list is left out: its zeros would pass for an effect.
    """
    median = np.float32(study.cells["total_counts"].iloc[rows].median())

    def blocks(subset: np.ndarray | None) -> Iterator[sparse.csr_matrix]:
        for block in counts.blocks(rows if subset is None else rows[subset], counts.in_every_file):
            scale = median / np.maximum(np.asarray(block.sum(axis=1)).ravel(), 1)
            block.data = block.data * np.repeat(scale.astype(np.float32), np.diff(block.indptr))
            yield block.astype(np.float32)

    return streamed_pca(blocks, len(rows), 50, seed).scores
