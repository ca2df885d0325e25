"""A saved report can be older than the config, and must not pass on less than the config asks for."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from fairaudit.audit.contrasts import is_named
from fairaudit.audit.result import Attribute, Audit, OutcomeColumn
from fairaudit.config.load import dump_config
from fairaudit.config.option import SavedReport, Topic
from fairaudit.config.registry import OPTIONS
from fairaudit.config.schema import Config
from fairaudit.data.columns import find_level
from fairaudit.errors import FairauditError, listing, quoted
from fairaudit.spelling import value_key


def require_same_settings(
    audits: Sequence[Audit], made_with: Mapping[str, Any], config: Config, *, of_models: bool
) -> None:
    """Refuse a report that differs from the config where that sets a key. `made_with` is the report's own config."""
    wanted, made = _folded(dump_config(config)), _folded(made_with)
    if of_models:
        made["models"] = made.get("models") or _folded(dump_config(Config(models=Config().model_list))["models"])
    problems = [problem for audit in audits for problem in _audit_problems(audit, config)]
    if keys := list(dict.fromkeys(_differing_keys(wanted, made, of_models=of_models))):
        problems.append(f"The report was made with other settings than this run has for {listing(keys)}.")
        problems += filter(None, (_both_values(key, made_with, dump_config(config)) for key in keys))
    if problems:
        raise FairauditError(" ".join(dict.fromkeys(problems)), "Make the report again with this run's settings.")


def _both_values(key: str, made: Mapping[str, Any], wanted: Mapping[str, Any]) -> str | None:
    """A setting's value in the report and in this run, unless one is a list or a mapping, which may be long."""
    section, _, name = key.rpartition(".")
    values = [((side.get(section) or {}) if section else side).get(name) for side in (made, wanted)]
    if values[0] == values[1] or any(isinstance(value, Mapping | list | tuple) for value in values):
        return None
    had, asked = ("not set" if value is None else value for value in values)
    return f"In the report {quoted(key)} is {had}, and in this run it is {asked}."


def _folded(setting: Any) -> Any:
    """Without the differences of spelling that an audit ignores, nor that between a tuple and JSON's list."""
    if isinstance(setting, Mapping):
        return {value_key(str(key)): _folded(value) for key, value in setting.items()}
    if isinstance(setting, list | tuple):
        return [_folded(each) for each in setting]
    return value_key(setting) if isinstance(setting, str) else setting


def _as_set(setting: Any) -> set[Any]:
    """A report may record a list of one as that one value."""
    return {setting} if isinstance(setting, str) else set(setting or ())


def _matches(how: SavedReport, wanted: Any, made: Any) -> bool:
    match how:
        case SavedReport.SAME:
            return wanted == made
        case SavedReport.SAME_IN_ANY_ORDER:
            return _as_set(wanted) == _as_set(made)
        case SavedReport.SAME_BY_COLUMN:
            return all((made or {}).get(column) == value for column, value in wanted.items())
        case SavedReport.INCLUDES:
            return all(each in (made or ()) for each in wanted)
    return True


def _differing_keys(wanted: dict[str, Any], made: dict[str, Any], *, of_models: bool) -> Iterator[str]:
    defaults = _folded(dump_config(Config()))
    for definition in OPTIONS.values():
        if definition.owner is not Config or (definition.option.topic is Topic.MODELS and not of_models):
            continue
        asked, had, default = (
            ((side.get(definition.section) or {}) if definition.section else side).get(definition.name)
            for side in (wanted, made, defaults)
        )
        if asked != default and not _matches(definition.option.saved, asked, had):
            yield definition.key
    if wanted["stages"] and set(wanted["favorable"]) != set(made.get("favorable", ())):
        yield "favorable"
    # Under a rule, a saved model's favorable class shows only in which score was taken.
    is_model_score = wanted.get("model_file") and (wanted["threshold"] or wanted.get("select"))
    if is_model_score and set(wanted["prediction_favorable"]) != set(made.get("prediction_favorable", ())):
        yield "prediction_favorable"
    if wanted["higher_is_better"] not in (None, made.get("higher_is_better") is not False):
        yield "higher_is_better"
    # A config that could judge the data itself also says, by its silence, which rows and groups are not to be hidden.
    is_whole = any(wanted[key] for key in ("sensitive", "privileged")) and any(
        wanted[key] for key in ("label", "prediction", "score", "numeric_outcome", "stages")
    )
    asked_rule, made_rule = _model_rule(wanted), _model_rule(made)
    if of_models and (asked_rule or is_whole) and asked_rule != made_rule:
        yield from asked_rule | made_rule
    own, theirs = ([step for step in side.get("preprocessing", ()) if "drop" not in step] for side in (wanted, made))
    if (own or is_whole) and own != theirs:
        yield "preprocessing"


