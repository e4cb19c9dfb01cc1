"""What -resume redoes, and what a failure leaves. Stubs are cached as real tasks are."""

import os
from types import SimpleNamespace

import pytest
from support.nextflow import Launcher, before, contents

FILES = (
    *("a.h5ad", "b.h5ad", "new.h5ad", "odd $name.h5ad", "store.zarr/zarr.json", "store.zarr/X/c/0"),
    *("tenx/matrix.mtx", "tenx/genes.tsv", "tenx/barcodes.tsv", "tenx/reads.bam"),
    *("G.mtx.gz", "G_barcodes.txt.gz", "G.features.tsv"),
)
ROWS = ("a,a.h5ad", "b,b.h5ad", "c,tenx", "d,store.zarr", "e,G.mtx.gz", "f,odd $name.h5ad")
OPTIONS = ("-stub-run", "-resume", "--input", "data/sheet.csv", "--methods", "harmony,scvi")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def processes(run):
    return {name.split()[0] for name in run.ran}


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    launcher = Launcher(tmp_path_factory.mktemp("resume"))
    data, source = launcher.folder / "data", launcher.project / "src/atlasmith"
    results = launcher.results / "stub"
    for name in FILES:
        write(data / name, "old")
    write(data / "sheet.csv", "\n".join(["study,path", *ROWS]))
    write(launcher.results / "atlas.h5ad", "real")
    first = launcher.run(*OPTIONS)

    write(data / "sheet.csv", "\n".join(["study,path", "new,new.h5ad", *ROWS]))
    for name in ("b.h5ad", "tenx/matrix.mtx", "store.zarr/X/c/0", "G_barcodes.txt.gz", FILES[3]):
        write(data / name, "new")
    inputs_changed = launcher.run(*OPTIONS)

    options = (*OPTIONS, "--max_epochs", 7)
    training_changed = launcher.run(*options)

    for name in ("report/data/page.css", "report/page.py", "annotate/markers.py"):
        write(source / name, (source / name).read_text() + "\n")
    write(results / "benchmark/old/stale.csv", "from an earlier run")
    write(results / "notes.txt", "the user's")
    with (results / "pipeline_info/files.txt").open("a") as manifest:
        manifest.write("benchmark/old/stale.csv\n")
    code_changed = launcher.run(*options)

    write(results / "atlas.h5ad", "the earlier atlas")
    return SimpleNamespace(**locals(), published=contents(results))


def test_a_stub_run_leaves_real_results_alone(story):
    assert (story.launcher.results / "atlas.h5ad").read_text() == "real"


def test_a_folder_is_staged_as_the_files_that_matter(story):
    def staged(task):
        return {path.resolve().name for path in story.first.folder(task).glob("staged*")}

    assert staged("READ c_tenx") == {"matrix.mtx", "genes.tsv", "barcodes.tsv"}
    assert staged("READ e_G.mtx.gz") == {"G.mtx.gz", "G_barcodes.txt.gz", "G.features.tsv"}


def test_only_new_and_overwritten_files_are_read_again(story):
    for process in ("READ", "PREPARE"):
        redone = (name for name in story.inputs_changed.ran if name.startswith(process))
        assert {name.split()[1].split("_")[0] for name in redone} == {"new", *"bcdef"}


def test_a_training_parameter_redoes_nothing_before_training(story):
    assert "INTEGRATE" in story.training_changed.ran
    assert not processes(story.training_changed) & {
        *("READ", "PREPARE", "MERGE", "NORMALISE", "SELECT_GENES", "BENCHMARK_SUBSET")
    }


def test_a_change_to_code_redoes_the_steps_that_use_it_and_trains_nothing(story):
    assert story.code_changed.ran == {"ANNOTATE", "ASSEMBLE", "REPORT"}


def test_a_rerun_removes_stale_results_and_nothing_else(story):
    assert not (story.results / "benchmark").exists()
    assert story.published["notes.txt"] == b"the user's"


def test_a_full_disk_harms_no_earlier_result(story):
    """A limit on the size of files stands in for the disk."""
    os.truncate(story.code_changed.folder("ASSEMBLE") / "out/results/atlas.h5ad", 2**25)
    run = story.launcher.run(*story.options, fails=True, largest_file=2**24)
    assert "Earlier results there are unharmed" in run.output
    assert contents(story.results) == story.published


@pytest.mark.parametrize("config", ["", "process.errorStrategy = 'ignore'"])
def test_a_failed_final_model_fails_the_run_even_if_told_to_ignore_errors(story, config):
    options = (*OPTIONS, "--benchmark", "none", "--max_epochs", 8)
    run = story.launcher.run(*options, fails=True, config=before(INTEGRATE="'exit 1'") + config)
    assert [task["status"] for task in run.attempts("INTEGRATE")] == ["FAILED"]
    assert ("nothing was published" in run.output) == bool(config)
    assert contents(story.results) == story.published
