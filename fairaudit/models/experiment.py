"""The data of an experiment: cleaned, split, and encoded with what the training rows alone show."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from fairaudit.audit.contrasts import References
from fairaudit.audit.count import row_counts
from fairaudit.audit.read_roles import one_class_error, read_attributes, read_weights, with_favorable
from fairaudit.audit.read_strata import RowStrata, read_strata
from fairaudit.audit.result import RowCounts
from fairaudit.audit.selecting import as_share
from fairaudit.config.schema import Config
from fairaudit.data.columns import Categories
from fairaudit.data.loading import load_rows
from fairaudit.data.outcome import Outcome, read_outcome
from fairaudit.data.preprocessing import synthetic_rows
from fairaudit.data.roles import WEIGHT
from fairaudit.data.table import HELD_OUT, Table
from fairaudit.errors import FairauditError, quoted
from fairaudit.io.source import Source
from fairaudit.models.entities import check_held_out_repeats, find_entities
from fairaudit.models.features import Features, Matrix, choose_features
from fairaudit.models.originals import with_originals
from fairaudit.models.split import fold_numbers, holdout_rows
from fairaudit.models.validation import check_columns
from fairaudit.stats.arrays import Bools, Floats, Ints, combine_codes


@dataclass(frozen=True)
class EncodedRows:
    """Rows that are ready for a model: their features, labels and groups.

    `weight` holds survey weights, which count in audits and not in training. One person's rows share a code in
    `entities`.
    """

    features: Matrix
    label: Outcome
    attributes: dict[str, Categories]
    weight: Floats | None = None
    entities: Ints | None = None
    strata: RowStrata | None = None

    def __len__(self) -> int:
        return len(self.features)

    @property
    def classes(self) -> Ints:
        """Each row's label, as a code."""
        return self.label.classes.codes

    def take(self, rows: Ints | Bools) -> "EncodedRows":
        """The rows at these positions, or under this mask."""
        return EncodedRows(
            self.features[rows],
            self.label.take(rows),
            {column: groups.take(rows) for column, groups in self.attributes.items()},
            None if self.weight is None else self.weight[rows],
            None if self.entities is None else self.entities[rows],
            self.strata and self.strata.take(rows),
        )

    def cells(self) -> Ints:
        """A code for each row's combination of groups and label, by which splits are stratified."""
        parts = [*self.attributes.values(), self.label.classes]
        return combine_codes([part.codes for part in parts], [len(part.levels) for part in parts])[0]


@dataclass(frozen=True)
class Experiment:
    """The training rows and the holdout, both encoded for models and as the tables that were read.

    With cross-validation, every row is a training row and the holdout is empty. Each of the `folds` is then an
    experiment of its own, which holds out the rows that have its position in `fold_of_row`.
    """

    config: Config
    columns: list[str]
    features: Features
    rows: RowCounts
    training: EncodedRows
    holdout: EncodedRows
    training_table: Table
    holdout_table: Table
    # In a run, the references of the data's audit, which the models' figures are shown against.
    references: References | None = None
    folds: tuple["Experiment", ...] = ()
    fold_of_row: Ints | None = None

    @property
    def splits(self) -> tuple["Experiment", ...]:
        """The experiments whose held-out rows are judged: the folds, or else this one."""
        return self.folds or (self,)

    @property
    def training_weights(self) -> Floats | None:
        """The weights that the strategy reweigh wrote into the training rows, if any."""
        return self.training_table.numbers(WEIGHT) if WEIGHT in self.training_table.raw.columns else None


def prepare_experiment(sources: Sequence[Source], config: Config, *, holds_out: bool = True) -> Experiment:
    """Load the rows, split off the holdout, and encode both parts. A second source is itself the holdout.

    Unless it `holds_out` rows, every row is a training row, and the caller tests the result on rows of its own.
    """
    assert config.label is not None
    table = load_rows(sources, config)
    is_given_holdout = table.raw[HELD_OUT].to_numpy()
    if config.holdout.folds and (synthetic_rows(table).any() or WEIGHT in sources[0].columns):
        raise FairauditError(
            f"{sources[0].name} has synthetic rows or weights, made from all its real rows, so no fold is a fair test.",
            "Use the original data: `fairaudit rebalance` with --folds tests the whole procedure.",
        )
    if len(sources) == 1 and synthetic_rows(table).any():
        raise FairauditError(
            f"{sources[0].name} has synthetic rows, made from its real ones, so no part of it is a fair test.",
            "Name the holdout that was written beside it: --holdout FILE (holdout.path).",
        )
    table = table.remove(synthetic_rows(table) & is_given_holdout, "synthetic")
    weight = read_weights(table, config)
    label = with_favorable(read_outcome(table, config.label, config.favorable, "--favorable"), "--favorable", None)
    attributes = read_attributes(table, config)
    if not attributes:  # Some strategies need none.
        attributes = {"people": Categories(np.zeros(len(table), np.int32), ("everyone",))}
    people = find_entities(table, config)
    entities = None if people is None else people.codes
    no_features = np.empty((len(table), 0), np.float32)
    all_rows = EncodedRows(no_features, label, attributes, weight, entities, read_strata(table, config))
    fold_of_row = None
    if not holds_out:
        judged = np.zeros(len(table), bool)
    elif config.holdout.folds:
        fold_of_row = fold_numbers(all_rows.cells(), config.holdout.folds, np.random.default_rng(config.seed), entities)
        _check_folds(all_rows, fold_of_row, config.holdout.folds)
        judged = np.ones(len(table), bool)
    else:
        if len(sources) > 1:
            judged = table.raw[HELD_OUT].to_numpy()
        else:
            judged = holdout_rows(all_rows.cells(), config.holdout.fraction, config.seed, entities)
        _check_split(all_rows, judged, config)
    if people is not None and not config.count:
        check_held_out_repeats(table, people, judged)
    if not any(model.is_own for model in config.model_list):  # A user's estimator needs the columns' own types.
        table = table.compacted()
    if fold_of_row is None:
        return _encoded(table, all_rows, judged, sources, config)
    return _with_folds(table, all_rows, fold_of_row, sources, config)


