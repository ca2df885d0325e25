"""Models that are trained outside the tool on the rows that it returns, and their figures on its holdout."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def lightgbm():
    from lightgbm import LGBMClassifier

    return LGBMClassifier(verbose=-1)


MODELS = {
    "gradient_boosting": lambda: HistGradientBoostingClassifier(early_stopping=False, random_state=0),
    "lightgbm": lightgbm,
    "logistic_regression": lambda: LogisticRegression(max_iter=1000),
    "random_forest": lambda: RandomForestClassifier(n_jobs=-1, random_state=0),
}
WITH_CATEGORIES = ("gradient_boosting", "lightgbm")


class Figures(NamedTuple):
    accuracy: float
    share: float
    ratios: list

    @property
    def is_met(self):
        return min(self.ratios) >= 0.8


def groups(table, config):
    """Whether each row is privileged, for each attribute."""
    return {column: (table[column] == value).to_numpy() for column, value in config["privileged"].items()}


def is_good(table, config):
    return (table[config["label"]] == config["favorable"]).to_numpy()


def inputs(training, holdout, columns):
    """The two tables' features, with text as pandas categories."""
    text = [column for column in columns if not pd.api.types.is_numeric_dtype(training[column])]
    types = {column: pd.CategoricalDtype(sorted(training[column].dropna().unique())) for column in text}
    known = holdout.assign(**{c: holdout[c].where(holdout[c].isin(types[c].categories)) for c in text})
    return [table[list(columns)].astype(types) for table in (training, known)]


def scores(model, config, training, holdout, columns, weights=None):
    """The holdout's chances of the favorable label."""
    fitted, tested = inputs(training, holdout, columns)
    if model in WITH_CATEGORIES:
        return MODELS[model]().fit(fitted, is_good(training, config), sample_weight=weights).predict_proba(tested)[:, 1]
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False, dtype=np.float32)
    encoder = make_column_transformer((one_hot, list(fitted.select_dtypes("category"))), remainder=StandardScaler())
    pipeline = make_pipeline(encoder, MODELS[model]())
    pipeline.fit(fitted, is_good(training, config), **{f"{pipeline.steps[-1][0]}__sample_weight": weights})
    return pipeline.predict_proba(tested)[:, 1]


def decide(score, select):
    """At 0.5, or the best-scoring share with ties broken at random."""
    if select is None:
        return score > 0.5
    order = np.lexsort((np.random.default_rng(0).random(len(score)), -score))
    return np.isin(np.arange(len(score)), order[: round(select * len(score))])


def figures(selected, holdout, config):
    rates = [sorted((selected[rows].mean(), selected[~rows].mean())) for rows in groups(holdout, config).values()]
    ratios = [low / high if high else 0 for low, high in rates]
    return Figures((selected == is_good(holdout, config)).mean(), selected.mean(), ratios)
