"""Encodes features, splits off the holdout, and trains, evaluates and saves models."""
