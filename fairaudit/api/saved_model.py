"""Adds a saved model's decisions to the data, as one more column."""

from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from fairaudit.errors import FairauditError
from fairaudit.io.source import Source, polars_source
from fairaudit.io.writing import with_numbers
from fairaudit.models.saved import SavedModel, load_model

PREDICTION = "model decision"


class OpenedModel(NamedTuple):
    """A saved model, with the data as it was given to it."""

    path: str
    model: Any
    source: Source
    table: pl.DataFrame

    @property
    def columns(self) -> list[str]:
        """The data's names for the columns that the model takes."""
        is_ours = isinstance(self.model, SavedModel)
        names = [column[0] for column in self.model.columns] if is_ours else self.model.feature_names_in_
        return [self.source.resolve(name) for name in names]

    def decide(self, table: pl.DataFrame) -> pl.Series:
        """The model's decisions, as text, on rows with the data's columns."""
        try:
            if isinstance(self.model, SavedModel):
                decisions = self.model.predict(table)
            else:
                inputs = table.select(
                    **{name: table[self.source.resolve(name)] for name in self.model.feature_names_in_}
                )
                decisions = self.model.predict(with_numbers(inputs).to_pandas())
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise FairauditError(
                f"The model {self.path} cannot predict these rows: {error}.", "Give it data like its own."
            ) from error
        return pl.Series(PREDICTION, [str(each) for each in decisions])


def with_model_decisions(source: Source, path: str, *, allow_pickle: bool) -> tuple[Source, OpenedModel]:
    """The source with one more column, which holds the decisions of the model saved at `path`; and that model."""
    model, table = load_model(path, allow_pickle=allow_pickle), source.read()
    if getattr(model, "feature_names_in_", None) is None and not isinstance(model, SavedModel):
        raise FairauditError(
            f"The model {path} does not know its columns' names.", "Fit it on a pandas frame, and save it again."
        )
    opened = OpenedModel(path, model, source, table)
    table = table.with_columns(opened.decide(table))
    whole = polars_source(source.name, table)
    return replace(source, columns=whole.columns, scan=whole.scan), opened._replace(table=table)
