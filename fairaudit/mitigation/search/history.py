"""The rounds of a search so far: how near each came to the goal, which is best, and why it fell short."""

from typing import NamedTuple

import numpy as np

from fairaudit.mitigation.result import SearchStep
from fairaudit.mitigation.search.constraints import Constraints
from fairaudit.stats.arrays import Floats

# As shares of a gap's scale: how far past its aim it may end, and how far short of it before accuracy is wasted.
OVER_AIM = 0.06
UNDER_AIM = 0.10
NOTHING_TO_CONSTRAIN = "no attribute has two groups that are large enough to constrain"


class ValidationResult(NamedTuple):
    """One model on the validation rows."""

    rates: Floats
    gaps: Floats
    accuracy: float
    selection_rate: float


class Round(NamedTuple):
    """`probed` holds the slices' rates that the first model gives the probe."""

    multipliers: Floats
    growth: float
    trials: list[ValidationResult]
    probed: Floats | None = None


def selection_limits(before: float, base_rate: float) -> tuple[float, float]:
    """At least half as many people must still be selected, and half as many still refused."""
    return max(before / 2, min(base_rate / 4, 0.5)), 1 - (1 - before) / 2


class SearchHistory:
    """The first round is the data as it is, with these `trials`. `limits` bound each model's selection rate."""

    def __init__(self, constraints: Constraints, trials: list[ValidationResult], base_rate: float) -> None:
        self.constraints = constraints
        self.rounds = [Round(np.zeros(len(constraints.slices)), 1.0, trials)]
        self.limits = [selection_limits(trial.selection_rate, base_rate) for trial in trials]

    def needs_no_rows(self, trial: ValidationResult) -> bool:
        """Within the bound, and not so near it that a gap which is more than chance could cross it on new rows."""
        gaps, bounds = np.abs(trial.gaps), self.constraints.column("bound")
        is_chance = gaps <= 2 * self.constraints.column("validation_error")
        is_safe = (gaps <= (bounds + self.constraints.column("aim")) / 2) | (is_chance & (gaps <= bounds))
        return bool(is_safe.all()) and trial.selection_rate > 0

    def excess(self, tried: Round, model: int) -> float:
        """How far the worst gap is past its aim, as a share of its scale."""
        gaps = np.abs(tried.trials[model].gaps)
        return float(np.max((gaps - self.constraints.column("aim")) / self.constraints.column("scale")))

    def _is_degenerate(self, tried: Round) -> bool:
        low, high = self.limits[0]
        return tried is not self.rounds[0] and not low <= tried.trials[0].selection_rate <= high

    def best(self, models: range) -> Round:
        """The first model decides. Among rounds that satisfy it, more models count most, and then accuracy."""

        def rank(tried: Round) -> tuple[bool, float, int, int, float]:
            trials = [tried.trials[i] for i in models]
            beyond = sum(bool((np.abs(trial.gaps) > self.constraints.column("bound")).any()) for trial in trials)
            short = sum(self.excess(tried, i) > OVER_AIM for i in models)
            worth = trials[0].accuracy - 0.001 * tried.growth
            return self._is_degenerate(tried), max(self.excess(tried, 0), OVER_AIM), beyond, short, -worth

        return min(self.rounds, key=rank)

    def shortfall(self, best: Round, max_growth: float, model: int = 0) -> str | None:
        """Why this model is beyond a bound on the validation rows, if it is."""
        trial = best.trials[model]
        if (np.abs(trial.gaps) <= self.constraints.column("bound")).all() and trial.selection_rate > 0:
            return None
        if model and not self.shortfall(best, max_growth):
            return "the search found no rows that suit every listed model, so it followed the first"
        if max(tried.growth for tried in self.rounds) > 0.97 * max_growth:
            return f"it needs more than {max_growth:g} times the rows (rebalance.max_growth)"
        low, high = self.limits[0]
        if any(not 1.3 * low < t.trials[0].selection_rate < 1 - 1.3 * (1 - high) for t in self.rounds[1:]):
            return "only selecting nearly everyone, or nearly no one, would close the gap"
        return (
            "added rows did not move the model far enough; its columns or its form may not let it tell the groups apart"
        )

    def path(self, best: Round, models: list[str]) -> tuple[SearchStep, ...]:
        metrics = self.constraints.column("metric")
        steps = []
        for number, tried in enumerate(self.rounds):
            for name, trial in zip(models, tried.trials, strict=True):
                widest = {str(m): float(np.abs(trial.gaps[metrics == m]).max()) for m in dict.fromkeys(metrics)}
                steps.append(
                    SearchStep(
                        round=number,
                        model=name,
                        growth=tried.growth,
                        accuracy=trial.accuracy,
                        selection_rate=trial.selection_rate,
                        widest_gaps={
                            m: float(np.exp(-gap)) if m == "disparate_impact" else gap for m, gap in widest.items()
                        },
                        is_chosen=tried is best,
                    )
                )
        return tuple(steps)
