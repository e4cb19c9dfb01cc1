"""Clusters, markers and label checks on the integrated atlas."""
