"""The pipeline's steps: the only layer that knows about files."""
