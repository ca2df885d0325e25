"""The command `explain`: where a gap is, and which columns go with it."""

from typing import Unpack

import numpy as np

from fairaudit.api.diagnosis import DiagnosisInput, load_diagnosis
from fairaudit.api.experiment import prepare
from fairaudit.api.finish import finish
from fairaudit.api.keywords import ExplainOptions
from fairaudit.api.opening import open_data
from fairaudit.api.request import Request, read_request
from fairaudit.api.types import Data
from fairaudit.config.load import ConfigSource
from fairaudit.data.columns import MISSING
from fairaudit.data.sampling import drawn
from fairaudit.diagnosis.associations import Associations
from fairaudit.diagnosis.contributions import effects, gap_by_column
from fairaudit.diagnosis.counterfactuals import like_cases
from fairaudit.diagnosis.data import Scene
from fairaudit.diagnosis.explained_models import Decider, contrasts, file_decider, model_deciders, without_own_scores
from fairaudit.diagnosis.extracts import chosen_rows, review_sample
from fairaudit.diagnosis.subgroups import Candidate, candidates, confirmed
from fairaudit.diagnosis.surrogates import fit_surrogates
from fairaudit.errors import FairauditError, quoted
from fairaudit.io.writing import write_tables
from fairaudit.models.training import model_names
from fairaudit.progress import Progress, silent
from fairaudit.reporting.reports import ExplainReport

MAX_ROWS = 100_000


def explain(
    data: Data = None, *, config: ConfigSource = None, progress: Progress = silent, **options: Unpack[ExplainOptions]
) -> ExplainReport:
    """Explain the decisions in the data; or, if it has none and `models` are listed, those models."""
    return execute(read_request("explain", data, config, options), progress)


def execute(request: Request, progress: Progress = silent) -> ExplainReport:
    """Carry out a request for `explain`."""
    with open_data(request) as opened:
        opened = opened._replace(source=drawn(opened.source, opened.config))
        prepared = prepare(opened) if request.trains(opened.config) else None
        given = DiagnosisInput(opened, prepared, has_holdout="holdout" in request.given)
        return finish(explain_input(given, progress), request)


def explain_input(given: DiagnosisInput, progress: Progress) -> ExplainReport:
    """Explain data that is open."""
    config, source = given.opened.config, given.opened.source
    if config.explain.rows:
        source.require_numbered("--row")
    of_models = config.trains and not config.prediction and not config.score
    loaded = load_diagnosis(given, MAX_ROWS)
    scene, observed = loaded.scene, loaded.observed
    progress("Training the models" if of_models else "Fitting a surrogate of the decisions")
    if of_models:
        deciders = model_deciders(scene, model_names(scene.config.model_list))
    elif observed.decision is None or observed.decision.good is None:
        raise FairauditError(
            "explain needs decisions, and which of them is the good one.",
            "Add --prediction or --label with --favorable; --score with --threshold; or --model.",
        )
    else:
        scene = without_own_scores(scene, observed.decision)
        deciders = [
            file_decider(scene, observed.decision.flags(), has_errors=bool(observed.prediction and scene.label))
        ]
    progress("Explaining")
    rng, marked = np.random.default_rng(scene.config.seed), Associations(scene).plain_proxies()
    compared = [(decider, contrast) for decider in deciders for contrast in contrasts(scene, decider)]
    notes = []
    if not compared:
        notes.append("No two groups have enough held-out rows, so there is no gap by column and no like case.")
    if len(config.each_decision()) > 1:
        notes.append(f"Of the decisions, only {quoted(next(iter(config.each_decision())))} is explained.")
    return ExplainReport(
        group_sizes={name: size for column in scene.attributes for name, size in scene.held_out_sizes(column).items()},
        subgroups=confirmed(
            [each for decider in deciders for each in _pockets(scene, decider)], scene.config.confidence
        ),
        contributions=tuple(gap_by_column(scene, decider, contrast, rng) for decider, contrast in compared),
        effects=tuple(effect for decider in deciders for effect in effects(scene, decider, rng)),
        surrogates=tuple(filter(None, (fit_surrogates(scene, decider, marked, rng) for decider in deciders))),
        like_cases=tuple(like_cases(scene, decider, contrast, rng) for decider, contrast in compared),
        written=_write_extracts(scene, deciders, source.separator),
        notes=tuple(notes),
        **loaded.report_fields(),
    )


def _pockets(scene: Scene, decider: Decider) -> list[Candidate]:
    decided = decider.flags != MISSING
    found = candidates(
        scene, scene.matrix[decided], decider.flags[decided] == 0, "refusals", decider.name, scene.entities_of(decided)
    )
    if decider.has_errors and scene.label:
        labels = scene.label.flags()
        judged = decided & (labels != MISSING)
        found += candidates(
            scene,
            scene.matrix[judged],
            (decider.flags != labels)[judged],
            "errors",
            decider.name,
            scene.entities_of(judged),
        )
    return found


def _write_extracts(scene: Scene, deciders: list[Decider], separator: str | None) -> tuple[str, ...]:
    settings, tables = scene.config.explain, {}
    if settings.rows_output:
        tables[settings.rows_output] = chosen_rows(scene, deciders, settings.rows)
    if settings.review_output:
        tables[settings.review_output] = review_sample(scene, deciders[0], settings.review_size)
    write_tables(tables, separator)
    return tuple(tables)
