"""What is explained: a trained model, or the decisions in a file through a surrogate."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fairaudit.audit.contrasts import Ranking, highest_position
from fairaudit.audit.group_counts import NO_REFERENCE
from fairaudit.audit.read_roles import read_weights
from fairaudit.audit.result import GroupValues
from fairaudit.data.columns import MISSING, require_levels
from fairaudit.data.outcome import Flags, Outcome
from fairaudit.diagnosis.associations import Associations
from fairaudit.diagnosis.data import DiagnosisData, as_classes
from fairaudit.diagnosis.evaluated_models import evaluated_model
from fairaudit.errors import FairauditError, listing
from fairaudit.models.decision_rule import cutoff_of, selected_at, with_table_share
from fairaudit.models.features import Matrix
from fairaudit.models.training import TrainedModel
from fairaudit.spelling import words
from fairaudit.stats.arrays import Bools, Floats, Ints, divide

MAX_COMPARED = 5
MIN_COMPARED = 10
SCORE_WORDS = frozenset({"score", "prob", "proba", "probability", "pred", "predicted", "prediction", "decision"})


@dataclass(frozen=True)
class ExplainedModel:
    """A model whose decisions are explained. Its `name` is None if it is a surrogate of the decisions in the file.

    `trained` takes these `columns` of the data's matrix. `flags` are the decisions, which are MISSING on a model's
    training rows. It `has_errors` if the decisions can be compared with a label. Under a decision rule, it selects
    the scores from `cutoff` up.
    """

    name: str | None
    trained: TrainedModel
    columns: list[int]
    flags: Flags
    has_errors: bool
    cutoff: float | None = None

    def score(self, own_columns: Matrix) -> Floats:
        """The model's score for each row; or its decision as 0 or 1, if it gives no scores."""
        predictions = self.trained.predict(own_columns)
        return self.selects(own_columns).astype(float) if predictions.score is None else predictions.score

    def selects(self, own_columns: Matrix) -> Bools:
        """Whether the model gives each row a favorable decision."""
        return selected_at(self.trained.predict(own_columns), self.trained.good, self.cutoff)


def trained_models(data: DiagnosisData, names: list[str]) -> list[ExplainedModel]:
    """Train each of the config's models on the fitting rows, and let it decide the held-out rows."""
    assert data.label is not None
    columns = list(range(data.matrix.shape[1])) if data.config.use_sensitive else data.describing
    explained_models = []
    for name, model in zip(names, data.config.model_list, strict=True):
        trained = evaluated_model(data, model, columns)
        if trained is None:
            trained = data.fit(columns, data.label, model)
            data.table.note(
                "refitted_model",
                f"{name} is trained again on each attribute's groups, so it can differ from the one evaluated.",
            )
        flags = np.full(len(data.matrix), MISSING, np.int8)
        predictions = trained.predict(data.matrix[data.is_held_out][:, columns])
        weight = read_weights(data.table, data.config)
        config = data.experiment.config if data.experiment else with_table_share(data.config, data.table)
        cutoff = cutoff_of(predictions, config, None if weight is None else weight[data.is_held_out])
        flags[data.is_held_out] = selected_at(predictions, trained.good, cutoff)
        explained_models.append(ExplainedModel(name, trained, columns, flags, has_errors=True, cutoff=cutoff))
    return explained_models


def without_own_scores(data: DiagnosisData, decision: Outcome) -> DiagnosisData:
    """Leave out any score that the decisions are a cut-off on, since it would explain them all and tell nothing."""
    named = [i for i in data.describing if SCORE_WORDS.intersection(words(data.features.names[i]))]
    scores = Associations(data).leaks(decision, named)
    if not scores:
        return data
    data.table.note("left_out_column", f"Left out, as the score behind the decisions: {listing(scores)}.", *scores)
    kept = [i for i, name in enumerate(data.features.names) if name not in scores]
    features = data.features._replace(encoders=tuple(data.features.encoders[i] for i in kept))
    return replace(data, features=features, matrix=data.matrix[:, kept])


def surrogate_of_decisions(data: DiagnosisData, flags: Flags, *, has_errors: bool) -> ExplainedModel:
    """Fit a model that imitates the decisions in a file, so that they can be explained as a model's are.

    The surrogate sees the sensitive attributes, since whoever decided may have.
    """
    if not {0, 1} <= set(np.unique(flags[~data.is_held_out]).tolist()):
        raise FairauditError(
            "Every decision is the same, so there is nothing to explain.", "Check the favorable value."
        )
    columns = list(range(data.matrix.shape[1]))
    return ExplainedModel(None, data.fit(columns, as_classes(flags)), columns, flags, has_errors)


class ComparedRows(NamedTuple):
    """Held-out rows of a group and of its reference."""

    values: GroupValues
    against_groups: tuple[GroupValues, ...]
    rows: Ints
    reference_rows: Ints


def compared_rows(data: DiagnosisData, explained_model: ExplainedModel) -> list[ComparedRows]:
    """For each attribute, its largest groups against the privileged ones, the run's reference, or the highest."""
    found = []
    usable = data.is_held_out & (explained_model.flags != MISSING)
    for column, groups in data.attributes.items():
        sizes = groups.take(usable).sizes()
        selected = groups.take(usable & (explained_model.flags == 1)).sizes()
        if privileged := data.config.privileged.get(column):
            reference = require_levels(groups.levels, privileged, column, "--privileged")
        elif carried := (data.references or {}).get((column,)):
            reference = [code for code, level in enumerate(groups.levels) if level == carried[column]]
        else:
            ranking = Ranking(divide(selected.astype(float), sizes.astype(float)), sizes.astype(float), "")
            reference = [highest_position(np.arange(len(sizes)), ranking, data.config.min_group_size)]
        if reference in ([], [NO_REFERENCE]):
            continue
        reference_rows = np.flatnonzero(usable & groups.is_in(reference))
        others = [g for g in np.argsort(-sizes, kind="stable") if g not in reference and sizes[g] >= MIN_COMPARED]
        against: tuple[GroupValues, ...] = tuple({column: groups.levels[code]} for code in reference)
        for group in others[:MAX_COMPARED] if len(reference_rows) >= MIN_COMPARED else ():
            found.append(
                ComparedRows(
                    {column: groups.levels[group]},
                    against,
                    np.flatnonzero(usable & (groups.codes == group)),
                    reference_rows,
                )
            )
    return found
