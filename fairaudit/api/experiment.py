"""Loads opened data as an experiment: split, encoded, and in memory."""

from dataclasses import replace
from typing import NamedTuple

from fairaudit.api.opening import OpenedData
from fairaudit.api.provenance import provenance, source_inputs
from fairaudit.audit.outcome_checks import other_values_check, reversed_favorable_check
from fairaudit.data.checks.count_tables import find_count_columns
from fairaudit.data.counts import one_row_each
from fairaudit.data.roles import ambiguous_columns
from fairaudit.data.sampling import sample_remote
from fairaudit.errors import FairauditError
from fairaudit.io.text_form import TextForm
from fairaudit.models.experiment import Experiment, prepare_experiment
from fairaudit.reporting.reports import Input, Provenance


class PreparedExperiment(NamedTuple):
    """An experiment in memory, with what its reports and output files need to know of its source."""

    experiment: Experiment
    name: str
    text_form: TextForm
    original: dict[str, str]
    inputs: tuple[Input, ...]

    def provenance(self) -> Provenance:
        """The record of how this experiment's report was made."""
        return provenance(self.experiment.config, self.inputs, trained=True)


def prepare(opened: OpenedData, numbered_for: str = "", *, takes_folds: bool = False) -> PreparedExperiment:
    """Load, split and encode the data. `numbered_for` is a flag that refers to rows by their numbers.

    Unless the command `takes_folds`, it gets one holdout whatever the config says, and its report records that.
    """
    config = opened.config
    if not takes_folds:
        config = replace(config, holdout=replace(config.holdout, folds=None))
    sources = [sample_remote(source, config) for source in (opened.source, opened.holdout) if source]
    inputs = tuple(entry for source in sources for entry in source_inputs(source))
    if opened.holdout and inputs[0].hash == inputs[-1].hash:
        raise FairauditError("The holdout is the training data itself.", "Name another file, or a fraction.")
    sources = [one_row_each(source, config) for source in sources]
    if numbered_for:
        sources[0].require_numbered(numbered_for)
    experiment = prepare_experiment(sources, config)
    label = experiment.training.label
    on_source = (*find_count_columns(opened.source, config), *ambiguous_columns(opened.source, config))
    on_label = (other_values_check(label, "--favorable"), reversed_favorable_check(label, "--favorable"))
    for check in (*on_source, *filter(None, on_label)):
        experiment.training_table.add_check(check)
    return PreparedExperiment(experiment, sources[0].name, sources[0].text_form, opened.original, inputs)
