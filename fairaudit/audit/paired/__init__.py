"""Model against model: the differences between several decisions or scores on the same rows."""
