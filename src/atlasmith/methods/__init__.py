"""The integration methods, one a file."""
