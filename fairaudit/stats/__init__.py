"""Confidence intervals, significance tests and other statistics, on NumPy arrays.

Nothing here knows of tables, groups' names or files, so each function can be tested against published values.
"""
