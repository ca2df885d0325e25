"""Tries every remedy on the same rows, and recommends one. `fairaudit.config.remedies` lists them."""
