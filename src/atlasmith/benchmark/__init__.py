"""Plan, run and rank the comparison of integration methods."""
