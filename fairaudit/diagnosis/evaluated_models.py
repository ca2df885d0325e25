"""Trains models on the rows and columns that `evaluate` uses, so that a diagnosis describes the same models."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from fairaudit.config.entries import ModelSettings
from fairaudit.data.columns import MISSING
from fairaudit.data.infer_types import ColumnEncoder
from fairaudit.data.loading import ORIGIN
from fairaudit.diagnosis.data import DiagnosisData
from fairaudit.models.decision_rule import apply_rule
from fairaudit.models.experiment import EncodedRows, Experiment
from fairaudit.models.features import Features, Matrix, encode_columns
from fairaudit.models.training import Predictions, TrainedModel, train


def predict_with_columns(experiment: Experiment, columns: Collection[str]) -> Predictions:
    """The first model's predictions for the holdout, if it is trained on these columns and attributes alone."""
    names = experiment.features.names
    kept = [i for i, name in enumerate(names) if name in columns]
    added = [name for name in experiment.training.attributes if name in columns and name not in names]
    encoders = [experiment.features.encoders[i] for i in kept]
    encoders += [ColumnEncoder(name, "category", experiment.training.attributes[name].levels) for name in added]

    def matrix(rows: EncodedRows) -> Matrix:
        codes = [rows.attributes[name].codes for name in added]
        parts = [rows.features[:, kept], *(np.where(each == MISSING, np.nan, each) for each in codes)]
        return np.ascontiguousarray(np.column_stack(parts), rows.features.dtype)

    config, training = experiment.config, experiment.training
    features, weights = Features(tuple(encoders), {}), experiment.training_weights
    trained = train(config.model_list[0], features, matrix(training), training.label, config.seed, weights)
    holdout = experiment.holdout
    return apply_rule(trained.predict(matrix(holdout)), holdout.label, config, holdout.weight)


def evaluated_model(data: DiagnosisData, model: ModelSettings, columns: list[int]) -> TrainedModel | None:
    """The model that `evaluate` trains, made to take these columns of the diagnosis.

    There is none if the model sees more of an attribute than its group, such as the number behind a bin.
    """
    experiment = data.experiment
    if experiment is None:
        return None
    names = [data.features.names[i] for i in columns]
    order = [names.index(name) for name in experiment.features.names]
    # For each attribute that the model sees, its encoded value of each group, and last of the missing one.
    encoded_groups = {}
    for i, encoder in enumerate(experiment.features.encoders):
        if (groups := data.attributes.get(encoder.column)) is not None:
            values = encode_columns([encoder], data.table)[:, 0]
            encoded_groups[i] = np.full(len(groups.levels) + 1, np.nan, np.float32)
            encoded_groups[i][groups.codes] = values
            if not np.array_equal(encoded_groups[i][groups.codes], values, equal_nan=True):
                return None

    lookups = _original_cells(data, experiment) if model.is_own else {}

    def converted(rows: Matrix) -> Matrix:
        matrix = rows.take(order, axis=1)
        for i, values in encoded_groups.items():
            matrix[:, i] = values[np.nan_to_num(matrix[:, i], nan=MISSING).astype(int)]
        for i, lookup in lookups.items():
            matrix[:, i] = lookup(rows[:, order[i]], matrix[:, i])
        return matrix

    training, weights = experiment.training, experiment.training_weights
    trained = train(model, experiment.features, training.features, training.label, data.config.seed, weights)
    return replace(trained, convert=converted)


def _original_cells(data: DiagnosisData, experiment: Experiment) -> dict[int, Callable[[Matrix, Matrix], Matrix]]:
    """For each of the experiment's columns, what turns a diagnosis's cells into its own for the same original values.

    Each numbers the original values among its own rows, so the two are matched by the rows that they share.
    """
    tables = experiment.training_table, experiment.holdout_table
    origins = pd.Index(np.concatenate([table.raw[ORIGIN].to_numpy() for table in tables]))
    rows = origins.get_indexer(data.table.raw[ORIGIN].to_numpy())
    is_shared, lookups = rows >= 0, {}
    for i, name in enumerate(experiment.features.names):
        cells = np.concatenate([experiment.training.features[:, i], experiment.holdout.features[:, i]])
        lookups[i] = _lookup(data.matrix[is_shared, data.position(name)], cells[rows[is_shared]])
    return lookups


def _lookup(keys: Matrix, values: Matrix) -> Callable[[Matrix, Matrix], Matrix]:
    """A function that gives each cell the value of the key with the same bits, or else its default."""
    bits, firsts = np.unique(keys.astype(np.float64).view(np.int64), return_index=True)
    index, known = pd.Index(bits), values[firsts]

    def look_up(cells: Matrix, defaults: Matrix) -> Matrix:
        found = index.get_indexer(cells.astype(np.float64).view(np.int64))
        return np.where(found >= 0, known[found], defaults)

    return look_up
