"""Which rows to add, and the proof on held-out rows."""
