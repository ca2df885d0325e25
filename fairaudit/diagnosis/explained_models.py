"""What is explained: a trained model, or the decisions in a file through a surrogate."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fairaudit.audit.result import GroupValues
from fairaudit.data.columns import MISSING, require_levels
from fairaudit.data.outcome import Flags, Outcome
from fairaudit.diagnosis.associations import Associations
from fairaudit.diagnosis.data import Scene, as_classes
from fairaudit.errors import FairauditError, listing
from fairaudit.models.features import Matrix
from fairaudit.models.training import Trained
from fairaudit.spelling import words
from fairaudit.stats.arrays import Bools, Floats, Ints

MOST_COMPARED = 5
FEWEST_COMPARED = 10
SCORE_WORDS = frozenset({"score", "prob", "proba", "probability", "pred", "predicted", "prediction", "decision"})


@dataclass(frozen=True)
class Decider:
    """`trained` takes the scene's `columns`. `flags` are the decisions: MISSING on a model's training rows."""

    name: str | None
    trained: Trained
    columns: list[int]
    flags: Flags
    has_errors: bool

    def score(self, own_columns: Matrix) -> Floats:
        predictions = self.trained.predict(own_columns)
        return self.selects(own_columns).astype(float) if predictions.score is None else predictions.score

    def selects(self, own_columns: Matrix) -> Bools:
        return np.isin(self.trained.predict(own_columns).classes, self.trained.good)


def model_deciders(scene: Scene, names: list[str]) -> list[Decider]:
    assert scene.label is not None
    columns = list(range(scene.matrix.shape[1])) if scene.config.use_sensitive else scene.describing
    deciders = []
    for name, model in zip(names, scene.config.model_list, strict=True):
        trained, flags = scene.fit(columns, scene.label, model), np.full(len(scene.matrix), MISSING, np.int8)
        flags[scene.is_held_out] = np.isin(
            trained.predict(scene.matrix[scene.is_held_out][:, columns]).classes, trained.good
        )
        deciders.append(Decider(name, trained, columns, flags, has_errors=True))
    return deciders


def without_own_scores(scene: Scene, decision: Outcome) -> Scene:
    """A score that the decisions are a cut-off on would explain them all, and tell nothing."""
    scores = [name for name in Associations(scene).leaks(decision) if SCORE_WORDS.intersection(words(name))]
    if not scores:
        return scene
    scene.table.note("left_out_column", f"Left out, as the score behind the decisions: {listing(scores)}.", *scores)
    kept = [at for at, name in enumerate(scene.features.names) if name not in scores]
    features = scene.features._replace(coders=tuple(scene.features.coders[at] for at in kept))
    return replace(scene, features=features, matrix=scene.matrix[:, kept])


def file_decider(scene: Scene, flags: Flags, *, has_errors: bool) -> Decider:
    """The surrogate sees the sensitive attributes, since whoever decided may have."""
    if not {0, 1} <= set(np.unique(flags[~scene.is_held_out]).tolist()):
        raise FairauditError(
            "Every decision is the same, so there is nothing to explain.", "Check the favorable value."
        )
    columns = list(range(scene.matrix.shape[1]))
    return Decider(None, scene.fit(columns, as_classes(flags)), columns, flags, has_errors)


class Contrast(NamedTuple):
    """Held-out rows of a group and of its reference."""

    values: GroupValues
    against: str
    rows: Ints
    reference_rows: Ints


def contrasts(scene: Scene, decider: Decider) -> list[Contrast]:
    """For each attribute, its largest groups against the privileged ones, or else the one with the highest rate."""
    found = []
    usable = scene.is_held_out & (decider.flags != MISSING)
    for column, groups in scene.attributes.items():
        sizes = groups.take(usable).sizes()
        selected = groups.take(usable & (decider.flags == 1)).sizes()
        if privileged := scene.config.privileged.get(column):
            reference = require_levels(groups.levels, privileged, column, "--privileged")
        else:
            reference = [
                max(
                    range(len(sizes)),
                    key=lambda g: (sizes[g] >= scene.config.min_group_size, selected[g] / (sizes[g] or 1)),
                )
            ]
        reference_rows = np.flatnonzero(usable & groups.is_in(reference))
        others = [g for g in np.argsort(-sizes, kind="stable") if g not in reference and sizes[g] >= FEWEST_COMPARED]
        against = " or ".join(groups.levels[code] for code in reference)
        for group in others[:MOST_COMPARED] if len(reference_rows) >= FEWEST_COMPARED else ():
            found.append(
                Contrast(
                    {column: groups.levels[group]},
                    against,
                    np.flatnonzero(usable & (groups.codes == group)),
                    reference_rows,
                )
            )
    return found
