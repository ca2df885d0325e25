"""Intervals and tests on arrays of numbers. No tables and no I/O."""
