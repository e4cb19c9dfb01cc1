"""Make studies agree on genes, samples, labels and datasets."""
