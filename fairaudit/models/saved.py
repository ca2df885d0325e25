"""Saves a fitted model with its encoding, and opens saved models without running code from them."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

from fairaudit.config.load import dump_config, load_config
from fairaudit.config.schema import Config, Dataset
from fairaudit.data.infer_types import ColumnEncoder
from fairaudit.data.preprocessing import apply_recodings, config_steps
from fairaudit.data.table import Table
from fairaudit.errors import FairauditError, listing
from fairaudit.io.opening import open_source
from fairaudit.io.writing import atomic_file
from fairaudit.models.features import Features
from fairaudit.models.training import TrainedModel
from fairaudit.spelling import value_keys

# Parts of scikit-learn's estimators that skops asks about. A partial's own function is listed, and checked, apart.
TRUSTED = frozenset(
    {
        "fairaudit.models.saved.SavedModel",
        "functools.partial",
        "numpy.dtype",
        "sklearn.utils.validation.check_array",
        "sklearn.tree._tree.Tree",
        "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
        "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    }
)


class SavedModel(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A fitted classifier that takes a frame with the data's own columns, and answers in the label's own values.

    `columns` holds each column encoder's fields, `caps` the largest value that each feature may take (None if the
    estimator takes a frame), and `settings` the preprocessing. Users' files store this class's path, its attributes'
    names and the order of those fields, so none of them can change.
    """

    def __init__(
        self, estimator: Any, columns: list[Any], caps: Any, settings: dict[str, Any], classes: list[str]
    ) -> None:
        self.estimator = estimator
        self.columns = columns
        self.caps = caps
        self.settings = settings
        self.classes = classes

    @property
    def classes_(self) -> Any:
        """The label's values, in the order of the columns of `predict_proba`."""
        return np.array(self.classes, object)[self.estimator.classes_]

    def predict(self, frame: Any) -> Any:
        """The predicted value of the label for each row."""
        return np.array(self.classes, object)[self.estimator.predict(self._inputs(frame))]

    def predict_proba(self, frame: Any) -> Any:
        """Each row's probability of each class."""
        return self.estimator.predict_proba(self._inputs(frame))

    def _inputs(self, frame: Any) -> Any:
        features = Features(tuple(ColumnEncoder(*column) for column in self.columns), {})
        config = load_config(self.settings)
        with open_source(frame, Dataset()) as source:
            raw = source.read([source.resolve(name) for name in features.names])
        raw.columns = features.names
        matrix = features.encode(apply_recodings(Table(raw, value_keys(config.dataset.missing)), config))
        if self.caps is None:
            return features.as_frame(matrix)
        return np.where(self.caps == 0, np.float32(0), np.minimum(matrix, self.caps))


def save_model(path: str, trained: TrainedModel, features: Features, classes: tuple[str, ...], config: Config) -> None:
    """Write a trained model, with its encoding and preprocessing, as a `SavedModel` in the skops format."""
    import skops.io

    # What the model's own preparation makes of infinity shows each column's cap: 0 for one that it blanks.
    probe = np.full((1, len(features.encoders)), np.inf, np.float32)
    takes_frame = isinstance(trained.prepare(np.zeros_like(probe)), pd.DataFrame)
    steps = [step for step in config_steps(config) if step.binarize or step.discretize or step.recode]
    settings = {
        "dataset": {"missing": list(config.dataset.missing)},
        "preprocessing": dump_config(Config(preprocessing=tuple(steps)))["preprocessing"],
    }
    caps = None if takes_frame else trained.prepare(probe)[0]
    model = SavedModel(
        trained.estimator, [tuple(encoder) for encoder in features.encoders], caps, settings, list(classes)
    )
    with atomic_file(path) as file:
        file.write(skops.io.dumps(model))


def load_model(path: str | Path, *, allow_pickle: bool = False) -> Any:
    """Open a saved model.

    A skops file may hold only scikit-learn's own parts. A pickle can run any code, so it needs `allow_pickle`.
    """
    import skops.io

    if not Path(path).is_file():
        raise FairauditError(f"The model {path} does not exist.", "Check the path.")
    is_skops = zipfile.is_zipfile(path)
    if not is_skops and not allow_pickle:
        raise FairauditError(
            f"{path} is no skops file. If it is a pickle, loading it would run whatever code it holds.",
            "Save it with skops.io.dump; or add --allow-pickle, if you trust where it came from.",
        )
    try:
        if not is_skops:
            import joblib

            return joblib.load(path)
        unknown = skops.io.get_untrusted_types(file=path)
        if refused := sorted(set(unknown) - TRUSTED):
            raise FairauditError(
                f"{path} holds types that could run code: {listing(refused)}.", "Audit its predictions instead."
            )
        return skops.io.load(path, trusted=unknown)
    except FairauditError:
        raise
    except Exception as error:
        raise FairauditError(
            f"Cannot load the model {path}: {error}.", "Save it again, with this version of scikit-learn."
        ) from error
