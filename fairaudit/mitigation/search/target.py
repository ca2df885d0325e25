"""Searches for the rows that bring the models to the target. It sees the training rows only."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fairaudit.config.entries import Target
from fairaudit.config.schema import Rebalance
from fairaudit.data.columns import MISSING
from fairaudit.mitigation.result import SearchStep
from fairaudit.mitigation.search.constraints import Constraints, build_constraints
from fairaudit.mitigation.search.folds import Candidates, Fold, fit_fold, split_training
from fairaudit.mitigation.search.history import (
    NOTHING_TO_CONSTRAIN,
    OVER_AIM,
    UNDER_AIM,
    Round,
    SearchHistory,
    ValidationResult,
)
from fairaudit.mitigation.search.surrogate import Forecast, ModelResponse, SurrogateScores
from fairaudit.models.features import Matrix
from fairaudit.models.training import TrainedModel, model_names
from fairaudit.progress import Progress
from fairaudit.stats.arrays import Floats, Ints, divide
from fairaudit.synthesis.context import SynthesisContext
from fairaudit.synthesis.generators import NEURAL
from fairaudit.synthesis.protocol import Donors

ROUNDS = 7
ROUNDS_FOR_FIRST_MODEL = 3
OTHER_MODELS = 0.2
FIRST_REACH = 8.0
PROBE_ROWS = 20_000
TRIM_REACH = 0.5
MAX_TRIMMED = 300_000


@dataclass(frozen=True)
class SearchResult:
    """`donors` point into the whole workshop's rows. `shortfalls` says why the search fell short, by model."""

    constraints: Constraints
    donors: Donors
    path: tuple[SearchStep, ...]
    shortfalls: dict[str, str]
    fold: Fold | None = None


