"""The tables and summary fields of New York City's Local Law 144 (6 RCNY 5-301 and 5-303)."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from msgspec.structs import replace as replace_fields

from fairaudit.audit.build import build_audit
from fairaudit.audit.observations import Observations
from fairaudit.audit.result import Attribute, Audit, Figure, Group, Result, Values
from fairaudit.audit.study import row_masses
from fairaudit.config.schema import Config
from fairaudit.data.outcome import threshold_outcome
from fairaudit.errors import FairauditError
from fairaudit.stats.distribution import Distribution

REQUIRED_FIELDS = ("audit_date", "auditor", "data_source", "in_use_since")
SMALL_ONE_IN = 50
LEFT_OUT = Figure(None, reason="left out, as under 2% of the data")


class Category(Result, frozen=True, kw_only=True):
    values: Values
    assessed: int
    selected: int
    rate: Figure
    impact_ratio: Figure


class RateTable(Result, frozen=True, kw_only=True):
    """`basis` is `selection`, `scoring` or a class. `unknown` people lack a column, and are in no category."""

    basis: str
    columns: tuple[str, ...]
    categories: tuple[Category, ...]
    unknown: int


class Summary(Result, frozen=True, kw_only=True):
    is_draft: bool
    missing_fields: tuple[str, ...]
    fields: dict[str, str | None]
    median_score: float | None
    tables: tuple[RateTable, ...]


def summarise(observations: Observations, audit: Audit, config: Config) -> Summary:
    if len(config.attributes) != 2 or not config.intersections:
        raise FairauditError(
            "The rule asks for tables by sex, by race or ethnicity, and by both.",
            "Give --sensitive exactly twice, for those two columns, and leave intersections on.",
        )
    bases = {"selection": audit} if audit.has("selection_rate") else {}
    bases |= {f"class {name}": each for name, each in (audit.classes or {}).items()}
    median = None
    if observations.score is not None:
        median, above = _above_median(observations)
        bases["scoring"] = build_audit(above, replace_fields(config, strata=()))
    if not bases:
        raise FairauditError("The rule asks for selections or scores.", "Add --prediction and --favorable, or --score.")
    settings = config.ll144
    may_exclude = bool(settings.small_category_justification)
    fields = {name: str(value) if (value := getattr(settings, name)) else None for name in settings.__struct_fields__}
    missing = tuple(name for name in REQUIRED_FIELDS if not (fields[name] or "").strip())
    tables = (
        _table(basis, attribute, each.overall.n, may_exclude)
        for basis, each in bases.items()
        for attribute in each.attributes
    )
    return Summary(
        is_draft=bool(missing), missing_fields=missing, fields=fields, median_score=median, tables=tuple(tables)
    )


def _above_median(observations: Observations) -> tuple[float, Observations]:
    """Strictly on the better side of the whole sample's median."""
    score, mass = observations.score, row_masses(observations)[observations.weight is not None]
    assert score is not None
    known = ~np.isnan(score)
    median = float(Distribution(score[known], None if mass is None else mass[known]).quantiles(np.array([0.5]))[0])
    is_better = score > median if observations.higher_is_better else score < median
    scored = threshold_outcome("score", score, is_better, "beyond the median")
    return median, replace(observations, label=None, prediction=scored, score=None, is_probability=False, strata=None)


def is_small(people: int, everyone: int) -> bool:
    return people * SMALL_ONE_IN < everyone


def _table(basis: str, attribute: Attribute, everyone: int, may_exclude: bool) -> RateTable:
    known = [group for group in attribute.groups if not group.is_missing]
    excluded = {id(group) for group in known if may_exclude and is_small(group.n, everyone)}
    # The rule compares with the highest rate, however small that category is.
    highest = max((g.metrics["selection_rate"].value or 0 for g in known if id(g) not in excluded), default=0)
    unknown = sum(group.n for group in attribute.groups if group.is_missing)
    return RateTable(
        basis=basis, columns=attribute.columns, categories=tuple(_categories(known, excluded, highest)), unknown=unknown
    )


def _categories(known: list[Group], excluded: set[int], highest: float) -> Iterator[Category]:
    for group in known:
        rate = group.metrics["selection_rate"]
        if id(group) in excluded:
            ratio = LEFT_OUT
        elif rate.value is None or not highest:
            ratio = Figure(None, reason=rate.reason or "the highest rate is 0")
        else:
            ratio = Figure(rate.value / highest)
        assessed, selected = (round(group.counts[name]) for name in ("decided", "selected"))
        yield Category(values=group.values, assessed=assessed, selected=selected, rate=rate, impact_ratio=ratio)
