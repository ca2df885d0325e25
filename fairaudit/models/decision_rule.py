"""Turns a model's predictions into decisions, by the config's `threshold` or `select`."""

from dataclasses import replace

import numpy as np

from fairaudit.audit.result import RowCounts
from fairaudit.audit.selecting import as_share
from fairaudit.config.schema import Config
from fairaudit.data.columns import Categories
from fairaudit.data.outcome import Outcome
from fairaudit.data.table import Table
from fairaudit.errors import FairauditError
from fairaudit.models.training import Predictions
from fairaudit.stats.arrays import Bools, Floats
from fairaudit.stats.cutoffs import cut_for_share

# A model's chances are rounded to 12 decimals before they meet a threshold, and an estimator's own are not.
ROUNDING = 5e-13


def fixes_share(config: Config) -> bool:
    """Whether the share of people selected is given, and not the outcome of a cut-off."""
    return config.select is not None


def with_table_share(config: Config, table: Table) -> Config:
    """The config with any head count as a share of this table's people, for a model outside an experiment."""
    if config.select is None:
        return config
    rows = RowCounts(read=table.size() + table.removed.total(), used=table.size(), removed=dict(table.removed))
    return replace(config, select=as_share(config.select, rows.used, rows))


def cutoff_of(predictions: Predictions, config: Config, weight: Floats | None = None) -> float | None:
    """The lowest score that the rule selects among these rows. It is None if the model is left to decide.

    `config` is an experiment's, in which a head count has become a share. `weight` holds survey weights.
    """
    if config.select is not None:
        if predictions.score is None:
            raise FairauditError(
                "The model gives no scores, so select cannot rank people by them.",
                "Use a classifier with predict_proba or decision_function, or leave select out.",
            )
        assert config.select < 1
        mass = weight if weight is not None and weight.any() else None
        return cut_for_share(predictions.score, config.select, mass).cutoff
    if config.model_threshold is not None and not predictions.is_probability:
        raise FairauditError(
            "The model gives no probabilities, so threshold has nothing to cut.",
            "Use a classifier with predict_proba; or, if it has decision_function, give --select in its place.",
        )
    return config.model_threshold


def selected_at(predictions: Predictions, good: tuple[int, ...], cutoff: float | None) -> Bools:
    """Whether each row's score reaches the cut-off. Without one, whether its predicted class is favorable."""
    if cutoff is None or predictions.score is None:
        return np.isin(predictions.classes, good)
    return predictions.score >= cutoff


def is_selected(predictions: Predictions, good: tuple[int, ...], config: Config, weight: Floats | None = None) -> Bools:
    """Whether each row gets the favorable decision. `good` holds the codes of the favorable classes."""
    return selected_at(predictions, good, cutoff_of(predictions, config, weight))


def apply_rule(predictions: Predictions, label: Outcome, config: Config, weight: Floats | None = None) -> Predictions:
    """The predictions with the classes that the rule gives. This is the one step between a model and its audit.

    A rule only tells favorable from unfavorable, so the first class of each side stands for that side.
    """
    if not config.has_model_rule:
        return predictions
    good = label.good or ()
    bad = label.classes.levels.index(label.unfavorable[0])
    return predictions._replace(classes=np.where(is_selected(predictions, good, config, weight), good[0], bad))


def decided_classes(predictions: Predictions, label: Outcome, config: Config) -> Outcome:
    """The decisions in the label's words. Under a rule, a label of several classes gives two: favorable, and not."""
    if not config.has_model_rule or len(label.classes.levels) == 2:
        return label._replace(classes=Categories(predictions.classes, label.classes.levels))
    sides = (" or ".join(label.unfavorable), " or ".join(label.favorable))
    is_good = np.isin(predictions.classes, label.good or ())
    return Outcome(label.column, Categories(is_good.astype(np.int32), sides), (1,))


def require_savable(label: Outcome, config: Config) -> None:
    """Refuse to save a model that could not decide by the rule under which it is tested."""
    if config.has_model_rule and len(label.classes.levels) > 2:
        raise FairauditError(
            "A saved model can decide by threshold or select only if the label has two classes.",
            "Merge the classes with the step binarize, or use --save-predictions.",
        )
