"""Optional per-study cleaning, chosen in the samplesheet."""
