"""Keeps the columns that came as arrays, or from an index, from being mistaken for the data's own."""

from dataclasses import replace

from fairaudit.api.joined_arrays import has_same_values
from fairaudit.api.request import Request
from fairaudit.config.load import PER_ATTRIBUTE_KEYS
from fairaudit.config.schema import Config
from fairaudit.config.steps import Step
from fairaudit.errors import FairauditError, listing, quoted
from fairaudit.io.source import Source
from fairaudit.spelling import value_key, value_keys


def settle_added_columns(request: Request, source: Source, config: Config) -> Config:
    """The bound config, with no added column left as a feature. An array that could be misread is refused."""
    _require_clear_names(request, config)
    if not request.added or not request.fits_models(config):
        return config
    roles = [*config.attributes, *filter(None, [config.label]), *(column for _, column in config.outcome_columns())]
    dropped = [name for step in config.preprocessing for name in step.drop or ()]
    added = {source.resolve(each.name): each for each in request.added}
    features = [column for column in source.columns if column not in (*roles, *dropped, *added)]
    for name, each in added.items():
        is_feature = each.role == "sensitive" and config.use_sensitive
        if name in roles and each.role not in ("index", "model") and not is_feature:
            values = source.read([name]).to_series()
            for column in features:
                is_namesake = each.wanted not in (None, each.role) and value_key(column) == value_key(each.wanted or "")
                if is_namesake or has_same_values(values, source.read([column]).to_series()):
                    raise FairauditError(
                        f"{each.role} has the {'name' if is_namesake else 'values'} of the column {quoted(column)}, "
                        "which the models would then learn from.",
                        f"Keep it from them with drop={quoted(column)}, or name that column in place of the array.",
                    )
    others = tuple(name for name in added if name not in (*roles, *dropped))
    return replace(config, preprocessing=(*config.preprocessing, Step(drop=others))) if others else config


def _require_clear_names(request: Request, config: Config) -> None:
    keyed = value_keys(name for key in (*PER_ATTRIBUTE_KEYS, "bins") for name in getattr(config, key))
    listed = value_keys([*config.sensitive, *config.strata, *config.control])
    for each in request.added:
        if each.wanted and value_key(each.wanted) in keyed - listed:
            raise FairauditError(
                f"{quoted(each.wanted)} is the name of a column of the data, and of other values given as {each.role}.",
                f"Give those a name of their own, as in {each.role}={{'name': values}}, and use it in other keywords.",
            )
    is_predicted = any(each.role in ("prediction", "score", "model") for each in request.added)
    if is_predicted and (config.dataset.predictions or request.call.predictions_data is not None):
        raise FairauditError(
            "Predictions are given as an array or by a model, and as a second table too.",
            "Give one of them.",
        )


def require_in_holdout(request: Request, holdout: Source) -> None:
    """Refuse a separate holdout that has no values for a role which came as an array."""
    present = value_keys(holdout.columns)
    if absent := [each.name for each in request.added if value_key(each.name) not in present]:
        raise FairauditError(
            f"Arrays cover only the rows of the data, and the holdout has no column {listing(absent)}.",
            "Put each role in a column of both frames, and name that column.",
        )
