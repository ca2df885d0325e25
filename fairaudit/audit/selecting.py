"""Decides by taking the best-scoring share of people, and gives the other ways in which a tie could be broken."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fairaudit.audit.observations import Observations
from fairaudit.audit.result import DecisionRule, RowCounts
from fairaudit.config.fields import HeadCountShare, head_count_of
from fairaudit.data.columns import MISSING, Categories
from fairaudit.data.outcome import Outcome, threshold_outcome
from fairaudit.errors import FairauditError, quoted
from fairaudit.stats.arrays import Bools, Floats, divide
from fairaudit.stats.cutoffs import Cut, cut_for_share


def thresholded(column: str, score: Floats, threshold: float, higher_is_better: bool) -> Outcome:
    """The decisions that a cut-off makes of a score. A score right at it is favorable."""
    if higher_is_better:
        return threshold_outcome(column, score, score >= threshold, f">={threshold:.15g}")
    return threshold_outcome(column, score, score <= threshold, f"<={threshold:.15g}")


def as_share(select: float, people: float, rows: RowCounts) -> float:
    """The value of `select` as a share of these people. A head count is of the whole data, if they are a sample."""
    if select < 1:
        return select
    everyone = people * rows.read / (rows.read - rows.removed.get("sampling", 0))
    if select >= everyone:
        raise FairauditError(
            f"select asks for {select:,.0f} people, and there are only {everyone:,.0f} to choose from.",
            "Give a smaller head count, or a share such as 44%.",
        )
    return HeadCountShare.of(int(select), everyone)


def with_selection(observations: Observations, select: float) -> Observations:
    """The observations with the decisions that `select` makes of their score. Without a score, there is no decision."""
    score, column, merit = observations.score, observations.score_column, observations.merit
    assert score is not None and column is not None and merit is not None
    is_scored, mass = ~np.isnan(score), _mass(observations)
    if not mass[is_scored].any():
        raise FairauditError(f"Everyone with a score in {quoted(column)} has a weight of 0.", "Check the weights.")
    share = as_share(select, _people(observations)[is_scored].sum(), observations.rows)
    cut = _cut(observations, share)
    cutoff = cut.cutoff if observations.higher_is_better else -cut.cutoff
    rule = DecisionRule(
        share=float(share),
        head_count=head_count_of(share),
        cutoff=cutoff,
        tied=count_tied(observations, cut),
    )
    return replace(
        observations, prediction=thresholded(column, score, cutoff, observations.higher_is_better), rule=rule
    )


def count_tied(observations: Observations, cut: Cut) -> int:
    """How many people have the score within which the share ends. One person alone is no tie."""
    tied = 0 if cut.split is None else round(_people(observations)[observations.merit == cut.split].sum())
    return tied if tied > 1 else 0


def tie_readings(observations: Observations) -> Iterator[tuple[str, Observations]]:
    """The observations under the other ways to break the tie at the cut, each with its description.

    The tied people may all be on the other side. Or the places that are left may go to one group after another, as
    they do when the top rows are taken from a file that is sorted by group. A lottery lies between all and none.
    """
    rule, merit, decision = observations.rule, observations.merit, observations.prediction
    if rule is None or rule.share is None or not rule.tied or merit is None or decision is None:
        return
    cut, mass = _cut(observations, rule.share), _mass(observations)
    assert cut.split is not None
    is_tied, is_above, is_scored = merit == cut.split, merit > cut.split, ~np.isnan(merit)
    places = rule.share * mass[is_scored].sum() - mass[is_above].sum()
    for column, groups in observations.attributes.items():
        codes = groups.codes + 1
        scored, above, tied = (np.bincount(codes, mass * rows) for rows in (is_scored, is_above, is_tied))
        ahead_first = np.argsort(-np.nan_to_num(divide(above + tied / 2, scored)), kind="stable")
        for order, who in ((ahead_first, "ahead"), (ahead_first[::-1], "behind")):
            taken = np.zeros(len(tied))
            taken[order] = np.clip(places - (np.cumsum(tied[order]) - tied[order]), 0, tied[order])
            part = np.nan_to_num(divide(taken, tied))[codes[is_tied]]
            description = f"with the tie broken for the groups of {quoted(column)} that are {who}"
            yield description, _partly_selected(observations, is_above, is_tied, part)
    if cut.cutoff != cut.split:
        everyone = np.ones(int(is_tied.sum()))
        yield "with all of the tied people selected", _partly_selected(observations, is_above, is_tied, everyone)
    elif is_above.any():
        nobody = np.zeros(int(is_tied.sum()))
        yield "with none of the tied people selected", _partly_selected(observations, is_above, is_tied, nobody)


def _partly_selected(observations: Observations, is_above: Bools, is_tied: Bools, part: Floats) -> Observations:
    """Each tied row becomes two: this `part` of its people are selected, and the rest are not."""
    decision, people = observations.prediction, _people(observations)
    assert decision is not None and decision.good
    good, bad = decision.good[0], decision.classes.levels.index(decision.unfavorable[0])
    rows = np.concatenate([np.arange(len(people)), np.flatnonzero(is_tied)])
    codes = np.where(decision.classes.codes == MISSING, MISSING, np.where(is_above, good, bad))
    codes = np.concatenate([codes, np.full(len(part), good)])
    shares = np.concatenate([np.ones(len(people)), part])
    shares[np.flatnonzero(is_tied)] = 1 - part
    kept = shares > 0
    return replace(
        observations.take(rows[kept]),
        people=(people[rows] * shares)[kept],
        prediction=decision._replace(classes=Categories(codes[kept], decision.classes.levels)),
        empty_cells={},
    )


def _cut(observations: Observations, share: float) -> Cut:
    assert observations.merit is not None
    is_plain = observations.people is None and observations.weight is None
    return cut_for_share(observations.merit, share, None if is_plain else _mass(observations))


def _people(observations: Observations) -> Floats:
    assert observations.score is not None
    return np.ones(len(observations.score)) if observations.people is None else observations.people


def _mass(observations: Observations) -> Floats:
    return _people(observations) * (1 if observations.weight is None else observations.weight)
