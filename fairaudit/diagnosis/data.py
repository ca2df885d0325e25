"""The rows that a diagnosis looks at, encoded with what its fitting rows alone show."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairaudit.audit.contrasts import References
from fairaudit.audit.group_key import GroupSize
from fairaudit.audit.observations import Observations
from fairaudit.audit.result import MetricValue
from fairaudit.config.entries import ModelSettings
from fairaudit.config.schema import Config
from fairaudit.data.columns import MISSING, Categories
from fairaudit.data.identifiers import likely_people
from fairaudit.data.infer_types import ColumnEncoder
from fairaudit.data.outcome import Outcome
from fairaudit.data.table import Table
from fairaudit.errors import FairauditError, listing
from fairaudit.io.source import Source
from fairaudit.models.entities import entity_codes
from fairaudit.models.experiment import Experiment
from fairaudit.models.features import Features, Matrix, choose_features
from fairaudit.models.originals import with_originals
from fairaudit.models.split import holdout_rows
from fairaudit.models.training import TrainedModel, train
from fairaudit.stats.arrays import Bools, Ints, combine_codes
from fairaudit.stats.proportions import critical_value, wilson_interval

MIN_ROWS = 40
HELD_OUT_SHARE = 0.3
QUICK_MODEL = ModelSettings(
    "gradient_boosting", params={"max_iter": 50, "learning_rate": 0.15, "early_stopping": False}
)


@dataclass(frozen=True)
class DiagnosisData:
    """The encoded rows that `proxies` and `explain` work on, divided into fitting and held-out rows.

    `matrix` has the describing columns and then, as categories, the sensitive attributes. Where people repeat, one
    person's rows share a code in `entities`.
    """

    config: Config
    table: Table
    features: Features
    matrix: Matrix
    attributes: dict[str, Categories]
    label: Outcome | None
    is_held_out: Bools
    entities: Ints | None = None
    # The experiment whose encoders and models are shared, and whether these rows are only a sample of its rows.
    experiment: Experiment | None = None
    is_sample: bool = False
    references: References | None = None

    @property
    def describing(self) -> list[int]:
        """The positions in `matrix` of the columns that are not sensitive attributes."""
        return [i for i, name in enumerate(self.features.names) if name not in self.attributes]

    def position(self, column: str) -> int:
        """The position of a column in `matrix`."""
        return self.features.names.index(column)

    def entities_of(self, rows: Bools | Ints) -> Ints | None:
        """The person that each of these rows belongs to, or None if nobody has several rows."""
        return None if self.entities is None else self.entities[rows]

    @cached_property
    def persons(self) -> Ints:
        """A code for each row's person, whether or not people repeat."""
        return np.arange(len(self.matrix)) if self.entities is None else self.entities

    def held_out_sizes(self, attribute: str) -> tuple[GroupSize, ...]:
        """The number of held-out rows in each group of an attribute."""
        groups = self.attributes[attribute].take(self.is_held_out)
        return tuple(
            GroupSize({attribute: level}, int(size)) for level, size in zip(groups.levels, groups.sizes(), strict=True)
        )

    def fit(self, columns: list[int], target: Outcome, model: ModelSettings = QUICK_MODEL) -> TrainedModel:
        """Train a model on the fitting rows, with these columns only."""
        features = Features(tuple(self.features.encoders[i] for i in columns), {})
        fitting = ~self.is_held_out
        return train(model, features, self.matrix[fitting][:, columns], target.take(fitting), self.config.seed)

    def rate(self, hits: Bools, reason: str = "there are no such rows") -> MetricValue:
        """The share of `hits` that are true, with its Wilson interval. Of no rows it is undefined, for a `reason`."""
        if not len(hits):
            return MetricValue(None, reason=reason)
        low, high = wilson_interval(
            np.array(float(hits.sum())), np.array(float(len(hits))), critical_value(self.config.confidence)
        )
        return MetricValue(float(hits.mean()), float(low), float(high))


def prepare_diagnosis(
    table: Table,
    columns: list[str],
    observed: Observations,
    config: Config,
    is_held_out: Bools | None = None,
    fraction: float | None = None,
    experiment: Experiment | None = None,
    sources: Sequence[Source] = (),
) -> DiagnosisData:
    """Split a table and encode it for a diagnosis. The encoders are fitted without the held-out rows.

    Unless `is_held_out` is given, a `fraction` of the rows is held out, stratified by the sensitive groups. A
    user's own estimator gets the types that the columns have in the `sources`.
    """
    if len(table) < MIN_ROWS:
        raise FairauditError(
            f"{len(table)} rows are too few to fit on some and test on others.", f"Bring at least {MIN_ROWS}."
        )
    entities = entity_codes(table, config)
    if is_held_out is None:
        parts = list(observed.attributes.values())
        strata = combine_codes([part.codes for part in parts], [len(part.levels) for part in parts])[0]
        is_held_out = holdout_rows(strata, fraction or HELD_OUT_SHARE, config.seed, entities)
    outcomes = frozenset(filter(None, [config.numeric_outcome]))
    fitting = replace(table.take(~is_held_out), dropped=table.dropped | outcomes)
    shared = (
        [each for each in experiment.features.encoders if each.column not in config.attributes] if experiment else []
    )
    if experiment and shared:
        features = experiment.features._replace(encoders=tuple(shared))
    else:
        features = choose_features(fitting, columns, replace(config, use_sensitive=False))
    if entities is None and not config.count:
        # Too few people to be sure of are still too few for a report to describe.
        entities = likely_people(
            table, [name for name, why in features.left_out.items() if why == "identifier"], config
        )
    if named := [encoder.column for encoder in features.encoders if encoder.has_names]:
        message = f"The values of {listing(named)} could be people's names, so the report quotes none of them."
        table.note("column_type", message, *named, fix="To show them, list the column under dataset.categorical.")
    sensitive = tuple(ColumnEncoder(name, "category", groups.levels) for name, groups in observed.attributes.items())
    codes = [np.where(groups.codes == MISSING, np.nan, groups.codes) for groups in observed.attributes.values()]
    matrix = np.column_stack([features.encode(table), *codes]).astype(np.float32)
    features = features._replace(encoders=features.encoders + sensitive)
    if sources and any(model.is_own for model in config.model_list):
        features, matrix = with_originals(features, matrix, table, sources, ~is_held_out)
    label = observed.label if observed.label and observed.label.good is not None else None
    return DiagnosisData(
        config,
        table,
        features,
        matrix,
        observed.attributes,
        label,
        is_held_out,
        entities,
        experiment,
    )


def as_classes(codes: Ints, good: tuple[int, ...] = (1,)) -> Outcome:
    """Wrap class codes as an outcome that a model can be trained on. A negative code is a missing one."""
    return Outcome("", Categories(codes, ()), good)