def _encoded(
    table: Table, all_rows: EncodedRows, held_out: Bools, sources: Sequence[Source], config: Config
) -> Experiment:
    """The experiment that holds out these rows. Its encoders are fitted on the others."""
    training_table = table.take(~held_out)
    features = choose_features(training_table, sources[0].columns, config)
    check_columns(config, features, all_rows.label, table)
    matrix = features.encode(table)
    if any(model.is_own for model in config.model_list):
        features, matrix = with_originals(features, matrix, table, sources, ~held_out)
    all_rows = dataclasses.replace(all_rows, features=matrix)
    if config.select:
        real_rows = int((~synthetic_rows(table)).sum())
        config = dataclasses.replace(config, select=as_share(config.select, real_rows, row_counts(table, sources[0])))
    return Experiment(
        config=config,
        columns=sources[0].columns,
        features=features,
        rows=replace(row_counts(table, sources[0]), training=len(training_table), holdout=int(held_out.sum())),
        training=all_rows.take(~held_out),
        holdout=all_rows.take(held_out),
        training_table=training_table,
        holdout_table=table.take(held_out),
    )


def _with_folds(
    table: Table, all_rows: EncodedRows, fold_of_row: Ints, sources: Sequence[Source], config: Config
) -> Experiment:
    whole = _encoded(table, all_rows, np.zeros(len(table), bool), sources, config)
    # Folds run side by side, so each collects its notes in a list of its own.
    folds = tuple(
        _encoded(dataclasses.replace(table, checks=[]), all_rows, fold_of_row == i, sources, config)
        for i in range(fold_of_row.max() + 1)
    )
    rows = replace(whole.rows, holdout=len(table), folds=len(folds))
    return dataclasses.replace(whole, rows=rows, folds=folds, fold_of_row=fold_of_row)


def one_row_per_person(sample: EncodedRows) -> Ints:
    """The position of each person's first row, in order."""
    if sample.entities is None:
        return np.arange(len(sample))
    return np.sort(np.unique(sample.entities, return_index=True)[1])


def _has_both_outcomes(flags: Ints) -> bool:
    return bool((flags == 0).any() and (flags == 1).any())


def _check_folds(all_rows: EncodedRows, fold_of_row: Ints, folds: int) -> None:
    flags = all_rows.label.flags()
    if not _has_both_outcomes(flags):
        raise one_class_error(all_rows.label)
    if (people := len(one_row_per_person(all_rows))) < folds:
        raise FairauditError(f"{people:,} people are too few for {folds} folds.", "Add rows, or lower --folds.")
    if not all(_has_both_outcomes(flags[fold_of_row != i]) for i in range(folds)):
        raise FairauditError(
            f"One outcome of {quoted(all_rows.label.column)} is so rare that one of the {folds} folds has all its "
            "rows, which leaves none to train on.",
            "Add people with that outcome.",
        )


def _check_split(all_rows: EncodedRows, held_out: Bools, config: Config) -> None:
    flags = all_rows.label.flags()
    if not _has_both_outcomes(flags):
        raise one_class_error(all_rows.label)
    if not held_out.any() or not _has_both_outcomes(flags[~held_out]):
        raise FairauditError(
            f"{len(flags):,} rows are too few to train on both outcomes and to hold some out.",
            "Add rows, or change the holdout.",
        )
    entities = all_rows.entities if config.holdout.entity else None
    if entities is not None and np.isin(entities[held_out], entities[~held_out]).any():
        raise FairauditError(
            f"Some values of {quoted(config.holdout.entity)} are in both the data and the holdout file.",
            "Remove those people from one of the two.",
        )
