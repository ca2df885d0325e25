"""Small tables with known answers, and plain functions, that several test modules use."""
