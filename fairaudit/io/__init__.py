"""Turns files, frames, databases and Spark tables into a `Source`, and writes tables and reports to disk.

Start at `opening.open_source` for reading, and at `writing` for writing. What the values mean is left to `data`.
"""
