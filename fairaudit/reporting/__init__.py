"""Reports and their formats. Formatting only."""
