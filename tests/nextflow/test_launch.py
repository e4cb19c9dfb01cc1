"""Help, bad input, git URLs and the files that are derived from the parameters."""

import re
import runpy
import subprocess

import pandas as pd
import pytest
from support.atlases import make_study, write_studies
from support.nextflow import ROOT, Launcher, before

from atlasmith.errors import InputError
from atlasmith.parameters.all import Parameters, public_fields
from atlasmith.steps.plan import plan


@pytest.fixture
def launcher(tmp_path):
    return Launcher(tmp_path)


def assert_short(run):
    assert len(run.output.splitlines()) < 20, run.output
    assert "Traceback" not in run.output


def test_derived_files_are_up_to_date():
    derived = runpy.run_path(str(ROOT / "scripts/write_parameter_files.py"))["derived_files"]()
    stale = [name for name, text in derived.items() if (ROOT / name).read_text() != text]
    assert not stale, "Run `make parameters`."


def test_help_lists_every_parameter_and_writes_nothing(launcher):
    listed = re.findall(r"^  --(\w+)", launcher.run("--help").output, re.M)
    assert sorted(listed) == sorted(public_fields(Parameters))
    assert not launcher.results.exists()


def test_bad_parameters_are_reported_together(launcher):
    options = ("--n_hvg", 500, "--max_memory", "lots", "--seed", "one")
    run = launcher.run("-profile", "test", *options, fails=True)
    assert_short(run)
    assert "Did you mean --n_hvgs?" in run.output
    assert "'lots' is not a size" in run.output
    assert "--seed one" in run.output


def test_bad_input_is_reported_at_once_with_the_label_map_to_fill_in(launcher):
    south = make_study(2)
    south.obs["cell_type"] = south.obs["cell_type"].map("{} of the south".format)
    sheet = write_studies(launcher.folder / "data", {"north": make_study(1), "south": south})
    sheet.write_text(sheet.read_text() + "west,gone.h5ad,,\n,nameless.h5ad,,\n")
    run = launcher.run("--input", sheet, fails=True)
    assert_short(run)
    assert f"{sheet}, row 5: study is empty" in run.output
    assert f"{sheet.parent}/gone.h5ad: no such file" in run.output
    assert "--label_map" in run.output
    assert run.ran == {"CHECK"}
    assert "basal of the south" in pd.read_csv(launcher.results / "label_map_to_fill.csv").values


def test_an_environment_with_other_code_is_refused(launcher):
    (launcher.project / "src/atlasmith/newer.py").write_text("")
    with pytest.raises(InputError, match="Rebuild the container"):
        plan("{}", {}, [], [], launcher.project / "src/atlasmith", launcher.folder)


def test_a_git_url_runs_to_the_end_though_a_method_fails(launcher):
    git = ["git", "-C", launcher.project, "-c", "user.name=t", "-c", "user.email=t@example.org"]
    (launcher.project / ".gitignore").write_text("__pycache__/\n")
    for words in (["init", "-q", "-b", "main"], ["add", "."], ["commit", "-q", "-m", "All"]):
        subprocess.run([*git, *words], check=True)
    subprocess.run([*git, "clone", "-q", "--bare", ".", "../atlasmith.git"], check=True)
    # On new versions these words arrive as text, and any text is true.
    options = ("--gpu", "false", "--extended_atlas", "false", "--methods", "scvi,scanvi")
    run = launcher.run(
        *("-r", "main", "-stub-run", "-profile", "test", *options),
        project=f"file:{launcher.folder}/atlasmith.git",
        config=before(BENCHMARK_TRAIN="meta.name.startsWith('scvi') ? 'exit 9' : ''"),
    )
    assert str(launcher.folder / "assets") in (run.folder("PLAN") / ".command.run").read_text()
    planned = (run.folder("PLAN") / "out/plan.json").read_text()
    assert '"extended_atlas": false' in planned
    assert "cuda" not in planned
    assert "BENCHMARK_SCORE scanvi_2000_unscaled" in run.ran
    assert (launcher.results / "stub/report.html").exists()


def test_every_script_that_a_process_names_can_be_run():
    named = {n for m in ROOT.glob("modules/*.nf") for n in re.findall(r"\w+\.py", m.read_text())}
    assert named == {p.name for p in ROOT.glob("bin/*.py") if p.stat().st_mode & 0o100}
