"""Searches for the weights or synthetic rows that bring the listed models to a target. It sees training rows only.

1. Validate the models on folds of the training rows as they are. If no gap is near its bound, change nothing.
2. Fit a surrogate: small models of the label and the groups (`surrogate.py`).
3. On the surrogate's scores, solve for the most accurate boundary that meets the constraints and selects as many
   people as before (`boundary.py`, `solver.py`).
4. Turn the boundary into weights or rows (`forms.py`), and validate the real models on them.
5. Solve again, starting from what the models really did. Stop once they did what was expected.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairaudit.config.entries import Target
from fairaudit.config.schema import Rebalance
from fairaudit.data.columns import MISSING
from fairaudit.mitigation.result import SearchStep
from fairaudit.mitigation.search import constants
from fairaudit.mitigation.search.boundary import Boundary
from fairaudit.mitigation.search.constraints import Constraints, build_constraints, held_out_per_row
from fairaudit.mitigation.search.folds import FoldRows, make_folds, sample_rows, validate
from fairaudit.mitigation.search.forms import SyntheticRows, Weights
from fairaudit.mitigation.search.solver import Observation, Solution, Solver
from fairaudit.mitigation.search.surrogate import Surrogate, SurrogateScores
from fairaudit.models.decision_rule import fixes_share
from fairaudit.models.training import model_names
from fairaudit.progress import Progress
from fairaudit.stats.arrays import Bools, Floats
from fairaudit.synthesis.context import SynthesisContext
from fairaudit.synthesis.generators import fit_generator
from fairaudit.synthesis.protocol import Donors, Generator
from fairaudit.threads import on_threads

NOTHING_TO_CONSTRAIN = "no attribute has two groups that are large enough to constrain"


@dataclass(frozen=True)
class SearchResult:
    """What the search found.

    Attributes:
        constraints: What it aimed at.
        path: Each model's figures in each round.
        shortfalls: For each model that it left beyond a bound, the reason, which names no group.
        donors: The synthetic rows, if any.
        generator: The generator that made them.
        weights: A weight for each training row, in place of synthetic rows.
        moves_share: Whether the target could be met only by changing the share of people selected.
    """

    constraints: Constraints
    path: tuple[SearchStep, ...]
    shortfalls: dict[str, str]
    donors: Donors
    generator: Generator | None = None
    weights: Floats | None = None
    moves_share: bool = False


class Round(NamedTuple):
    """Each model's selection rates and accuracy on the validation rows. The first round has no `solution`."""

    solution: Solution | None
    growth: float
    rates: list[Floats]
    accuracies: list[float]


