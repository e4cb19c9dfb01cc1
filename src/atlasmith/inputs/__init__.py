"""Read what users bring: samplesheets, typed tables and count files."""
