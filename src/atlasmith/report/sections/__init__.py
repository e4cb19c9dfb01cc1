"""The sections of the page, one a file. Each yields its blocks, or nothing without data."""
