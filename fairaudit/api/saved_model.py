"""Adds a saved model's decisions to the data, as one more column."""

from dataclasses import replace

import polars as pl

from fairaudit.errors import FairauditError
from fairaudit.io.source import Source, polars_source
from fairaudit.io.writing import with_numbers
from fairaudit.models.saved import SavedModel, load_model

PREDICTION = "model decision"


def with_model_decisions(source: Source, path: str, *, allow_pickle: bool) -> Source:
    """The source with one more column, which holds the decisions of the model saved at `path`."""
    model, table = load_model(path, allow_pickle=allow_pickle), source.read()
    names = getattr(model, "feature_names_in_", None)
    if names is None and not isinstance(model, SavedModel):
        raise FairauditError(
            f"The model {path} does not know its columns' names.", "Fit it on a pandas frame, and save it again."
        )
    try:
        if names is None:
            decisions = model.predict(table)
        else:
            inputs = table.select(**{name: table[source.resolve(name)] for name in names})
            decisions = model.predict(with_numbers(inputs).to_pandas())
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise FairauditError(
            f"The model {path} cannot predict these rows: {error}.", "Give it data like its own."
        ) from error
    whole = polars_source(source.name, table.with_columns(pl.Series(PREDICTION, [str(each) for each in decisions])))
    return replace(source, columns=whole.columns, scan=whole.scan)
