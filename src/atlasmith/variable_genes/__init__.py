"""Choose highly variable genes."""