class TargetSearch:
    def __init__(self, context: SynthesisContext, settings: Rebalance, target: Target, progress: Progress) -> None:
        self.context, self.settings, self.progress = context, settings, progress
        self.config = context.experiment.config
        self.training = context.experiment.training
        self.rng = np.random.default_rng(self.config.seed)
        self.splits = split_training(self.training, self.rng, once=settings.generator.name in NEURAL)
        self.checked = np.concatenate([split.checked for split in self.splits])
        progress("Validating the models on the training rows as they are")
        before = [self._validate([fit_fold(context, s.fitted, m) for s in self.splits]) for m in self.config.model_list]
        selected = np.full(len(self.training), np.nan)
        selected[self.checked] = np.isin(before[0], self.training.label.good or ())
        self.constraints = build_constraints(self.training, target, self.config, selected, len(self.checked))
        self.members = _normalised(self.constraints.members[:, self.checked])
        trials = [self._trial(classes) for classes in before] if self.constraints.pairs else []
        flags = self.training.label.flags()
        self.history = SearchHistory(self.constraints, trials, float(np.mean(flags[flags != MISSING])))

    def run(self) -> SearchResult:
        nothing, names = self.context.no_donors(), model_names(self.config.model_list)
        if not self.constraints.pairs:
            return SearchResult(self.constraints, nothing, (), dict.fromkeys(names, NOTHING_TO_CONSTRAIN))
        if all(self.history.needs_no_rows(trial) for trial in self.history.rounds[0].trials):
            return SearchResult(self.constraints, nothing, self.history.path(self.history.rounds[0], names), {})
        self.progress(f"Fitting the generator {self.settings.generator.name} inside the training rows")
        folds = [Fold(self.context, s, self.constraints, self.settings.generator, self.progress) for s in self.splits]
        forecast = self._forecast(folds)
        self.probe, self.probe_members = self._draw_probe(folds[0])
        everyone = range(len(self.config.model_list))
        self._constrain(folds, forecast, everyone, ROUNDS)
        if len(everyone) > 1 and not all(
            self.history.excess(self.history.best(everyone), j) <= OVER_AIM for j in everyone
        ):
            self._constrain(folds, forecast, range(1), ROUNDS_FOR_FIRST_MODEL)
        best = self.history.best(everyone)
        donors = self._final_rows(folds, forecast, best) if best.growth > 1 else nothing
        reasons = {name: self.history.shortfall(best, self.settings.max_growth, i) for i, name in enumerate(names)}
        shortfalls = {name: reason for name, reason in reasons.items() if reason}
        return SearchResult(self.constraints, donors, self.history.path(best, names), shortfalls, folds[0])

    def _validate(self, models: list[TrainedModel]) -> Ints:
        checked = (self.training.features[split.checked] for split in self.splits)
        return np.concatenate([model.predict(rows).classes for model, rows in zip(models, checked, strict=True)])

    def _draw_probe(self, fold: Fold) -> tuple[Matrix, Floats]:
        """Plain synthetic rows that no model trains on. They show how two models differ, which needs no true labels."""
        donors = fold.generator.draw(self.rng.choice(fold.context.generator_input.cells, PROBE_ROWS), self.rng)
        return fold.context.features(donors), _normalised(self.constraints.members[:, fold.context.source_rows(donors)])

    def _probed(self, models: list[TrainedModel]) -> Floats:
        selected = [np.isin(model.predict(self.probe).classes, model.good) for model in models]
        return self.probe_members @ np.mean(selected, axis=0)

    def _trial(self, classes: Ints) -> ValidationResult:
        label = self.training.label.take(self.checked)
        selected, flags = np.isin(classes, label.good or ()), label.flags()
        accuracy = float(np.mean((selected == flags)[flags != MISSING]))
        rates = self.members @ selected
        return ValidationResult(rates, self.constraints.gaps(rates), accuracy, float(selected.mean()))

    def _forecast(self, folds: list[Fold]) -> Forecast:
        fold_scores = [fold.surrogate.read(self.training.features[fold.split.checked]) for fold in folds]
        odds, chances = (np.concatenate(arrays) for arrays in zip(*fold_scores, strict=True))
        return Forecast(self.constraints, SurrogateScores(odds, chances), self.members)

    def _constrain(self, folds: list[Fold], forecast: Forecast, steered: range, rounds: int) -> None:
        """Each round tries the guide's strengths on the real models, and corrects the guide by the result."""
        pools: list[Candidates] = []
        drawn_for = self.history.rounds[0].multipliers
        latest, reach = (
            self.history.best(steered) if len(self.history.rounds) > 1 else self.history.rounds[0],
            FIRST_REACH,
        )
        for _ in range(rounds):
            multipliers = self._next_multipliers(forecast, latest, steered, reach)
            if not pools or np.abs(multipliers - drawn_for).max() > max(0.6 * np.abs(drawn_for).max(), 0.5):
                pools, drawn_for = [fold.candidates(multipliers, 1, self.rng) for fold in folds], multipliers
            tried = self._try(folds, pools, multipliers)
            self.history.rounds.append(tried)
            excess = max(self.history.excess(tried, i) for i in steered)
            if -UNDER_AIM <= excess <= OVER_AIM and len(self.history.rounds) > 2:
                return
            if latest is not self.history.rounds[0] and abs(excess) > abs(
                max(self.history.excess(latest, i) for i in steered)
            ):
                reach = max(float(np.abs(multipliers - latest.multipliers).max()) / 2, 0.1)
            latest = tried

    def _next_multipliers(self, forecast: Forecast, latest: Round, steered: range, reach: float) -> Floats:
        realised = forecast.realised(
            latest.multipliers, latest.trials[0].rates - self.history.rounds[0].trials[0].rates
        )
        best = forecast.best_multipliers([self._response(forecast, latest, realised, i) for i in steered], reach)
        return latest.multipliers + best - realised

    def _response(self, forecast: Forecast, latest: Round, realised: Floats, model: int) -> ModelResponse:
        start, trial = self.history.rounds[0], latest.trials[model]
        expected = forecast.gaps(realised) - forecast.gaps(start.multipliers)
        gain = np.nan_to_num(divide(expected @ (trial.gaps - start.trials[model].gaps), expected @ expected), nan=1)
        low, high = self.history.limits[model]
        slack = 0.05 * (high - low)
        return ModelResponse(
            realised,
            trial.gaps,
            trial.selection_rate,
            (low + min(slack, low / 5), high - min(slack, (1 - high) / 5)),
            gain=float(np.clip(gain, 0.4, 1.5)),
            importance=OTHER_MODELS if model else 1,
        )

    def _try(self, folds: list[Fold], pools: list[Candidates], multipliers: Floats) -> Round:
        chosen = [
            pool.choose(multipliers, self._room(len(f.split.fitted))) for f, pool in zip(folds, pools, strict=True)
        ]
        growth = 1 + sum(map(len, chosen)) / sum(len(fold.split.fitted) for fold in folds)
        self.progress(f"Round {len(self.history.rounds)}: validating {growth:.2f} times the rows")
        added = [(f.context.features(d), f.context.source_rows(d)) for f, d in zip(folds, chosen, strict=True)]
        trials, probed = [], None
        for model in self.config.model_list:
            trained = [
                fit_fold(self.context, s.fitted, model, rows) for s, rows in zip(self.splits, added, strict=True)
            ]
            trials.append(self._trial(self._validate(trained)))
            probed = self._probed(trained) if probed is None else probed
        return Round(multipliers, growth, trials, probed)

    def _room(self, real_rows: float) -> float:
        return (self.settings.max_growth - 1) * real_rows

    def _final_rows(self, folds: list[Fold], forecast: Forecast, best: Round) -> Donors:
        """Each fold's generator and guide supply an equal share, so the rows are like those that were validated.

        A model follows more rows more closely than it did a fold's. The probe measures by how much, for one last trim.
        """
        self.progress("Generating the rows")
        share = len(self.training) / len(folds)
        pools = [fold.candidates(best.multipliers, share / len(fold.split.fitted), self.rng) for fold in folds]

        def chosen(multipliers: Floats) -> Donors:
            picks = (pool.choose(multipliers, self._room(share)) for pool in pools)
            return np.concatenate([f.positions.astype(np.int32)[pick] for f, pick in zip(folds, picks, strict=True)])

        donors = chosen(best.multipliers)
        if self.history.shortfall(best, self.settings.max_growth) or best.probed is None:
            return donors
        real, made = np.arange(len(self.training)), donors
        if (kept := MAX_TRIMMED / len(real)) < 1:
            real, made = real[self.rng.random(len(real)) < kept], made[self.rng.random(len(made)) < kept]
        added = self.context.features(made), self.context.source_rows(made)
        whole = fit_fold(self.context, real, self.config.model_list[0], added)
        drift = np.nan_to_num(divide(self._probed([whole]), best.probed), nan=1)
        first = best.trials[0]._replace(
            rates=best.trials[0].rates * drift, gaps=self.constraints.gaps(best.trials[0].rates * drift)
        )
        are_all_steered = all(self.history.excess(best, i) <= OVER_AIM for i in range(len(best.trials)))
        steered = range(len(best.trials) if are_all_steered else 1)
        return chosen(
            self._next_multipliers(forecast, best._replace(trials=[first, *best.trials[1:]]), steered, TRIM_REACH)
        )


def _normalised(members: ArrayLike) -> Floats:
    return np.nan_to_num(divide(members, np.sum(members, 1, keepdims=True)))
