"""Turn parameters and a samplesheet into the JSON that drives Nextflow."""

import json
import posixpath
import re
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from atlasmith.benchmark.grid import plan_runs
from atlasmith.engine import planning
from atlasmith.engine.digest import package_digest, step_digest
from atlasmith.engine.publish import check_outdir
from atlasmith.errors import InputError
from atlasmith.inputs.samplesheet import by_study, read_samplesheet
from atlasmith.parameters.all import Parameters, parse


def plan(
    given: str,
    samplesheet: dict[str, str],
    present: list[str],
    earlier: list[str],
    source: Path,
    out: Path,
) -> None:
    """Write out/plan.json.

    `given` is the parameters as JSON, with absolute paths; `samplesheet` has the sheet's `path`
    here. `present` and `earlier` describe the results folder, as `check_outdir` takes them.
    `source` is the pipeline's own copy of this package.
    """
    if package_digest(source) != package_digest():
        raise InputError(
            "The atlasmith package that tasks would run differs from this pipeline's src/. "
            "Rebuild the container or environment from this revision, or run the revision that "
            "it was built from (-r)."
        )
    parameters = parse(Parameters, json.loads(given))
    planning.check_environment(parameters)
    rows = read_samplesheet(samplesheet["path"], posixpath.dirname(parameters.input))
    inputs = [*planning.path_parameters(parameters).values(), *planning.row_files(rows)]
    check_outdir(
        parameters.outdir, "map" if parameters.reference else "build", present, earlier, inputs
    )

    def job(step: str, files: list[str] | None = None, **own: Any) -> dict[str, Any]:
        arguments = shared[step] | own
        files = [*(files or []), *planning.path_parameters(arguments["settings"]).values()]
        return arguments | {"code": digests[step], "files": list(dict.fromkeys(files))}

    shared = planning.step_arguments(parameters)
    digests = {step: step_digest(step) for step in shared}
    # Without its line number a row stays the same when another is inserted above it.
    studies = by_study([row.model_copy(update={"line": None}) for row in rows])
    jobs: dict[str, Any] = {step: job(step) for step in shared}
    jobs["check"] = job("check", planning.row_files(rows), rows=rows)
    jobs["read"] = [
        {
            "key": row.key,
            "name": _tag(f"{study} {posixpath.basename(row.path)}"),
            "study": own[0].key,
            "files": len(own),
            "job": job("read", planning.row_files([row]), row=row),
        }
        for study, own in studies.items()
        for row in own
    ]
    jobs["prepare"] = [
        {
            "key": own[0].key,
            "name": _tag(study),
            "order": order,
            "parts": [row.key for row in own],
            "job": job("prepare", [r.sample_metadata for r in own if r.sample_metadata], rows=own),
        }
        for order, (study, own) in enumerate(studies.items())
    ]
    jobs["benchmark_run"] = [
        job("benchmark_run", run=run) | ({} if run.gpu else {"device": "cpu"})
        for run in plan_runs(parameters)
    ]
    result = {"parameters": parameters, "jobs": jobs}
    (out / "plan.json").write_text(json.dumps(to_jsonable_python(result), indent=1))


def _tag(name: str) -> str:
    """Nextflow writes a task's tag into shell scripts and job names."""
    return re.sub(r"[^A-Za-z0-9._-]+", "_", name)[:60]
