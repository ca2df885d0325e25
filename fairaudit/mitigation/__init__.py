"""Rebalances the training rows by a strategy, and tests the effect on real held-out rows."""