def _model_rule(settings: dict[str, Any]) -> dict[str, Any]:
    """The keys by which a config's trained models decide. Beside a score, the threshold is that score's."""
    keys = ("select",) if settings.get("score") else ("select", "threshold")
    return {key: settings[key] for key in keys if settings.get(key) is not None}


def _audit_problems(audit: Audit, config: Config) -> Iterator[str]:
    singles = {value_key(attribute.name): attribute for attribute in audit.singles}
    if absent := [column for column in config.attributes if value_key(column) not in singles]:
        yield f"The report has no audit of {listing(absent)}, so that would go unchecked."
    for column in config.attributes:
        yield from _side_problems(singles[value_key(column)], column, config) if column not in absent else ()
    for key in ("min_group_size", "confidence"):
        wanted, made = getattr(config, key), getattr(audit, key)
        # A default is asked for too, unless the config holds nothing but rules.
        if made < wanted and (config.attributes or wanted != getattr(Config(), key)):
            yield f"The report was made with a {key} of {made:g}, not {wanted:g}."
    outcomes = [(audit.label, config.favorable)]
    is_model_score = config.model_file and (config.threshold or config.select)
    names_decisions = (config.prediction or config.prediction_favorable) and not is_model_score
    if audit.has_prediction and audit.decision and names_decisions:
        is_named = value_key(audit.decision.column) in map(value_key, config.prediction) or not config.prediction
        if is_named:
            outcomes.append((audit.decision, config.prediction_favorable or config.favorable))
    for outcome, values in outcomes:
        if outcome and values and not _is_favorable(outcome, values):
            yield f"In {quoted(outcome.column)}, the report's favorable value is not the config's."
    if (config.prediction or config.model_file or config.threshold or config.select) and not audit.has_prediction:
        yield "The config names decisions to judge, and the report has none."


def _is_favorable(outcome: OutcomeColumn, values: Sequence[str]) -> bool:
    if outcome.favorable == (" or ".join(value.replace(" ", "") for value in values),):
        return True  # Comparisons, such as >=70, make one class.
    return _among([*outcome.favorable, *outcome.unfavorable], values) == set(outcome.favorable)


def _among(levels: Sequence[str], values: Sequence[str]) -> set[str]:
    return {levels[code] for value in values if (code := find_level(levels, value)) is not None}


def _side_problems(attribute: Attribute, column: str, config: Config) -> Iterator[str]:
    known = [group for group in attribute.groups if not group.is_missing]
    levels = [group.name for group in known]
    privileged, narrowed = (
        next((values for name, values in sides.items() if value_key(name) == value_key(column)), ())
        for sides in (config.privileged, config.unprivileged)
    )
    named = {group.name for group in known if group.is_reference and is_named(attribute.reference_rule)}
    if privileged and (not named or named != _among(levels, privileged)):
        yield f"In {quoted(column)}, the report's privileged groups are not the config's."
    elif named and not privileged and len(known) > 2:
        # Gaps to a group in the middle are narrower than those to the highest. With two groups there is only one gap.
        yield f"In {quoted(column)}, the report has privileged groups, and the config has none."
    wanted = _among(levels, [*privileged, *narrowed]) if narrowed else set(levels)
    if wanted - {group.name for group in attribute.compared}:
        yield f"In {quoted(column)}, the report leaves groups uncompared that the config compares (unprivileged)."
