"""Decides for every remedy by one rule, so that none gains from selecting more or fewer people, and gates it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import to_builtins

from fairaudit.config.schema import Config
from fairaudit.data.columns import MISSING
from fairaudit.data.outcome import Outcome
from fairaudit.gating.checks import overall_verdict, read_rules, run_checks
from fairaudit.gating.missing_data import dropped_too_many
from fairaudit.gating.result import Verdict
from fairaudit.models.decision_rule import apply_rule, fixes_share
from fairaudit.models.evaluation import evaluate_predictions
from fairaudit.models.experiment import EncodedRows, Experiment
from fairaudit.models.result import Evaluation
from fairaudit.models.training import Predictions
from fairaudit.stats.arrays import Bools, Floats, Ints
from fairaudit.stats.cutoffs import cut_for_share


class Tolerance(NamedTuple):
    """How far a share may move: by these `points`, and by this `part` of the way to everyone or to nobody."""

    points: float
    part: float


SAME_SHARE = Tolerance(0.02, 0.2)
# This far, a remedy can still pass, provided that it passes at the common share too.
NEAR_SHARE = Tolerance(0.05, 0.5)


class Judged(NamedTuple):
    """A remedy's decisions on some rows.

    Attributes:
        predictions: Its scores, with the decisions as their classes.
        cutoff: The score from which it selects. It is None if the remedy's own decisions stand.
        is_share_off: Whether it selects another share than the common one, or everyone, or nobody.
        is_levelling: Whether its gaps may be owed to that share alone, so that it cannot pass.
        accuracy: Its accuracy at the common share, or as near to it as its scores allow.
    """

    predictions: Predictions
    evaluation: Evaluation
    verdict: Verdict
    cutoff: float | None
    is_share_off: bool
    is_levelling: bool
    accuracy: float | None


def two_classes(label: Outcome, is_good: Bools) -> Ints:
    """Yes and no as codes of the label's classes. The first class of each side stands for that side."""
    return np.where(is_good, (label.good or ())[0], label.classes.levels.index(label.unfavorable[0]))


def share_selected(rows: EncodedRows, predictions: Predictions) -> float:
    """The share of these people who get a favorable decision."""
    return float(np.average(np.isin(predictions.classes, rows.label.good or ()), weights=_mass(rows)))


def _mass(rows: EncodedRows) -> Floats | None:
    return rows.weight if rows.weight is not None and rows.weight.any() else None


class Judge:
    """Judges decisions on some `rows`, of whom every remedy is to select the same `share`."""

    def __init__(self, experiment: Experiment, rows: EncodedRows, share: float, *, reports_scores: bool) -> None:
        self.config, self.rows, self.share = experiment.config, rows, share
        self.without_rule = replace(self.config, threshold=(), select=None)
        self.is_incomplete = dropped_too_many(experiment.rows, to_builtins(self.config.preprocessing))
        needs = {need for _, metric, _ in read_rules(self.config.gate) for need in metric.needs.split()}
        self.audits_scores = reports_scores or fixes_share(self.config) or bool(needs & {"score", "probability"})

    def judge(self, predictions: Predictions, *, keeps_decisions: bool = False) -> Judged:
        """Decide by the user's rule, or else at the common share. Predictions without scores stay as they are."""
        config, at_share = self.config, self._at_share(predictions)
        if keeps_decisions or predictions.score is None:
            decided, cutoff, config = predictions, None, self.without_rule
        elif config.model_threshold is not None:
            decided, cutoff = apply_rule(predictions, self.rows.label, config), config.model_threshold
        else:
            decided, cutoff = at_share, self._cutoff(at_share)
        evaluation = self._evaluate(decided, config)
        verdict, is_off = self._verdict(evaluation), not self._is_within(decided, SAME_SHARE)
        is_levelling = is_off and not (
            self._is_within(decided, NEAR_SHARE)
            and self._is_within(at_share, SAME_SHARE)
            and self._is_no_worse(self._verdict(self._evaluate(at_share, self.without_rule)), verdict)
        )
        if is_levelling and verdict == "pass":
            verdict = "inconclusive"
        accuracy = self._accuracy(decided if keeps_decisions else at_share)
        return Judged(decided, evaluation, verdict, cutoff, is_off, is_levelling, accuracy)

    def _at_share(self, predictions: Predictions) -> Predictions:
        if predictions.score is None:
            return predictions
        cutoff = cut_for_share(predictions.score, self.share, _mass(self.rows)).cutoff
        return predictions._replace(classes=two_classes(self.rows.label, predictions.score >= cutoff))

    def _cutoff(self, decided: Predictions) -> float:
        """Halfway between the scores on either side, so that no rounding of a score can change a decision."""
        assert decided.score is not None
        is_selected = np.isin(decided.classes, self.rows.label.good or ())
        lowest, others = decided.score[is_selected].min(), decided.score[~is_selected]
        return float((lowest + others.max()) / 2 if len(others) else lowest)

    def _is_within(self, decided: Predictions, tolerance: Tolerance) -> bool:
        share = share_selected(self.rows, decided)
        allowed = min(tolerance.points, tolerance.part * min(self.share, 1 - self.share))
        # No cut-off comes nearer to a share than one person.
        return 0 < share < 1 and abs(share - self.share) <= max(allowed, 1 / len(self.rows)) + 1e-9

    @staticmethod
    def _is_no_worse(verdict: Verdict, than: Verdict) -> bool:
        return verdict in ("pass", than)

    def _accuracy(self, decided: Predictions) -> float | None:
        flags, mass = self.rows.label.flags(), _mass(self.rows)
        weights = (flags != MISSING) * (1.0 if mass is None else mass)
        is_right = np.isin(decided.classes, self.rows.label.good or ()) == flags
        return float(np.average(is_right, weights=weights)) if weights.any() else None

    def _evaluate(self, decided: Predictions, config: Config) -> Evaluation:
        if not self.audits_scores:
            decided = decided._replace(score=None, is_probability=False)
        return evaluate_predictions(self.rows, decided, config)

    def _verdict(self, tested: Evaluation) -> Verdict:
        """A pass must hold however a tie at the cut is broken."""
        audits = (tested.audit, *(reading.audits[""] for reading in tested.other_readings))
        own, *others = (
            overall_verdict(run_checks({None: audit}, self.config, is_incomplete=self.is_incomplete))
            for audit in audits
        )
        return "inconclusive" if own == "pass" and any(other != "pass" for other in others) else own
