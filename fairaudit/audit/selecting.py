"""Decides by taking the best-scoring share of people, and gives the other ways in which a tie could be broken."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fairaudit.audit.observations import Observations
from fairaudit.audit.result import DecisionRule, RowCounts
from fairaudit.config.fields import HeadCountShare, head_count_of
from fairaudit.data.columns import MISSING, Categories
from fairaudit.data.outcome import Outcome, threshold_outcome
from fairaudit.errors import FairauditError, quoted
from fairaudit.stats.arrays import Bools, Floats, Ints, divide
from fairaudit.stats.cutoffs import Cut, cut_for_share, fold_rows


class Tie(NamedTuple):
    """The `rows` with the score within which a share ends, and the `places` that those with better scores leave."""

    rows: Bools
    places: float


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
        tied=count_tied(observations, share),
    )
    return replace(
        observations, prediction=thresholded(column, score, cutoff, observations.higher_is_better), rule=rule
    )


def count_tied(observations: Observations, share: float) -> int:
    """How many people have the score within which the share ends, over all the folds."""
    return sum(round(_people(observations)[tie.rows].sum()) for tie in _ties(observations, share))


def _ties(observations: Observations, share: float) -> Iterator[Tie]:
    """The tie at the cut, or at each fold's own cut. One person alone is no tie."""
    merit, mass = observations.merit, _mass(observations)
    assert merit is not None
    for rows in fold_rows(observations.fold, mass):
        split = _cut(observations, share, rows).split
        if split is None:
            continue
        is_tied = rows & (merit == split)
        if round(_people(observations)[is_tied].sum()) > 1:
            yield Tie(is_tied, share * mass[rows & ~np.isnan(merit)].sum() - mass[rows & (merit > split)].sum())


def tie_readings(observations: Observations) -> Iterator[tuple[str, Observations]]:
    """The observations under the other ways to break the ties at the cut, each with its description.

    The tied people may all be on the other side. Or the places that are left may go to one group after another, as
    they do when the top rows are taken from a file that is sorted by group. A lottery lies between all and none.
    Each fold has its own tie, and need not break it in the same way as the others.
    """
    rule, merit, decision = observations.rule, observations.merit, observations.prediction
    if rule is None or rule.share is None or not rule.tied or merit is None or decision is None:
        return
    ties, mass = list(_ties(observations, rule.share)), _mass(observations)
    is_tied, is_selected = np.any([tie.rows for tie in ties], axis=0), decision.flags() == 1
    is_above, is_scored = is_selected & ~is_tied, ~np.isnan(merit)

    def reading(codes: Ints, parts: list[Floats]) -> Observations:
        part = np.zeros(len(codes))
        for tie, of_group in zip(ties, parts, strict=True):
            part[tie.rows] = of_group[codes[tie.rows]]
        return _partly_selected(observations, is_above, is_tied, part[is_tied])

    for column, groups in observations.attributes.items():
        codes = groups.codes + 1
        scored, above = (np.bincount(codes, mass * rows) for rows in (is_scored, is_above))
        tied = [np.bincount(codes, mass * tie.rows).astype(float) for tie in ties]
        expected = above + np.sum(tied, axis=0) / 2
        ahead_first = np.argsort(-np.nan_to_num(divide(expected, scored)), kind="stable")
        for order, who in ((ahead_first, "ahead"), (ahead_first[::-1], "behind")):
            whom = f"the groups of {quoted(column)} that are {who}"
            parts = [_in_turn(sizes, order, tie.places) for sizes, tie in zip(tied, ties, strict=True)]
            yield f"with the tie broken for {whom}", reading(codes, parts)
            ranked = order[(order > 0) & (expected[order] > 0)]
            if len(ties) > 1 and len(ranked) > 1:
                best = [_widest(part, divide(sizes, expected), ranked) for part, sizes in zip(parts, tied, strict=True)]
                yield f"with each fold's tie broken in the way that most helps {whom}", reading(codes, best)
    if not is_selected[is_tied].all():
        everyone = np.ones(int(is_tied.sum()))
        yield "with all of the tied people selected", _partly_selected(observations, is_above, is_tied, everyone)
    if is_selected[is_tied].any() and is_above.any():
        nobody = np.zeros(int(is_tied.sum()))
        yield "with none of the tied people selected", _partly_selected(observations, is_above, is_tied, nobody)


def _in_turn(tied: Floats, order: Ints, places: float) -> Floats:
    """The part of each group's tied people who are selected, if the groups take the places in this order."""
    taken = np.zeros(len(tied))
    taken[order] = np.clip(places - (np.cumsum(tied[order]) - tied[order]), 0, tied[order])
    return np.nan_to_num(divide(taken, tied))


def _widest(in_turn: Floats, growth: Floats, ranked: Ints) -> Floats:
    """Of selecting a tie's groups in turn, all of them or none, the one that most favors the first over the last.

    `growth` is each group's tied people, as a part of all those that it has selected.
    """
    choices = np.array([in_turn, np.ones(len(in_turn)), np.zeros(len(in_turn))])
    gains = choices * growth
    widest: Floats = choices[np.argmax(gains[:, ranked[0]] - gains[:, ranked[-1]])]
    return widest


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


def _cut(observations: Observations, share: float, rows: Bools | slice = slice(None)) -> Cut:
    assert observations.merit is not None
    is_plain = observations.people is None and observations.weight is None
    return cut_for_share(observations.merit[rows], share, None if is_plain else _mass(observations)[rows])


def _people(observations: Observations) -> Floats:
    assert observations.score is not None
    return np.ones(len(observations.score)) if observations.people is None else observations.people


def _mass(observations: Observations) -> Floats:
    return _people(observations) * (1 if observations.weight is None else observations.weight)
