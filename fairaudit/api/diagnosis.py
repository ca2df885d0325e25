"""Loads and splits the rows that `proxies` and `explain` look at."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fairaudit.api.experiment import PreparedExperiment
from fairaudit.api.opening import OpenedData
from fairaudit.api.provenance import provenance, source_inputs
from fairaudit.audit.contrasts import References
from fairaudit.audit.count import row_counts
from fairaudit.audit.observations import Observations
from fairaudit.audit.outcome_checks import reported
from fairaudit.audit.read_observations import observe
from fairaudit.config.entries import Holdout
from fairaudit.data.loading import ORIGIN, load_rows, load_sample
from fairaudit.data.preprocessing import synthetic_rows
from fairaudit.data.sampling import sample_remote
from fairaudit.data.table import HELD_OUT, Table
from fairaudit.diagnosis.data import DiagnosisData, prepare_diagnosis
from fairaudit.errors import FairauditError
from fairaudit.stats.arrays import Bools


class DiagnosisInput(NamedTuple):
    """The open data, and whether a holdout was asked for.

    A diagnosis shares the split and the models of a `prepared` experiment, and the `references` of a run's audit.
    """

    opened: OpenedData
    prepared: PreparedExperiment | None
    has_holdout: bool
    references: References | None = None


class LoadedDiagnosis(NamedTuple):
    """The rows of a diagnosis, with what its report records of them."""

    data: DiagnosisData
    observed: Observations
    recorded: dict[str, Any]

    def report_fields(self) -> dict[str, Any]:
        """The fields that both reports share. Call it last, since the work can add input checks."""
        checks = (check for check in self.data.table.checks if not check.blocking)
        return self.recorded | {"input_checks": tuple(reported(check, self.data.config) for check in checks)}


def load_diagnosis(given: DiagnosisInput, max_rows: int) -> LoadedDiagnosis:
    """About `max_rows` real rows at most, split as the user asked, or else as suits a diagnosis."""
    opened = given.opened
    config = opened.config
    if config.count or config.group_probabilities:
        raise FairauditError(
            "A diagnosis needs a row for each person, with their own group.", "Use the individual rows."
        )
    sources = [sample_remote(source, config) for source in (opened.source, opened.holdout) if source]
    is_held_out, is_sample = None, False
    if given.prepared or opened.holdout:
        table = load_rows(sources, config)
        table = table.remove(synthetic_rows(table), "synthetic")
        is_sample = len(table) > max_rows
        if is_sample:
            table = _sampled(table, max_rows, config.explain.rows, config.seed)
        is_held_out = _held_out_rows(table, given.prepared)
    else:
        table = load_sample(sources[0], config, max_rows, config.explain.rows)
    observed = observe(table, sources[0], config, opened.assumed)
    if config.weight:
        table.note("weights", "Survey weights are not used in finding proxies or explanations.", config.weight)
    fraction = config.holdout.fraction if given.has_holdout or config.holdout.fraction != Holdout.fraction else None
    experiment = given.prepared.experiment if given.prepared else None
    data = prepare_diagnosis(table, sources[0].columns, observed, config, is_held_out, fraction, experiment, sources)
    data = replace(data, is_sample=is_sample, references=given.references)
    recorded = {
        "source": sources[0].name,
        "rows": row_counts(table, sources[0]),
        "assumed": tuple(opened.assumed or ()),
        "provenance": provenance(config, [each for source in sources for each in source_inputs(source)], trained=True),
    }
    return LoadedDiagnosis(data, observed, recorded)


def _sampled(table: Table, max_rows: int, wanted: tuple[int, ...], seed: int) -> Table:
    is_drawn = np.random.default_rng(seed).random(len(table)) < max_rows / len(table)
    is_drawn |= np.isin(table.raw[ORIGIN].to_numpy() + 1, wanted)
    table.note("sampled_rows", f"This uses a random sample of {is_drawn.sum():,} of the {len(table):,} rows.")
    return table.remove(~is_drawn, "sampling")


def _held_out_rows(table: Table, prepared: PreparedExperiment | None) -> Bools:
    if prepared is None:
        return table.raw[HELD_OUT].to_numpy()
    return np.isin(table.raw[ORIGIN].to_numpy(), prepared.experiment.holdout_table.raw[ORIGIN].to_numpy())
