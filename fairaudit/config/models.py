"""The table of built-in models. One entry makes a classifier available to every command that trains."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fairaudit.config.code import Extra


@dataclass(frozen=True)
class ModelEntry:
    """A classifier that users can ask for by name.

    Attributes:
        code: A scikit-learn classifier's class, or a function that makes one, as "module:name".
        params: The keywords that `code` is called with. A user's own `params` override them.
        grid: The changes of parameters that the remedy `parameter_search` tries, one fit for each.
        extra: The optional extra that brings the classifier, if the default install lacks it.
    """

    code: str
    params: Mapping[str, Any] = field(default_factory=dict)
    grid: tuple[Mapping[str, Any], ...] = ()
    extra: Extra | None = None


# The first is the default.
MODELS = {
    "gradient_boosting": ModelEntry(
        "sklearn.ensemble:HistGradientBoostingClassifier",
        # Early stopping would begin at 10,001 rows, and validate on synthetic ones.
        params={"early_stopping": False},
        grid=({"max_depth": 2}, {"max_iter": 25}, {"min_samples_leaf": 200}),
    ),
    "logistic_regression": ModelEntry(
        "sklearn.linear_model:LogisticRegression",
        params={"max_iter": 1000},
        grid=({"C": 0.001}, {"C": 0.03}, {"C": 30}),
    ),
    "random_forest": ModelEntry(
        "sklearn.ensemble:RandomForestClassifier",
        params={"n_jobs": -1},
        grid=({"max_depth": 6}, {"min_samples_leaf": 20}, {"max_features": 1}),
    ),
    "decision_tree": ModelEntry(
        "sklearn.tree:DecisionTreeClassifier",
        params={"min_samples_leaf": 20},
        grid=({"max_depth": 3}, {"max_depth": 6}, {"min_samples_leaf": 200}),
    ),
    "mlp": ModelEntry(
        "sklearn.neural_network:MLPClassifier",
        params={"hidden_layer_sizes": (64,), "tol": 0.001, "n_iter_no_change": 5},
        grid=({"alpha": 0.1}, {"alpha": 3}, {"hidden_layer_sizes": (8,)}),
    ),
    "lightgbm": ModelEntry(
        "lightgbm:LGBMClassifier",
        # Left to itself, it chooses between rows and columns by timing both.
        params={"deterministic": True, "force_col_wise": True},
        grid=({"max_depth": 2}, {"n_estimators": 25}, {"min_child_samples": 200}),
        extra=Extra("lightgbm", ("lightgbm",)),
    ),
    "xgboost": ModelEntry(
        "xgboost:XGBClassifier",
        grid=({"max_depth": 2}, {"n_estimators": 25}, {"min_child_weight": 50}),
        extra=Extra("xgboost", ("xgboost",)),
    ),
    "catboost": ModelEntry(
        "catboost:CatBoostClassifier",
        grid=({"depth": 2}, {"iterations": 100}, {"l2_leaf_reg": 100}),
        extra=Extra("catboost", ("catboost",)),
    ),
}
DEFAULT_MODEL = next(iter(MODELS))
