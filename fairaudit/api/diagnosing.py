from typing import Any, Unpack

import numpy as np

from fairaudit.api.measuring import with_guesses
from fairaudit.api.opening import Opened, opened, require_roles
from fairaudit.api.options import Data, Options
from fairaudit.api.provenance import provenance, source_inputs
from fairaudit.audit.count import row_ledger
from fairaudit.audit.observations import Observations
from fairaudit.audit.observing import observe
from fairaudit.config.load import ConfigSource, load_config
from fairaudit.config.schema import Config
from fairaudit.data.columns import MISSING
from fairaudit.data.loading import load_sample
from fairaudit.data.sampling import drawn
from fairaudit.data.writing import check_outputs, table_suffix, write_tables
from fairaudit.diagnosis.associations import Associations
from fairaudit.diagnosis.contributions import effects, gap_by_column
from fairaudit.diagnosis.deciders import Decider, contrasts, file_decider, model_deciders, without_own_scores
from fairaudit.diagnosis.extracts import chosen_rows, review_sample
from fairaudit.diagnosis.like_cases import like_cases
from fairaudit.diagnosis.proxies import ProxyFinder
from fairaudit.diagnosis.scene import Scene, set_scene
from fairaudit.diagnosis.subgroups import Candidate, candidates, confirmed
from fairaudit.diagnosis.surrogates import fit_surrogates
from fairaudit.errors import FairauditError
from fairaudit.models.entities import entity_codes
from fairaudit.models.experiment import Sample
from fairaudit.models.split import holdout_rows
from fairaudit.models.training import model_names
from fairaudit.progress import Progress, silent
from fairaudit.reporting.reports import ExplainReport, ProxiesReport
from fairaudit.reporting.suppression import suppress

PROXY_ROWS = 60_000
EXPLAINED_ROWS = 100_000


def proxies(
    data: Data = None, *, config: ConfigSource = None, progress: Progress = silent, **options: Unpack[Options]
) -> ProxiesReport:
    """Find the columns that give each sensitive attribute away, and what dropping them would do."""
    with opened(data, load_config(config, options)) as bound:
        return suppress(proxies_opened(bound, progress), bound.config.suppress_below)


def explain(
    data: Data = None, *, config: ConfigSource = None, progress: Progress = silent, **options: Unpack[Options]
) -> ExplainReport:
    """Explain the decisions in the data; or, if it has none and `models` are listed, those models."""
    settings = load_config(config, options)
    check_outputs(settings.explain.outputs(), [config, *settings.input_paths(data)])
    with opened(data, settings) as bound:
        return suppress(explain_opened(bound, progress), settings.suppress_below)


def _load(bound: Opened, most: int, *, as_evaluated: bool) -> tuple[Scene, Observations, dict[str, Any]]:
    """Also returns the fields that both reports share. A scene `as_evaluated` has the split that `evaluate` makes."""
    config, assumed = with_guesses(bound)
    if config.count or config.group_probabilities:
        raise FairauditError(
            "A diagnosis needs a row for each person, with their own group.", "Use the individual rows."
        )
    source = drawn(bound.source, config)
    table = load_sample(source, config, most, config.explain.rows)
    observed = observe(table, source, config, None if as_evaluated else assumed)
    is_held_out = None
    if as_evaluated:
        assert observed.label is not None
        cells = Sample(np.empty((len(table), 0), np.float32), observed.label, observed.attributes).cells()
        is_held_out = holdout_rows(cells, config.holdout.fraction, config.seed, entity_codes(table, config))
    if config.weight:
        table.note("Survey weights are not used in finding proxies or explanations.")
    scene = set_scene(table, source.columns, observed, config, is_held_out)
    made = provenance(config, source_inputs(source), trained=True)
    return (
        scene,
        observed,
        {"source": source.name, "rows": row_ledger(table, source), "assumed": tuple(assumed), "provenance": made},
    )


def proxies_opened(bound: Opened, progress: Progress) -> ProxiesReport:
    scene, _, shared = _load(bound, PROXY_ROWS, as_evaluated=False)
    finder = ProxyFinder(scene, progress)
    return ProxiesReport(
        **shared,
        proxies=tuple(finder.find(attribute) for attribute in scene.attributes),
        model=model_names(scene.config.model_list)[0] if scene.label else None,
        clusters=finder.associations.clusters(),
        leaks=finder.associations.leaks(scene.label),
        notes=tuple(scene.table.notes),
    )


def _explains_models(config: Config) -> bool:
    return config.trains and not config.prediction and not config.score


def explain_opened(bound: Opened, progress: Progress) -> ExplainReport:
    if bound.config.explain.rows:
        bound.source.require_numbered("--row")
    of_models = _explains_models(bound.config)
    if of_models:
        require_roles(bound.config, "explain", trains=True)
    scene, observed, shared = _load(bound, EXPLAINED_ROWS, as_evaluated=of_models)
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
    if not compared:
        scene.table.note("No two groups have enough held-out rows, so there is no gap by column and no like case.")
    return ExplainReport(
        **shared,
        group_sizes={name: size for column in scene.attributes for name, size in scene.held_out_sizes(column).items()},
        subgroups=confirmed(
            [each for decider in deciders for each in _pockets(scene, decider)], scene.config.confidence
        ),
        contributions=tuple(gap_by_column(scene, decider, contrast, rng) for decider, contrast in compared),
        effects=tuple(effect for decider in deciders for effect in effects(scene, decider, rng)),
        surrogates=tuple(filter(None, (fit_surrogates(scene, decider, marked, rng) for decider in deciders))),
        like_cases=tuple(like_cases(scene, decider, contrast, rng) for decider, contrast in compared),
        written=_write_extracts(scene, deciders, bound),
        notes=tuple(scene.table.notes),
    )


def _pockets(scene: Scene, decider: Decider) -> list[Candidate]:
    decided = decider.flags != MISSING
    found = candidates(scene, scene.matrix[decided], decider.flags[decided] == 0, "refusals", decider.name)
    if decider.has_errors and scene.label:
        labels = scene.label.flags()
        judged = decided & (labels != MISSING)
        found += candidates(scene, scene.matrix[judged], (decider.flags != labels)[judged], "errors", decider.name)
    return found


def _write_extracts(scene: Scene, deciders: list[Decider], bound: Opened) -> tuple[str, ...]:
    settings, tables = scene.config.explain, {}
    for path in settings.outputs():
        table_suffix(path)
    if settings.rows_output:
        tables[settings.rows_output] = chosen_rows(scene, deciders, settings.rows)
    if settings.review_output:
        tables[settings.review_output] = review_sample(scene, deciders[0], settings.review_size)
    write_tables(tables, bound.source.separator)
    return tuple(tables)
