"""Parameters of checking, cleaning and harmonising the studies."""

from typing import Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from atlasmith.parameters.base import Batched, Clustered, File, Names, Pseudotimed, Seeded, Settings
from atlasmith.parameters.genes import GeneSettings

_STROMA = ("Fibroblast lineage", "Mesothelium", "Smooth muscle")
HLCA_COARSE_LABELS = ("Lymphatic EC", *_STROMA, "Proliferating cells")
HLCA_BENCHMARK_COARSE_LABELS = ("Blood vessels", *_STROMA)
HLCA_DROP_LABELS = ("Unicorns and artifacts", "Erythrocytes")
HLCA_EXCLUDED_CONDITIONS = ("asthma", "fibrosis")
HLCA_CORE_CONDITIONS = (
    "healthy",
    "normal",
    "unknown",
    "carcinoid (non-tumor tissue)",
    "non-small cell lung cancer (non-tumor tissue)",
    "acute pneumonia, sample from unaffected tissue",
    "acute pneumonia, left lung, lower lobe, sample from unaffected tissue",
    "had TB as a child (fully treated)",
    "worsening respiratory function prior to arrest",
)


class LabelSettings(Settings):
    label_map: File = Field(
        None, description="A table that maps each study's labels to shared ones or to a hierarchy."
    )
    label_level: int = Field(
        3, ge=1, description="The level of the hierarchy that gives the integration label."
    )
    coarse_labels: Names = Field(
        HLCA_COARSE_LABELS,
        description="Branches of the hierarchy that are one integration label each.",
    )
    benchmark_coarse_labels: Names = Field(
        HLCA_BENCHMARK_COARSE_LABELS,
        description="Branches of the hierarchy that are one label each in the benchmark.",
    )
    drop_labels: Names = Field(
        (),
        description="Remove cells with these labels, whether original or at any level.",
        json_schema_extra={"hlca": list(HLCA_DROP_LABELS)},
    )


class SampleSettings(Settings):
    sample_metadata: File = Field(
        None, description="A table with one row a sample, joined on study and sample."
    )
    anatomy_map: File = Field(
        None, description="A table of anatomical sites that replaces the bundled lung table."
    )
    dissociation_map: File = Field(
        None, description="A table that gives the enzyme and minutes of each dissociation protocol."
    )
    exclude_conditions: Names = Field(
        (),
        description="Keep out of the core every donor with a condition that mentions one of these.",
        json_schema_extra={"hlca": list(HLCA_EXCLUDED_CONDITIONS)},
    )
    core_conditions: Names = Field(
        (),
        description="Conditions allowed in the core; if given, one in neither list stops the run.",
        json_schema_extra={"hlca": list(HLCA_CORE_CONDITIONS)},
    )


class SplitSettings(Seeded):
    split_key: Names = Field(
        (),
        description="Sample covariates to test for a split, in every study that has them.",
        json_schema_extra={"hlca": ["platform", "processing_site"]},
    )
    split_rule: Literal["p_value", "z_score"] = Field(
        "p_value",
        description="Split a study at p < 0.05, or as the paper does at z > 1.5 before cell QC.",
        json_schema_extra={"hlca": "z_score"},
    )
    split_shuffles: int = Field(
        1000,
        ge=2,
        le=100_000,
        description="The most shuffles of a covariate among samples.",
        json_schema_extra={"hlca": 10},
    )


class PrepareSettings(LabelSettings, SampleSettings, SplitSettings, Clustered):
    min_genes: int = Field(200, ge=0, description="Cells with fewer genes detected are removed.")
    expected_doublet_rate: float = Field(
        0.06, gt=0, lt=1, description="The share of doublets that Scrublet expects in a sample."
    )
    seqwell_keep: Literal["or", "and"] = Field(
        "or",
        description="Seq-Well keeps cells under 5% mitochondrial `or`, or `and`, 30% intronic.",
    )


class CellSettings(Batched):
    labels_harmonised: bool = Field(
        False, description="Declares that labels mean the same in every study, with no label map."
    )
    shared_donors: Names = Field(
        (), description="Donor ids that are one person in every study that uses them, or `all`."
    )


class CheckSettings(PrepareSettings, CellSettings, GeneSettings, Pseudotimed):
    query: SkipJsonSchema[bool] = False
    """The studies are to be mapped onto a reference, so their labels need not agree."""
