"""The tables and summary fields of New York City's Local Law 144 (6 RCNY 5-301 and 5-303)."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from msgspec.structs import replace as replace_fields

from fairaudit.audit.build import build_audit
from fairaudit.audit.contrasts import highest_by
from fairaudit.audit.ll144.inputs import StatedObservations
from fairaudit.audit.observations import Observations
from fairaudit.audit.result import Attribute, Audit, Group, GroupValues, MetricValue, Result
from fairaudit.config.schema import Config
from fairaudit.data.outcome import threshold_outcome
from fairaudit.errors import FairauditError
from fairaudit.stats.distribution import Distribution

REQUIRED_FIELDS = ("audit_date", "auditor", "data_source", "in_use_since")
SMALL_ONE_IN = 50
LEFT_OUT = MetricValue(None, reason="left out, as under 2% of the data")
UNRECOGNISED = MetricValue(None, reason="not recognised as one of the rule's categories")


class CategoryRate(Result, frozen=True, kw_only=True):
    """One row of a table."""

    values: GroupValues
    assessed: int
    selected: int
    rate: MetricValue
    impact_ratio: MetricValue


class RateTable(Result, frozen=True, kw_only=True):
    """One of the rule's tables, of rates and impact ratios by category.

    `basis` is `selection`, `scoring` or a class. `unknown` people lack a column, and are in no category.

    `unrecognised` people are in the rows whose ratio is UNRECOGNISED.
    """

    basis: str
    columns: tuple[str, ...]
    categories: tuple[CategoryRate, ...]
    unknown: int
    unrecognised: int = 0


class StratumTables(Result, frozen=True, kw_only=True):
    """The rule's tables for one job, or other stratum. Its median and its 2% are those of its own people."""

    values: GroupValues
    median_score: float | None
    tables: tuple[RateTable, ...]


class LocalLaw144Summary(Result, frozen=True, kw_only=True):
    """The summary of results that the rule requires an employer to publish.

    It is a draft while it has `missing_fields`, or a column has `unrecognised` values.
    """

    is_draft: bool
    missing_fields: tuple[str, ...]
    fields: dict[str, str | None]
    median_score: float | None
    tables: tuple[RateTable, ...]
    unrecognised: dict[str, tuple[str, ...]] = {}  # noqa: RUF012
    by_stratum: tuple[StratumTables, ...] = ()


def summarise(observations: Observations, audit: Audit, config: Config) -> LocalLaw144Summary:
    """The rule's summary of an audit, whose `observations` have been through `apply_preset`."""
    assert isinstance(observations, StatedObservations)
    unrecognised, strata = observations.unrecognised, observations.strata
    observations = replace(observations, attributes=observations.stated, strata=None, is_direction_assumed=False)
    config = replace(config, strata=(), population={})
    whole = _tables({}, observations, audit, config)
    if not whole.tables:
        raise FairauditError("The rule asks for selections or scores.", "Add --prediction and --favorable, or --score.")
    by_stratum = []
    for stratum in audit.by_stratum:
        assert strata is not None
        people = observations.take(strata.codes == strata.levels.index(stratum.values))
        by_stratum.append(_tables(stratum.values, people, stratum.audit, config))
    fields = {name: str(value) if (value := getattr(config.ll144, name)) else None for name in vars(config.ll144)}
    missing = tuple(name for name in REQUIRED_FIELDS if not (fields[name] or "").strip())
    return LocalLaw144Summary(
        is_draft=bool(missing or unrecognised),
        missing_fields=missing,
        fields=fields,
        median_score=whole.median_score,
        tables=whole.tables,
        unrecognised=unrecognised,
        by_stratum=tuple(by_stratum),
    )


def _tables(values: GroupValues, observations: Observations, audit: Audit, config: Config) -> StratumTables:
    assert isinstance(observations, StatedObservations)
    if observations.unrecognised:  # Only this audit's counts and rates are used, and never its reference.
        audit = build_audit(replace(observations, score=None) if observations.prediction else observations, config)
    bases = {"selection": audit} if audit.has("selection_rate") else {}
    bases |= {f"class {name}": each for name, each in (audit.classes or {}).items()}
    median = None
    if observations.score is not None and not np.isnan(observations.score).all():
        median, above = _above_median(observations)
        bases["scoring"] = build_audit(above, config)
    may_exclude = bool(config.ll144.small_category_justification)
    tables = (
        _table(basis, attribute, each.overall.n, may_exclude, observations.unrecognised)
        for basis, each in bases.items()
        for attribute in each.attributes
    )
    return StratumTables(values=values, median_score=median, tables=tuple(tables))


def recognised_only(table: RateTable) -> RateTable:
    """The table as the report's audit has it, with the people of unrecognised value among the unknown."""
    categories = tuple(each for each in table.categories if each.impact_ratio != UNRECOGNISED)
    return replace_fields(table, categories=categories, unknown=table.unknown + table.unrecognised, unrecognised=0)


def _above_median(observations: Observations) -> tuple[float, Observations]:
    """Strictly on the better side of the whole sample's median."""
    score, people = observations.score, observations.people
    assert score is not None
    known = ~np.isnan(score)
    median = float(Distribution(score[known], None if people is None else people[known]).quantiles(np.array([0.5]))[0])
    is_better = score > median if observations.higher_is_better else score < median
    scored = threshold_outcome("score", score, is_better, "beyond the median")
    return median, replace(observations, label=None, prediction=scored, score=None, is_probability=False, strata=None)


def is_small(people: int, everyone: int) -> bool:
    """Whether a category is under 2% of the data, so that the rule lets it be left out."""
    return people * SMALL_ONE_IN < everyone


def _table(
    basis: str, attribute: Attribute, everyone: int, may_exclude: bool, unrecognised: dict[str, tuple[str, ...]]
) -> RateTable:
    known = [group for group in attribute.groups if not group.is_missing]
    others = [g for g in known if any(value in unrecognised.get(column, ()) for column, value in g.values.items())]
    excluded = {id(group): LEFT_OUT for group in known if may_exclude and is_small(group.n, everyone)}
    excluded |= {id(group): UNRECOGNISED for group in others}
    # The rule compares with the highest rate, however small that category is.
    included = [group for group in known if id(group) not in excluded]
    highest = (highest_by(included).metrics["selection_rate"].value or 0) if included else 0
    return RateTable(
        basis=basis,
        columns=attribute.columns,
        categories=tuple(_categories(known, excluded, highest)),
        unknown=sum(group.n for group in attribute.groups if group.is_missing),
        unrecognised=sum(group.n for group in others),
    )


def _categories(known: list[Group], excluded: dict[int, MetricValue], highest: float) -> Iterator[CategoryRate]:
    for group in known:
        rate = group.metrics["selection_rate"]
        if id(group) in excluded:
            ratio = excluded[id(group)]
        elif rate.value is None or not highest:
            ratio = MetricValue(None, reason=rate.reason or "the highest rate is 0")
        else:
            ratio = MetricValue(rate.value / highest)
        assessed, selected = (round(group.counts[name]) for name in ("decided", "selected"))
        yield CategoryRate(values=group.values, assessed=assessed, selected=selected, rate=rate, impact_ratio=ratio)
