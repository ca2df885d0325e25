"""The data of an experiment: cleaned, split, and encoded with what the training rows alone show."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from fairaudit.audit.contrasts import References
from fairaudit.audit.count import row_counts
from fairaudit.audit.read_roles import one_class_error, read_attributes, read_strata, read_weights, with_favorable
from fairaudit.audit.result import RowCounts
from fairaudit.config.schema import Config
from fairaudit.data.columns import Categories
from fairaudit.data.loading import HELD_OUT, load_rows
from fairaudit.data.outcome import Outcome, read_outcome
from fairaudit.data.preprocessing import synthetic_rows
from fairaudit.data.roles import WEIGHT
from fairaudit.data.table import Table
from fairaudit.errors import FairauditError, quoted
from fairaudit.io.source import Source
from fairaudit.models.entities import check_held_out_repeats, find_entities
from fairaudit.models.features import Features, Matrix, choose_features
from fairaudit.models.split import holdout_rows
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
    strata: Categories | None = None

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
    """The training rows and the holdout, both encoded for models and as the tables that were read."""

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

    @property
    def training_weights(self) -> Floats | None:
        """The weights that the strategy reweigh wrote into the training rows, if any."""
        return self.training_table.numbers(WEIGHT) if WEIGHT in self.training_table.raw.columns else None


def prepare_experiment(sources: Sequence[Source], config: Config) -> Experiment:
    """Load the rows, split off the holdout, and encode both parts. A second source is itself the holdout."""
    assert config.label is not None
    table = load_rows(sources, config)
    is_given_holdout = table.raw[HELD_OUT].to_numpy()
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
    all_rows = EncodedRows(np.empty((len(table), 0), np.float32), label, attributes, weight, entities)
    if len(sources) > 1:
        held_out = table.raw[HELD_OUT].to_numpy()
    else:
        held_out = holdout_rows(all_rows.cells(), config.holdout.fraction, config.seed, entities)
    _check_split(all_rows, held_out, config)
    if people is not None and not config.count:
        check_held_out_repeats(table, people, held_out)
    table = table.compacted()
    training_table = table.take(~held_out)
    features = choose_features(training_table, sources[0].columns, config)
    all_rows = EncodedRows(
        features.encode(table), label, all_rows.attributes, weight, entities, read_strata(table, config)
    )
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


def one_row_per_person(sample: EncodedRows) -> Ints:
    """The position of each person's first row, in order."""
    if sample.entities is None:
        return np.arange(len(sample))
    return np.sort(np.unique(sample.entities, return_index=True)[1])


def _check_split(all_rows: EncodedRows, held_out: Bools, config: Config) -> None:
    flags = all_rows.label.flags()
    if not (flags == 0).any() or not (flags == 1).any():
        raise one_class_error(all_rows.label)
    if not held_out.any() or not {0, 1} <= set(np.unique(flags[~held_out]).tolist()):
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
