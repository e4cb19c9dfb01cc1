"""How much of the variance that batches explained is gone."""

from atlasmith.metrics.evidence import Evidence, NotApplicable
from atlasmith.metrics.output import leading_components
from atlasmith.numerics.regression import variance_explained


def pcr_batch(evidence: Evidence) -> float:
    before = evidence.before.batch_variance
    if not before:
        raise NotApplicable("batches explain no variance before integration")
    components = leading_components(evidence.embedding, evidence.seed)
    return max(0, 1 - variance_explained(components, evidence.cells.batches) / before)
