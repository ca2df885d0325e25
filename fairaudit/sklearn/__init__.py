"""A classifier, a sampler and a scorer for scikit-learn's pipelines, searches and cross-validation."""

from fairaudit.sklearn.classifier import FairClassifier
from fairaudit.sklearn.errors import FairnessWarning
from fairaudit.sklearn.sampler import FairSampler
from fairaudit.sklearn.scorer import fairness_scorer

__all__ = ["FairClassifier", "FairSampler", "FairnessWarning", "fairness_scorer"]
