"""Names that are stored in results, and so must never change without a migration."""

FORMAT_VERSION = 1

UNLABELLED = "unlabeled"
"""The label of a cell that has none."""

UNKNOWN = "unknown"
"""The prediction for a mapped cell that is too uncertain to name."""

MIN_BATCH_CELLS = 30
"""A smaller batch stays in the atlas, but has no vote on genes and no part in the benchmark."""
