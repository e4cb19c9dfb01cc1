"""Checks that need every study at once: parameters that name nothing, and ambiguous ids."""

from collections import Counter
from typing import Any

from atlasmith.harmonise.columns import listing
from atlasmith.harmonise.conditions import mentions
from atlasmith.harmonise.findings import Findings
from atlasmith.harmonise.name_lists import unmatched
from atlasmith.harmonise.references import References
from atlasmith.harmonise.sample_table import rows_for
from atlasmith.harmonise.study import Study
from atlasmith.inputs.tables import text_key
from atlasmith.parameters.studies import CheckSettings


def check_names(
    studies: list[Study], references: References, settings: CheckSettings, findings: Findings
) -> None:
    """A misspelt name would silently do nothing. The paper's own names may be absent."""
    nodes = references.label_map.tree.nodes.values() if references.label_map else []
    branches = {name for node in nodes for name in node}
    labels = branches.union(*(study.cells["original_label"].cat.categories for study in studies))
    conditions = set().union(*(study.conditions for study in studies))
    donors = Counter(d for study in studies for d in study.cells["donor"].dropna().unique())
    shared = {donor for donor, n_studies in donors.items() if n_studies > 1}
    covariates = {name for study in studies for name in study.split_by}

    def require(parameter: str, absent: list[str], kind: str, present: set[str]) -> None:
        field = CheckSettings.model_fields[parameter]
        extra: Any = field.json_schema_extra or {}
        papers = extra.get("hlca", field.default)
        if absent := [name for name in absent if name not in papers]:
            there = f"There are: {listing(sorted(present), 40)}." if present else "There are none."
            findings.problems.append(f"--{parameter}: {listing(absent)} matches no {kind}. {there}")

    require("drop_labels", unmatched(settings.drop_labels, labels), "label", labels)
    for name in ("coarse_labels", "benchmark_coarse_labels"):
        require(name, unmatched(getattr(settings, name), branches), "branch of the map", branches)
    absent = [t for t in settings.exclude_conditions if not any(mentions(c, t) for c in conditions)]
    require("exclude_conditions", absent, "sample's condition", conditions)
    absent = [donor for donor in settings.shared_donors if donor not in (*shared, "all")]
    require("shared_donors", absent, "donor id that several studies use", shared)
    absent = [key for key in settings.split_key if key not in covariates]
    require("split_key", absent, "column of a study without given datasets", covariates)
    if all(study.excluded.all() for study in studies):
        findings.problems.append("--exclude_conditions leaves no donor in the core. Shorten it.")


def check_sample_ids(
    studies: list[Study], references: References, settings: CheckSettings, findings: Findings
) -> None:
    """A row of `--sample_metadata` must belong to one study."""
    table = references.sample_tables.get(settings.sample_metadata or "")
    if table is None:
        return
    samples = {study.name: list(study.cells["sample"].unique()) for study in studies}
    if not any(len(rows_for(table, *own).index) for own in samples.items()):
        findings.problems.append(
            f"{settings.sample_metadata}: no row matches a study and sample. It has the samples "
            f"{listing(table['sample'], 5)}; the cells have "
            f"{listing((name for names in samples.values() for name in names), 5)}. Make the ids "
            "match, or give `sample` or `sample_key` in the samplesheet."
        )
    open_rows = table[["study", "sample"]].assign(id=table["sample"])[table["study"] == ""]
    users = Counter(
        name for own in samples.items() for name in set(rows_for(open_rows, *own)["id"])
    )
    if ambiguous := [name for name, n_studies in users.items() if n_studies > 1]:
        findings.problems.append(
            f"{settings.sample_metadata}: several studies have the samples {listing(ambiguous)}. "
            "Say whose each row is in a `study` column."
        )
    known = {"", *map(text_key, samples)}
    if strangers := [name for name in table["study"] if text_key(name) not in known]:
        findings.notes.append(
            f"The sample table has rows for {listing(strangers)}, which the samplesheet lacks."
        )
