"""Searches for the rows that bring the models to the target. It sees the training rows only."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fairaudit.config.entries import Target
from fairaudit.config.schema import Rebalance
from fairaudit.data.columns import MISSING
from fairaudit.mitigation.result import SearchStep
from fairaudit.mitigation.search.constraints import Goal, set_goal
from fairaudit.mitigation.search.folds import Candidates, Fold, rehearse, split_training
from fairaudit.mitigation.search.history import NOTHING_TO_CONSTRAIN, OVER_AIM, UNDER_AIM, Record, Round, Trial
from fairaudit.mitigation.search.surrogate import Forecast, Reading, Response
from fairaudit.models.features import Matrix
from fairaudit.models.training import Trained, model_names
from fairaudit.progress import Progress
from fairaudit.stats.arrays import Floats, Ints, divide
from fairaudit.synthesis.context import Workshop
from fairaudit.synthesis.generators import NEURAL
from fairaudit.synthesis.protocol import Donors

ROUNDS = 7
ROUNDS_FOR_FIRST_MODEL = 3
OTHER_MODELS = 0.2
FIRST_REACH = 8.0
PROBE_ROWS = 20_000
TRIM_REACH = 0.5
MOST_TRIMMED = 300_000


@dataclass(frozen=True)
class Found:
    """`donors` point into the whole workshop's rows. `shortfalls` says why the search fell short, by model."""

    goal: Goal
    donors: Donors
    path: tuple[SearchStep, ...]
    shortfalls: dict[str, str]
    fold: Fold | None = None


