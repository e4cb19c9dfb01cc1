"""What keeps a small run short: few imports, kernels compiled once, and no stray threads."""

import json
import os
import subprocess
import sys

import pytest

from atlasmith.engine.planning import STEP_SETTINGS

NETWORKS = {"torch", "scvi", "lightning"}
PLOTS = {"matplotlib", "plotly"}
NEVER_AT_START = {"scanpy", "sklearn", "umap", "harmonypy", "rpy2"}


def answer(program, **environment):
    command = [sys.executable, "-c", f"import json, sys\n{program}\nprint(json.dumps(answer))"]
    run = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


@pytest.mark.parametrize(
    ("steps", "unwanted"),
    [
        (sorted({"plan", *STEP_SETTINGS} - {"map_study", "report"}), NETWORKS | PLOTS),
        (["report"], NETWORKS),
        (["plan"], {"numba", "anndata"}),
    ],
    ids=["most", "report", "plan"],
)
def test_a_step_starts_without_libraries_that_it_may_not_need(steps, unwanted):
    loaded = answer(
        "from atlasmith.engine.execute import step_function\n"
        f"[step_function(name) for name in {steps}]\n"
        "answer = list(sys.modules)"
    )
    assert f"atlasmith.steps.{steps[0]}" in loaded
    assert not set(loaded) & (unwanted | NEVER_AT_START)


USE_KERNELS = """
import gc, numba, numpy as np
from scipy import sparse
import atlasmith
from atlasmith.numerics.leiden import leiden
from atlasmith.numerics.neighbours import neighbour_graph
from atlasmith.numerics.pca import pca
from atlasmith.numerics.umap import umap

counts = sparse.csr_matrix(np.random.default_rng(0).poisson(1, (120, 200)))
points = pca(counts, 5).scores
graph = neighbour_graph(points)
umap(graph, points)
atlasmith.size_factors(counts, leiden(graph, 0.01))
kernels = [each for each in gc.get_objects() if type(each) is numba.core.registry.CPUDispatcher]
stats = {each.__name__: each.stats for each in kernels if each.__module__.startswith("atlasmith")}
answer = {
    kind: [name for name in stats if getattr(stats[name], kind)]
    for kind in ("cache_hits", "cache_misses")
}
"""


def test_a_second_process_compiles_nothing():
    answer(USE_KERNELS)
    again = answer(USE_KERNELS)
    assert {"_gather", "_push", "_pool_medians"} <= set(again["cache_hits"])
    assert not again["cache_misses"]


def test_every_pool_keeps_to_the_threads_of_the_task():
    threads = answer(
        "from atlasmith.engine.threads import limit_new_process\n"
        "limit_new_process(1)\n"
        "import numba, scipy.linalg, threadpoolctl, torch\n"
        "from atlasmith.numerics.threads import thread_count\n"
        "answer = [pool['num_threads'] for pool in threadpoolctl.threadpool_info()]\n"
        "answer += [numba.get_num_threads(), torch.get_num_threads(), thread_count()]",
        OMP_NUM_THREADS="2",
        NUMBA_NUM_THREADS="2",
    )
    assert len(threads) > 3 and set(threads) == {1}
