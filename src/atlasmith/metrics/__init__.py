"""Measures of batch removal and of biology kept."""
