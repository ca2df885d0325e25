"""Rules and an Audit give verdicts."""
