"""What is explained, and between which groups."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairaudit.audit.contrasts import Ranking, highest_position
from fairaudit.audit.group_counts import NO_REFERENCE
from fairaudit.audit.read_roles import read_weights
from fairaudit.audit.result import GroupValues
from fairaudit.config.entries import ModelSettings
from fairaudit.data.columns import MISSING, require_levels
from fairaudit.data.outcome import Flags
from fairaudit.diagnosis.data import DiagnosisData
from fairaudit.diagnosis.evaluated_models import evaluated_model
from fairaudit.diagnosis.result import Quantity
from fairaudit.diagnosis.shapley import Score
from fairaudit.models.decision_rule import cutoff_of, selected_at, with_table_share
from fairaudit.models.features import Matrix
from fairaudit.stats.arrays import Bools, Floats, Ints, divide

MAX_COMPARED = 5
MIN_COMPARED = 10
MAX_PROBED = 2000


class Recorded(NamedTuple):
    """The real scores or decisions of every row, and a stand-in's imitation of them.

    `remaining` are the groups whose gap the columns clearly cannot explain.
    """

    values: Floats
    quantity: Quantity
    imitated: Floats
    remaining: tuple[GroupValues, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ExplainedModel:
    """A model whose decisions are explained.

    Attributes:
        name: None for a stand-in of what is `recorded`.
        score: Scores rows that have these `columns` of the data's matrix.
        used: The `columns`, less any attribute that has no effect. No surrogate may see any other column.
        flags: The decisions, which are MISSING on a model's training rows.
        has_errors: Whether the decisions can be compared with a label.
        changes: Which rows' decisions change if a column takes the values of some donor rows. It is None if the
            decisions come from a file, as nothing can then be asked of whatever made them.
    """

    name: str | None
    score: Score
    columns: list[int]
    used: list[int]
    flags: Flags
    has_errors: bool
    changes: Callable[[str, Ints, Ints], Bools] | None
    recorded: Recorded | None = None


def trained_models(data: DiagnosisData, names: list[str]) -> list[ExplainedModel]:
    """Train each of the config's models on the fitting rows, and let it decide the held-out rows."""
    return [_trained_model(data, name, model) for name, model in zip(names, data.config.model_list, strict=True)]


def _trained_model(data: DiagnosisData, name: str, model: ModelSettings) -> ExplainedModel:
    assert data.label is not None
    columns = list(range(data.matrix.shape[1])) if data.config.use_sensitive else data.describing
    trained = evaluated_model(data, model, columns)
    if trained is None:
        trained = data.fit(columns, data.label, model)
        data.table.note(
            "refitted_model",
            f"{name} is trained again on each attribute's groups, so it can differ from the one evaluated.",
        )

    def score(own_columns: Matrix) -> Floats:
        predicted = trained.predict(own_columns)
        return np.isin(predicted.classes, trained.good).astype(float) if predicted.score is None else predicted.score

    def swapped(index: int, rows: Ints, donors: Ints) -> Matrix:
        matrix = data.matrix[rows]
        matrix[:, index] = data.matrix[donors, index]
        return matrix[:, columns]

    def has_effect(index: int) -> bool:
        rows = np.random.default_rng(data.config.seed).permutation(len(data.matrix))[:MAX_PROBED]
        return not np.array_equal(score(data.matrix[rows][:, columns]), score(swapped(index, rows, np.roll(rows, 1))))

    def changes(column: str, rows: Ints, donors: Ints) -> Bools:
        predicted = trained.predict(swapped(data.position(column), rows, donors))
        return selected_at(predicted, trained.good, cutoff) != (flags[rows] == 1)

    describing = set(data.describing)
    used = [i for i in columns if i in describing or has_effect(i)]
    flags = np.full(len(data.matrix), MISSING, np.int8)
    predictions = trained.predict(data.matrix[data.is_held_out][:, columns])
    weight = read_weights(data.table, data.config)
    config = data.experiment.config if data.experiment else with_table_share(data.config, data.table)
    cutoff = cutoff_of(predictions, config, None if weight is None else weight[data.is_held_out])
    flags[data.is_held_out] = selected_at(predictions, trained.good, cutoff)
    return ExplainedModel(
        name=name, score=score, columns=columns, used=used, flags=flags, has_errors=True, changes=changes
    )


class ComparedRows(NamedTuple):
    """The rows of a group and of its reference: a trained model's held-out rows, or all that have a record."""

    values: GroupValues
    against_groups: tuple[GroupValues, ...]
    rows: Ints
    reference_rows: Ints


def compared_rows(data: DiagnosisData, explained_model: ExplainedModel) -> list[ComparedRows]:
    """For each attribute, its largest groups against the privileged ones, the run's reference, or the highest."""
    found = []
    flags, recorded = explained_model.flags, explained_model.recorded
    usable = ~np.isnan(recorded.values) if recorded else flags != MISSING
    for column, groups in data.attributes.items():
        sizes = groups.take(usable).sizes()
        held_out = groups.take(data.is_held_out & usable & (flags != MISSING)).sizes()
        decided, selected = (groups.take(rows).sizes().astype(float) for rows in (flags != MISSING, flags == 1))
        if privileged := data.config.privileged.get(column):
            reference = require_levels(groups.levels, privileged, column, "--privileged")
        elif carried := (data.references or {}).get((column,)):
            reference = [code for code, level in enumerate(groups.levels) if level == carried[column]]
        else:
            ranking = Ranking(divide(selected, decided), decided, "")
            reference = [highest_position(np.arange(len(sizes)), ranking, data.config.min_group_size)]
        if reference in ([], [NO_REFERENCE]):
            continue
        reference_rows = np.flatnonzero(usable & groups.is_in(reference))
        others = [g for g in np.argsort(-sizes, kind="stable") if g not in reference and held_out[g] >= MIN_COMPARED]
        against: tuple[GroupValues, ...] = tuple({column: groups.levels[code]} for code in reference)
        for group in others[:MAX_COMPARED] if held_out[reference].sum() >= MIN_COMPARED else ():
            found.append(
                ComparedRows(
                    {column: groups.levels[group]},
                    against,
                    np.flatnonzero(usable & (groups.codes == group)),
                    reference_rows,
                )
            )
    return found
