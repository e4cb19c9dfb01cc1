"""Building blocks on plain arrays, shared by every step."""
