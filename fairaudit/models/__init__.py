"""The model list, features, the holdout split and evaluation."""
