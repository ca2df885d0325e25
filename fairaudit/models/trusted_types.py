"""Decides which parts of a skops file may be restored, beyond those that skops itself trusts.

A class is trusted if restoring it only sets attributes, or hands the state to a parser of data. A function is trusted
if it only computes on its arguments. Each is trusted in one role alone: a LightGBM booster may be restored from its
state, but a file may not call its constructor, which can read files and open sockets.

SciPy's distributions are left out on purpose. Restoring one executes a text from its state.
"""

from importlib import import_module
from typing import Any

from sklearn.base import BaseEstimator


def _within(prefix: str, names: str) -> frozenset[str]:
    return frozenset(f"{prefix}.{name}" for name in names.split())


OBJECTS = (
    _within("fairaudit", "models.saved.SavedModel sklearn.classifier.FairClassifier")
    | _within("fairaudit.sklearn", "sampler.FairSampler scorer.FairnessScorer")
    | _within("lightgbm", "basic.Booster sklearn.LGBMClassifier sklearn.LGBMRegressor")
    | _within("xgboost", "core.Booster sklearn.XGBClassifier sklearn.XGBRFClassifier sklearn.XGBRegressor")
    | _within("xgboost", "callback.EarlyStopping")
    | _within("catboost.core", "CatBoost CatBoostClassifier CatBoostRegressor")
    | _within("scipy.interpolate", "_bsplines.BSpline _bsplines._BSpline")
    | _within("sklearn.cluster", "_bisect_k_means._BisectingTree")
    | _within("sklearn.compose", "_column_transformer.make_column_selector")
    | _within("sklearn.ensemble", "_hist_gradient_boosting.predictor.TreePredictor")
    | _within("sklearn.neighbors", "_ball_tree.BallTree _kd_tree.KDTree")
    | _within("sklearn.utils._metadata_requests", "MetadataRequest MethodMetadataRequest")
)
# Every class that these modules define holds plain state.
OBJECT_MODULES = (
    _within("sklearn", "calibration frozen._frozen multiclass gaussian_process._gpc gaussian_process.kernels")
    | _within("sklearn", "metrics._dist_metrics metrics._scorer neural_network._stochastic_optimizers")
    | _within("sklearn", "model_selection._split model_selection._search_successive_halving impute._iterative")
)
# Every estimator in these packages does too.
ESTIMATOR_PACKAGES = tuple(_within("imblearn", "combine. ensemble. over_sampling. pipeline. under_sampling."))

FUNCTIONS = (
    _within("numpy", "array asarray clip max mean median min nan_to_num nanmean nanmedian ravel round squeeze std sum")
    | _within("scipy._lib.array_api_compat.numpy._aliases", "asarray")
    | _within("sklearn.cluster._kmeans", "_kmeans_single_elkan _kmeans_single_lloyd")
    | _within("sklearn.utils.validation", "check_array")
)
# Every public function that these modules define is a statistic of arrays.
FUNCTION_MODULES = _within("sklearn.metrics", "_classification _ranking _regression") | _within(
    "sklearn.feature_selection", "_mutual_info _univariate_selection"
)

# The keys are skops' names for its ways of restoring a part.
NAMES_BY_LOADER = {
    "ConstructorFromReduceNode": {"builtins.range", "collections.OrderedDict"},
    "DTypeNode": {"numpy.dtype"},
    "DictNode": {"collections.OrderedDict", "sklearn.utils._bunch.Bunch"},
    "FunctionNode": FUNCTIONS,
    "ObjectNode": OBJECTS,
    "PartialNode": {"functools.partial"},  # Its function is a part of its own.
    "TreeNode": {"sklearn.tree._tree.Tree"},
    "TypeNode": FUNCTIONS | {"builtins.dict", "builtins.object", "collections.OrderedDict", "numpy.number"},
}


def is_trusted(loader: str, module: str, name: str) -> bool:
    """Whether skops may restore `module.name` with this loader."""
    if f"{module}.{name}" in NAMES_BY_LOADER.get(loader, ()):
        return True
    if loader == "FunctionNode" and module in FUNCTION_MODULES:
        return not name.startswith("_") and _defined_in(module, name) is not None
    if loader == "ObjectNode" and module in OBJECT_MODULES:
        return isinstance(_defined_in(module, name), type)
    if loader == "ObjectNode" and f"{module}.".startswith(ESTIMATOR_PACKAGES):
        kind = _defined_in(module, name)
        return isinstance(kind, type) and issubclass(kind, BaseEstimator)
    return False


def _defined_in(module: str, name: str) -> Any:
    """The module's attribute, or None if the module has only imported it from elsewhere."""
    found = getattr(import_module(module), name)
    return found if getattr(found, "__module__", None) == module else None
