"""Bytes to tables and back: files, frames, databases and Spark."""