class Search:
    def __init__(self, workshop: Workshop, settings: Rebalance, target: Target, progress: Progress) -> None:
        self.workshop, self.settings, self.progress = workshop, settings, progress
        self.config = workshop.experiment.config
        self.training = workshop.experiment.training
        self.rng = np.random.default_rng(self.config.seed)
        self.splits = split_training(self.training, self.rng, once=settings.generator.name in NEURAL)
        self.checked = np.concatenate([split.checked for split in self.splits])
        progress("Validating the models on the training rows as they are")
        before = [
            self._validate([rehearse(workshop, s.fitted, m) for s in self.splits]) for m in self.config.model_list
        ]
        selected = np.full(len(self.training), np.nan)
        selected[self.checked] = np.isin(before[0], self.training.label.good or ())
        self.goal = set_goal(self.training, target, self.config, selected, len(self.checked))
        self.members = _normalised(self.goal.members[:, self.checked])
        trials = [self._trial(classes) for classes in before] if self.goal.pairs else []
        flags = self.training.label.flags()
        self.record = Record(self.goal, trials, float(np.mean(flags[flags != MISSING])))

    def run(self) -> Found:
        nothing, names = self.workshop.no_donors(), model_names(self.config.model_list)
        if not self.goal.pairs:
            return Found(self.goal, nothing, (), dict.fromkeys(names, NOTHING_TO_CONSTRAIN))
        if all(self.record.needs_no_rows(trial) for trial in self.record.rounds[0].trials):
            return Found(self.goal, nothing, self.record.path(self.record.rounds[0], names), {})
        self.progress(f"Fitting the generator {self.settings.generator.name} inside the training rows")
        folds = [Fold(self.workshop, s, self.goal, self.settings.generator, self.progress) for s in self.splits]
        forecast = self._forecast(folds)
        self.probe, self.probe_members = self._draw_probe(folds[0])
        everyone = range(len(self.config.model_list))
        self._steer(folds, forecast, everyone, ROUNDS)
        if len(everyone) > 1 and not all(
            self.record.excess(self.record.best(everyone), at) <= OVER_AIM for at in everyone
        ):
            self._steer(folds, forecast, range(1), ROUNDS_FOR_FIRST_MODEL)
        best = self.record.best(everyone)
        donors = self._final_rows(folds, forecast, best) if best.growth > 1 else nothing
        reasons = {name: self.record.shortfall(best, self.settings.max_growth, i) for i, name in enumerate(names)}
        shortfalls = {name: reason for name, reason in reasons.items() if reason}
        return Found(self.goal, donors, self.record.path(best, names), shortfalls, folds[0])

    def _validate(self, models: list[Trained]) -> Ints:
        checked = (self.training.features[split.checked] for split in self.splits)
        return np.concatenate([model.predict(rows).classes for model, rows in zip(models, checked, strict=True)])

    def _draw_probe(self, fold: Fold) -> tuple[Matrix, Floats]:
        """Plain synthetic rows that no model trains on. They show how two models differ, which needs no true labels."""
        donors = fold.generator.draw(self.rng.choice(fold.workshop.material.cells, PROBE_ROWS), self.rng)
        return fold.workshop.features(donors), _normalised(self.goal.members[:, fold.workshop.founders(donors)])

    def _probed(self, models: list[Trained]) -> Floats:
        selected = [np.isin(model.predict(self.probe).classes, model.good) for model in models]
        return self.probe_members @ np.mean(selected, axis=0)

    def _trial(self, classes: Ints) -> Trial:
        label = self.training.label.take(self.checked)
        selected, flags = np.isin(classes, label.good or ()), label.flags()
        accuracy = float(np.mean((selected == flags)[flags != MISSING]))
        rates = self.members @ selected
        return Trial(rates, self.goal.gaps(rates), accuracy, float(selected.mean()))

    def _forecast(self, folds: list[Fold]) -> Forecast:
        readings = [fold.guide.read(self.training.features[fold.split.checked]) for fold in folds]
        odds, chances = (np.concatenate(arrays) for arrays in zip(*readings, strict=True))
        return Forecast(self.goal, Reading(odds, chances), self.members)

    def _steer(self, folds: list[Fold], forecast: Forecast, steered: range, rounds: int) -> None:
        """Each round tries the guide's strengths on the real models, and corrects the guide by the result."""
        pools: list[Candidates] = []
        drawn_for = self.record.rounds[0].strengths
        latest, reach = self.record.best(steered) if len(self.record.rounds) > 1 else self.record.rounds[0], FIRST_REACH
        for _ in range(rounds):
            strengths = self._next_strengths(forecast, latest, steered, reach)
            if not pools or np.abs(strengths - drawn_for).max() > max(0.6 * np.abs(drawn_for).max(), 0.5):
                pools, drawn_for = [fold.candidates(strengths, 1, self.rng) for fold in folds], strengths
            tried = self._try(folds, pools, strengths)
            self.record.rounds.append(tried)
            excess = max(self.record.excess(tried, at) for at in steered)
            if -UNDER_AIM <= excess <= OVER_AIM and len(self.record.rounds) > 2:
                return
            if latest is not self.record.rounds[0] and abs(excess) > abs(
                max(self.record.excess(latest, at) for at in steered)
            ):
                reach = max(float(np.abs(strengths - latest.strengths).max()) / 2, 0.1)
            latest = tried

    def _next_strengths(self, forecast: Forecast, latest: Round, steered: range, reach: float) -> Floats:
        realised = forecast.realised(latest.strengths, latest.trials[0].rates - self.record.rounds[0].trials[0].rates)
        best = forecast.best_strengths([self._response(forecast, latest, realised, at) for at in steered], reach)
        return latest.strengths + best - realised

    def _response(self, forecast: Forecast, latest: Round, realised: Floats, model: int) -> Response:
        start, trial = self.record.rounds[0], latest.trials[model]
        expected = forecast.gaps(realised) - forecast.gaps(start.strengths)
        gain = np.nan_to_num(divide(expected @ (trial.gaps - start.trials[model].gaps), expected @ expected), nan=1)
        low, high = self.record.limits[model]
        slack = 0.05 * (high - low)
        return Response(
            realised,
            trial.gaps,
            trial.selection_rate,
            (low + min(slack, low / 5), high - min(slack, (1 - high) / 5)),
            gain=float(np.clip(gain, 0.4, 1.5)),
            importance=OTHER_MODELS if model else 1,
        )

    def _try(self, folds: list[Fold], pools: list[Candidates], strengths: Floats) -> Round:
        chosen = [pool.choose(strengths, self._room(len(f.split.fitted))) for f, pool in zip(folds, pools, strict=True)]
        growth = 1 + sum(map(len, chosen)) / sum(len(fold.split.fitted) for fold in folds)
        self.progress(f"Round {len(self.record.rounds)}: validating {growth:.2f} times the rows")
        added = [(f.workshop.features(d), f.workshop.founders(d)) for f, d in zip(folds, chosen, strict=True)]
        trials, probed = [], None
        for model in self.config.model_list:
            trained = [
                rehearse(self.workshop, s.fitted, model, rows) for s, rows in zip(self.splits, added, strict=True)
            ]
            trials.append(self._trial(self._validate(trained)))
            probed = self._probed(trained) if probed is None else probed
        return Round(strengths, growth, trials, probed)

    def _room(self, real_rows: float) -> float:
        return (self.settings.max_growth - 1) * real_rows

    def _final_rows(self, folds: list[Fold], forecast: Forecast, best: Round) -> Donors:
        """Each fold's generator and guide supply an equal share, so the rows are like those that were validated.

        A model follows more rows more closely than it did a fold's. The probe measures by how much, for one last trim.
        """
        self.progress("Generating the rows")
        share = len(self.training) / len(folds)
        pools = [fold.candidates(best.strengths, share / len(fold.split.fitted), self.rng) for fold in folds]

        def chosen(strengths: Floats) -> Donors:
            picks = (pool.choose(strengths, self._room(share)) for pool in pools)
            return np.concatenate([f.positions.astype(np.int32)[pick] for f, pick in zip(folds, picks, strict=True)])

        donors = chosen(best.strengths)
        if self.record.shortfall(best, self.settings.max_growth) or best.probed is None:
            return donors
        real, made = np.arange(len(self.training)), donors
        if (kept := MOST_TRIMMED / len(real)) < 1:
            real, made = real[self.rng.random(len(real)) < kept], made[self.rng.random(len(made)) < kept]
        added = self.workshop.features(made), self.workshop.founders(made)
        whole = rehearse(self.workshop, real, self.config.model_list[0], added)
        drift = np.nan_to_num(divide(self._probed([whole]), best.probed), nan=1)
        first = best.trials[0]._replace(
            rates=best.trials[0].rates * drift, gaps=self.goal.gaps(best.trials[0].rates * drift)
        )
        are_all_steered = all(self.record.excess(best, at) <= OVER_AIM for at in range(len(best.trials)))
        steered = range(len(best.trials) if are_all_steered else 1)
        return chosen(
            self._next_strengths(forecast, best._replace(trials=[first, *best.trials[1:]]), steered, TRIM_REACH)
        )


def _normalised(members: ArrayLike) -> Floats:
    return np.nan_to_num(divide(members, np.sum(members, 1, keepdims=True)))
