"""Run one method on one view of the benchmark's cells. A failure is a result, not an error."""

import logging
from pathlib import Path

from atlasmith.benchmark.grid import Run
from atlasmith.benchmark.handover import SKIPPED, Outcome, put
from atlasmith.benchmark.watch import call_watched
from atlasmith.parameters.benchmark import RunSettings, size_in_bytes

log = logging.getLogger(__name__)


def benchmark_run(
    settings: RunSettings, run: Run, subset: Path, start: Path | None, device: str, out: Path
) -> None:
    """Raises MemoryError only if the system kills the run, so that it can be retried with more."""
    if (subset / SKIPPED).exists():
        outcome = Outcome(run=run, status="skipped", reason=(subset / SKIPPED).read_text())
    else:
        ending = call_watched(
            "atlasmith.benchmark.fits:fit_run",
            (settings, run, subset, start, device, out),
            size_in_bytes(settings.max_memory) if settings.max_memory else None,
        )
        outcome = ending.result or Outcome(run=run, status="failed", reason=ending.error)
        if outcome.status != "skipped":
            outcome.peak_memory_gb = ending.peak_bytes / 2**30
    if outcome.status != "ok":
        log.info("%s %s: %s", run.name, outcome.status, outcome.reason)
    put(out, "outcome", outcome)
