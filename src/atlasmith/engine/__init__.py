"""What lets Nextflow, or `atlasmith build`, run the steps and publish their results."""
