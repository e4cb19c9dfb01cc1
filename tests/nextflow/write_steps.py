"""Write what the nf-tests of single processes start from: one tiny build's jobs and folders."""

import json
import shutil
import sys
from pathlib import Path
from unittest.mock import patch

ROOT = Path(__file__).parent.parent.parent
STEPS = ROOT / ".nf-test-steps"
PARAMETERS = {
    "max_epochs": 2,
    "n_hvgs": 200,
    "methods": "harmony,scvi",
    "exclude_conditions": "asthma",
    "max_cpus": 1,
}


def keep(results, _outdir):
    """Stands in for publishing: folders are named read_1, read_2, merge_1 and so on."""
    for folder in (path.parent for path in results):
        name = folder.name.lstrip("0123456789_")
        shutil.copytree(folder, STEPS / f"{name}_{len(list(STEPS.glob(f'{name}_[0-9]'))) + 1}")


def write_job(name, job):
    (STEPS / f"{name}.json").write_text(json.dumps(job | {"staged": job["files"]}))


def main():
    from support.atlases import make_study, write_studies

    from atlasmith import build
    from atlasmith.engine.digest import PACKAGE
    from atlasmith.steps.plan import plan

    shutil.rmtree(STEPS, ignore_errors=True)
    studies = {"north": make_study(1), "south": make_study(2), "west": make_study(3, 60)}
    sheet = str(write_studies(STEPS, studies, condition=["healthy", "healthy", "asthma"]))
    with patch("atlasmith.engine.publish.publish", keep):
        build(sheet, STEPS / "results", **PARAMETERS)
    given = json.dumps(PARAMETERS | {"input": sheet})
    request = {"given": given, "paths": {"input": sheet}, "present": [], "earlier": []}
    plan(**request, source=PACKAGE, out=STEPS)
    write_job("plan_1", request | {"files": [sheet]})
    for step, jobs in json.loads((STEPS / "plan.json").read_text())["jobs"].items():
        for number, job in enumerate(jobs if isinstance(jobs, list) else [jobs], 1):
            write_job(f"{step}_{number}", job.get("job", job))


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT / "tests"))
    main()