class TargetSearch:
    """One search. Making it validates the models on the data as it is, and `run` does the rest."""

    def __init__(self, context: SynthesisContext, settings: Rebalance, target: Target, progress: Progress) -> None:
        self.context, self.settings, self.progress = context, settings, progress
        self.experiment = context.experiment
        self.config, self.training = self.experiment.config, self.experiment.training
        self.names = model_names(self.config.model_list)
        self.rng = np.random.default_rng(self.config.seed)
        self.folds = make_folds(self.training, self.rng)
        self.validated = np.concatenate([fold.validated for fold in self.folds])
        progress("Validating the models on the training rows as they are")
        unchanged = [FoldRows(self.training.features[fold.fitted], fold.fitted) for fold in self.folds]
        decisions = validate(self.experiment, self.folds, unchanged)
        self.constraints = build_constraints(self.training, target, self.config, self.validated, decisions[0])
        self.averaging = self.constraints.averaging(self.validated)
        self.rounds = [self._round(None, 1.0, decisions)]

    def run(self) -> SearchResult:
        """Search, and make the final weights or rows."""
        constraints, no_rows = self.constraints, self.context.no_donors()
        if not constraints.pairs:
            return SearchResult(constraints, (), dict.fromkeys(self.names, NOTHING_TO_CONSTRAIN), no_rows)
        if not any(map(self._needs_change, self.rounds[0].rates)):
            return SearchResult(constraints, self._path(self.rounds[0]), {}, no_rows)
        form, solver = self._prepare()
        chosen, solution = self._search(form, solver)
        path, shortfalls = self._path(chosen), self._shortfalls(chosen, solution)
        if solution is None:
            return SearchResult(constraints, path, shortfalls, no_rows)
        if isinstance(form, Weights):
            weights = form.final(solution.boundary)
            return SearchResult(constraints, path, shortfalls, no_rows, None, weights, solution.moves_share)
        self.progress("Generating the rows")
        donors = form.final(solution.boundary)
        return SearchResult(constraints, path, shortfalls, donors, form.generator, None, solution.moves_share)

    def _needs_change(self, rates: Floats) -> bool:
        """Whether a gap is past its bound; or is more than chance, and may well be past its bound on new rows."""
        constraints = self.constraints
        held_out = held_out_per_row(self.config) * len(self.training)
        errors = constraints.errors * np.sqrt(held_out / len(self.validated))
        gaps, room = np.abs(constraints.gaps(rates)), constants.NEEDED_ERRORS * errors
        return not constraints.are_met(rates) or bool(((gaps > room) & (gaps + room > constraints.bounds)).any())

    def _prepare(self) -> tuple[Weights | SyntheticRows, Solver]:
        """Fit each fold's surrogate and, if rows are wanted, the generator."""
        self.progress("Fitting small models of the label and the groups")
        samples = [sample_rows(fold.fitted, constants.MAX_SURROGATE_ROWS, self.rng) for fold in self.folds]
        surrogates = on_threads(lambda rows: Surrogate(self.experiment, self.constraints, rows), samples)
        by_fold = [s.score(self.training.features[f.validated]) for s, f in zip(surrogates, self.folds, strict=True)]
        scores = SurrogateScores(*(np.concatenate(arrays) for arrays in zip(*by_fold, strict=True)))
        solver = Solver(self.constraints, scores, self.averaging, fixes_share(self.config))
        weights = Weights(self.context, self.folds, surrogates, self.settings.max_growth)
        if self.settings.form == "weights":
            return weights, solver
        self.progress(f"Fitting the generator {self.settings.generator.name} on {len(self.context.rows):,} rows")
        generator = fit_generator(
            self.settings.generator, self.context.generator_input, self.config.seed, self.progress
        )
        return SyntheticRows(self.context, generator, weights, self.rng), solver

    def _search(self, form: Weights | SyntheticRows, solver: Solver) -> tuple[Round, Solution | None]:
        """The round to report, and the solution to use. That is None if no round did better than the data as it is."""
        original_rates = self.rounds[0].rates
        start = Boundary.original(solver.scores, original_rates[0][-1], is_share_fixed=solver.is_share_fixed)
        solution = solver.solve(start, list(map(Observation, original_rates, original_rates)))
        for _ in range(constants.MAX_ROUNDS):
            tried = self._try(form, solution)
            following = solver.solve(solution.boundary, list(map(Observation, tried.rates, original_rates)))
            # A correction that is no larger than noise needs no round of its own.
            if all(map(self._are_alike, tried.rates, following.expected_rates)):
                if all(map(self.constraints.are_met, following.expected_rates)):
                    return tried, following
                break
            solution = following
        best = min(self.rounds, key=lambda each: max(map(self.constraints.excess, each.rates)))
        return best, best.solution

    def _try(self, form: Weights | SyntheticRows, solution: Solution) -> Round:
        """Validate the listed models on a boundary's weights or rows."""
        fold_rows = [form.fold_rows(solution.boundary, i) for i in range(len(self.folds))]
        growth = sum(rows.total_weight for rows in fold_rows) / sum(len(fold.fitted) for fold in self.folds)
        self.progress(f"Round {len(self.rounds)}: validating {growth:.2f} times the {self.settings.form}")
        self.rounds.append(self._round(solution, growth, validate(self.experiment, self.folds, fold_rows)))
        return self.rounds[-1]

    def _round(self, solution: Solution | None, growth: float, decisions: list[Bools]) -> Round:
        flags = self.training.label.flags()[self.validated]
        accuracies = [float(np.mean((selected == flags)[flags != MISSING])) for selected in decisions]
        return Round(solution, growth, [self.averaging @ selected.astype(float) for selected in decisions], accuracies)

    def _are_alike(self, rates: Floats, others: Floats) -> bool:
        """Whether the gaps differ by less than their scales, and the shares selected by less than their tolerance."""
        change = np.abs(self.constraints.gaps(rates) - self.constraints.gaps(others))
        return bool(
            (change < self.constraints.scales).all() and abs(rates[-1] - others[-1]) < constants.MAX_SHARE_CHANGE
        )

    def _shortfalls(self, chosen: Round, solution: Solution | None) -> dict[str, str]:
        """Why the search leaves models beyond a bound, for those that it does."""
        final_rates = chosen.rates if solution is None or solution is chosen.solution else solution.expected_rates
        missing = [
            name for name, rates in zip(self.names, final_rates, strict=True) if not self.constraints.are_met(rates)
        ]
        if max(each.growth for each in self.rounds) > 0.97 * self.settings.max_growth:
            reason = f"it needs more than {self.settings.max_growth:g} times the rows (rebalance.max_growth)"
        elif len(missing) < len(self.names):
            reason = "the search found no training data that suits every listed model"
        else:
            reason = "the model did not move far enough; its columns or its form may not let it tell the groups apart"
        return dict.fromkeys(missing, reason)

    def _path(self, chosen: Round) -> tuple[SearchStep, ...]:
        """Each model's figures in each round, for the report."""
        steps = []
        for number, each in enumerate(self.rounds):
            for name, rates, accuracy in zip(self.names, each.rates, each.accuracies, strict=True):
                steps.append(
                    SearchStep(
                        round=number,
                        model=name,
                        growth=each.growth,
                        accuracy=accuracy,
                        selection_rate=float(rates[-1]),
                        widest_gaps=self.constraints.widest_gaps(rates),
                        is_chosen=each is chosen,
                    )
                )
        return tuple(steps)
