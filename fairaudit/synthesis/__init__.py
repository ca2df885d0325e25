"""Generators of synthetic rows behind one protocol, and their quality."""
