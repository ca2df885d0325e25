"""What an audit looks at: for each row, or each count of like rows, its groups and its outcomes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

import numpy as np

from fairaudit.audit.read_strata import RowStrata
from fairaudit.audit.result import DecisionRule, GroupValues, RowCounts
from fairaudit.data.columns import MISSING, Categories, find_level
from fairaudit.data.outcome import Outcome
from fairaudit.stats.arrays import Bools, Floats, Ints

MAX_AUDITED_CLASSES = 12


class Mixing(NamedTuple):
    """The probabilities of an estimated attribute's `levels`. Each observation has a `row` of the `shares`."""

    levels: tuple[str, ...]
    shares: Floats
    row: Ints

    def take(self, rows: Ints | Bools) -> "Mixing":
        """The probabilities of these observations only."""
        return self._replace(row=self.row[rows])


@dataclass(frozen=True, kw_only=True)
class Observations:
    """The groups and outcomes of every row, as arrays, from which an audit is built.

    `people` is None when each row is one person; `weight` is each person's survey weight.

    `empty_cells` counts each row's people who lack a column. For an attribute that is only estimated, `mixing` holds
    the probabilities of each row's people. An infinite score is held as the nearest
    number beyond the finite ones, which keeps its rank, and is marked in `has_infinite_score`.
    """

    rows: RowCounts
    attributes: dict[str, Categories]
    label: Outcome | None = None
    prediction: Outcome | None = None
    score: Floats | None = None
    score_column: str | None = None
    has_infinite_score: Bools | None = None
    threshold: float | None = None
    rule: DecisionRule | None = None
    # Each row's fold, if the rule's share is taken within each.
    fold: Ints | None = None
    is_probability: bool = False
    amount: Floats | None = None
    predicted_amount: Floats | None = None
    higher_is_better: bool = True
    is_direction_assumed: bool = False
    controls: dict[str, Floats | Categories] = field(default_factory=dict)
    strata: RowStrata | None = None
    people: Floats | None = None
    weight: Floats | None = None
    empty_cells: dict[str, Floats] = field(default_factory=dict)
    mixing: dict[str, Mixing] = field(default_factory=dict)
    is_evidence: bool = True
    # References of an earlier audit, to use in place of those that these observations would pick.
    references: Mapping[tuple[str, ...], GroupValues] = field(default_factory=dict)

    @property
    def decision(self) -> Outcome | None:
        """What selection rates count: the prediction, or else the label.

        A score without a threshold decides nothing, and the label must not pass for its decision.
        """
        return self.prediction or (self.label if self.score is None else None)

    @property
    def merit(self) -> Floats | None:
        """The score, turned so that higher is better."""
        return self.score if self.score is None or self.higher_is_better else -self.score

    @property
    def chance(self) -> Floats | None:
        """The score as the chance of the good label."""
        return self.score if self.score is None or self.higher_is_better else 1 - self.score

    def has_amount_and_controls(self) -> Bools:
        """The rows that have the amount and every control."""
        assert self.amount is not None
        return _are_known([self.amount, *self.controls.values()])

    def has_decision_and_controls(self) -> Bools:
        """The rows that have the decision and every control. Every row has a stratum."""
        assert self.decision is not None
        return _are_known([self.decision.classes, *self.controls.values()])

    def take(self, rows: Ints | Bools) -> "Observations":
        """The observations of these rows only."""

        def taken(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: taken(item) for key, item in value.items()}
            if isinstance(value, Categories | Outcome | Mixing | RowStrata):
                return value.take(rows)
            return value[rows] if isinstance(value, np.ndarray) else value

        return replace(self, **{f.name: taken(getattr(self, f.name)) for f in fields(self)})

    def per_class(self) -> Iterator[tuple[str, "Observations"]]:
        """Where there are more than two classes, each as if it alone were favorable."""
        outcome = self.prediction or self.label
        if outcome is None:
            return
        levels = outcome.classes.levels
        shares_classes = self.label and all(
            find_level(self.label.classes.levels, level) is not None for level in levels
        )

        # A model that speaks the label's words may never predict some of its classes.
        if self.label and shares_classes and (len(levels) > 2 or set(outcome.favorable) <= set(self.label.favorable)):
            levels = self.label.classes.levels
        if not 2 < len(levels) <= MAX_AUDITED_CLASSES:
            return

        def only(of: Outcome | None, level: str) -> Outcome | None:
            if of is None:
                return None
            code = find_level(of.classes.levels, level)
            both = of.classes.recode([int(i == code) for i in range(len(of.classes.levels))], (f"not {level}", level))
            return Outcome(of.column, both, (1,))

        bare = replace(self, score=None, score_column=None, is_probability=False, amount=None, predicted_amount=None)
        for level in levels:
            label = only(self.label, level) if shares_classes else None
            yield (
                level,
                replace(bare, label=label, prediction=only(self.prediction, level), controls={}, empty_cells={}),
            )


def _are_known(columns: list[Floats | Categories]) -> Bools:
    return np.all([c.codes != MISSING if isinstance(c, Categories) else ~np.isnan(c) for c in columns], axis=0)
