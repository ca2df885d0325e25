"""Which pictures a report gets."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import product
from typing import NamedTuple

from matplotlib.axes import Axes

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.contrasts import FOUR_FIFTHS, figure_against
from fairaudit.audit.findings.strata import trend
from fairaudit.audit.result import Attribute, Audit, Group, MetricValue, group_name
from fairaudit.audit.strata_gaps import RATE, compared_figures
from fairaudit.audit.withheld import lacks_groups
from fairaudit.models.result import Evaluation
from fairaudit.reporting import charts as draw
from fairaudit.reporting.audit_tables import shown_groups
from fairaudit.reporting.formatting import outcome_phrase
from fairaudit.reporting.reports import (
    CompareReport,
    EvaluateReport,
    ExplainReport,
    GateReport,
    MeasureReport,
    ProxiesReport,
    RebalanceReport,
    Report,
    RunReport,
)
from fairaudit.reporting.sections.explain import QUANTITIES, UNEXPLAINED
from fairaudit.reporting.sections.strata import gap_name

MAX_BARS = 20
MAX_LINES = len(draw.COLOURS)
MAX_ACROSS, MAX_DOWN = 5, 12
MAX_CURVES = 2
MAX_COLUMNS = 8
MAX_GAPS = 4
FOUR_FIFTHS_BAND = draw.Band(
    FOUR_FIFTHS, 1 / FOUR_FIFTHS, "four fifths either way, which is a rule of thumb and no ruling"
)
INTERVALS = "A line shows how far the true ratio could be from the dot."


class Chart(NamedTuple):
    """A picture as SVG, with its title and caption."""

    title: str
    caption: str
    svg: str


def charts(report: Report) -> list[Chart]:
    """The pictures for a report, or for each stage of a run."""
    stages = report.stages() if isinstance(report, RunReport) else [report]
    band = _band(stages)
    chosen: list[Chart] = []
    for stage in stages:
        if isinstance(stage, RebalanceReport):
            chosen += _of_rebalancing(stage, band)
        elif isinstance(stage, MeasureReport):
            chosen += _of_audits("in the data", stage.audits(), band)
        elif isinstance(stage, CompareReport):
            chosen += _of_remedies(stage, band)
        elif isinstance(stage, ProxiesReport):
            chosen += _of_proxies(stage)
        elif isinstance(stage, ExplainReport):
            chosen += _of_gaps(stage)
        elif isinstance(stage, EvaluateReport):
            chosen += _of_audits("of the models", {model.name: model.audit for model in stage.models}, band)
            chosen += _of_cutoffs("the models", {model.name: model for model in stage.models}, band)
        elif not isinstance(stage, GateReport) or len(stages) == 1:
            chosen += _of_audits("of the models" if None not in stage.audits() else "in the data", stage.audits(), band)
    return chosen


def _band(stages: list[Report]) -> draw.Band:
    """The gate's bound on disparate impact, or else the target's, or else four fifths."""
    for stage in reversed(stages):
        for check in stage.checks if isinstance(stage, GateReport) else ():
            if check.metric == "disparate_impact" and check.bound.min and check.bound.max:
                return draw.Band(check.bound.min, check.bound.max, "the bound that the gate's rule sets")
        if (
            isinstance(stage, RebalanceReport)
            and stage.target
            and (limit := stage.target.limits.get("disparate_impact"))
        ):
            return draw.Band(limit, 1 / limit, "the target of the rebalancing")
    if any(isinstance(stage, MeasureReport) and stage.ll144 for stage in stages):
        return FOUR_FIFTHS_BAND._replace(meaning=f"{FOUR_FIFTHS_BAND.meaning}. Local Law 144 sets no threshold")
    return FOUR_FIFTHS_BAND


def _chart(title: str, caption: str, height: float, paint: Callable[[Axes], None]) -> Chart:
    return Chart(title, caption, draw.as_svg(paint, height, title))


def _lowness(audit: Audit, group: Group, metric: str) -> tuple[bool, bool, float]:
    value = group.metrics.get(metric, MetricValue(None)).value
    return value is None, group.n < audit.min_group_size, value or 0


def _ratio_chart(
    title: str, audits: Mapping[str, Audit], band: draw.Band, metric: str = "disparate_impact"
) -> Iterator[Chart]:
    """Every audit's groups are set against the first audit's reference."""
    first = next(iter(audits.values()))
    listed = [[(a, g) for g in shown_groups(first, a) if not g.is_reference] for a in first.singles]
    # Each attribute's lowest groups take turns, so that a long list crowds out neither them nor another attribute.
    turns = {
        id(group): turn
        for pairs in listed
        for turn, (_, group) in enumerate(sorted(pairs, key=lambda pair: _lowness(first, pair[1], metric)))
    }
    chosen = set(sorted(turns, key=turns.__getitem__)[:MAX_BARS])
    rows = [pair for pairs in listed for pair in pairs if id(pair[1]) in chosen]

    def figure(audit: Audit, attribute: Attribute, group: Group) -> MetricValue:
        groups = {tuple(g.values.items()): g for a in audit.singles for g in a.groups}
        own, reference = groups.get(tuple(group.values.items())), attribute.reference_pool
        if audit is first or own is None or not isinstance(reference, Group):
            return own.metrics[metric] if own else MetricValue(None)
        against = groups.get(tuple(reference.values.items()))
        return figure_against(CATALOGUE[metric], own, against, audit)

    if rows and first.has(metric):
        series = {name: [figure(audit, *row) for row in rows] for name, audit in audits.items() if audit.has(metric)}
        names = [draw.pair_name(group.name, attribute.reference_name or "(suppressed)") for attribute, group in rows]
        step = max(0.3 + 0.14 * len(series), 0.22 + 0.16 * max(name.count("\n") for name in names))
        height = 1.1 + len(rows) * step + 0.25 * (len(series) // 2)
        caption = f"{INTERVALS} The shaded band is {band.meaning}."
        if metric != "disparate_impact":
            caption, band = f"{INTERVALS} The shaded band, from 0.8 to 1.25, is only for scale.", FOUR_FIFTHS_BAND
        if len(rows) < (count := sum(not group.is_reference for a in first.singles for group in a.groups)):
            caption += f" Shown: {len(rows)} of {count:,} groups, from those that fare worst."
        if any(map(lacks_groups, first.singles)):
            caption += " Some groups are suppressed."
        yield _chart(title, caption, height, partial(draw.ratios, names=names, series=series, band=band))


def _of_audits(where: str, audits: Mapping[str | None, Audit], band: draw.Band) -> Iterator[Chart]:
    named = {name or "Overall": audit for name, audit in audits.items()}
    yield from _ratio_chart(f"Disparate impact {where}", named, band)
    name, first = next(iter(audits.items()))
    of = f", {name}" if name else ""
    yield from _ratio_chart(f"Mean {first.amount}", {"": first}, band, "mean_ratio")
    for title, audit in audits.items():
        yield from _trend_charts(audit, f", {title}" if title else "", band)
    if first.decision and first.has("selection_rate"):
        for attribute in [attribute for attribute in first.attributes if len(attribute.columns) == 2][:1]:
            yield _heat_map(f"Share who {outcome_phrase(first)}{of}", attribute, first.min_group_size)
    for attribute in first.singles[:MAX_CURVES]:
        groups = sorted(attribute.groups, key=lambda group: -group.n)[:MAX_LINES]
        if calibrated := [group for group in groups if group.calibration]:
            caption = (
                "On the dashed line, a score of 70% means that 70% have the good label. Above it, the score is too low."
            )
            yield _chart(
                f"Calibration by {attribute.name}{of}", caption, 3.6, partial(draw.calibration, groups=calibrated)
            )
        swept = [group for group in groups if group.threshold_ratios and not group.is_reference]
        if swept and name is None:
            paint = partial(draw.threshold_ratios, thresholds=first.thresholds, groups=swept, band=band)
            caption = f"Against {attribute.reference_name}, wherever the cut-off is put. The band is {band.meaning}."
            yield _chart(f"Disparate impact by {attribute.name}, at any threshold", caption, 3.4, paint)


def _trend_charts(audit: Audit, of: str, band: draw.Band) -> Iterator[Chart]:
    for name, attribute in product(compared_figures(audit), audit.singles):
        if not (found := trend(audit, attribute, name)):
            continue
        change, shaded = found.change.period if found.change else None, band if name == RATE else None
        caption = "A line shows how far the true figure could be from the dot."
        caption += f" The band is {band.meaning}." if shaded else ""
        caption += " The dashed line marks where the gap changed." if change else ""
        paint = partial(draw.trend, periods=found.periods, figures=found.figures, change=change, band=shaded)
        title = f"Over time: the {gap_name(name, found.group.name, attribute.reference_name, audit)}{of}"
        yield _chart(title, caption, 3.2, paint)


def _heat_map(title: str, attribute: Attribute, minimum: int) -> Chart:
    sides = []
    for column in attribute.columns:
        sizes: Counter[str | None] = Counter()
        for group in attribute.groups:
            sizes[group.values[column]] += group.n
        sides.append([name for name, _ in sizes.most_common()])
    is_turned = len(sides[0]) < len(sides[1])
    down, across = sides[::-1] if is_turned else sides
    down, across = down[:MAX_DOWN], across[:MAX_ACROSS]
    paint = partial(draw.heat_map, attribute=attribute, across=across, down=down, minimum=minimum, is_turned=is_turned)
    caption = f"By {attribute.name}, for the largest groups. Darker is more often."
    if lacks_groups(attribute):
        caption += " Some groups are suppressed."
    return _chart(title, caption, 0.9 + 0.6 * len(down), paint)


def _of_cutoffs(whose: str, sides: Mapping[str, Evaluation], band: draw.Band) -> Iterator[Chart]:
    curves = {
        title: (side.cutoff_curve, side.performance["selection_rate"].value)
        for title, side in sides.items()
        if side.cutoff_curve
    }
    caption = f"A dashed line marks the share that the decision rule selects. The band is {band.meaning}."
    for column in list(dict.fromkeys(column for curve, _ in curves.values() for column in curve.ratios))[:MAX_GAPS]:
        paint = partial(draw.cutoff_ratios, curves=curves, column=column, band=band)
        yield _chart(f"Disparate impact by {column} across cut-offs, for {whose}", caption, 3.4, paint)


def _of_rebalancing(report: RebalanceReport, band: draw.Band) -> Iterator[Chart]:
    for model in report.models:
        audits = {"Before": model.before.audit, "After": model.after.audit}
        yield from _ratio_chart(f"Before and after rebalancing, {model.name}", audits, band)
        yield from _of_cutoffs(f"{model.name} before and after", {"Before": model.before, "After": model.after}, band)
    largest = sorted(report.cells, key=lambda cell: -cell.real - cell.synthetic)[:MAX_BARS]
    if cells := [cell for cell in report.cells if cell in largest and report.synthetic_rows]:
        caption = "The solid bar is the cell before rebalancing, and the whole bar is the cell after."
        yield _chart(
            "Cell sizes before and after", caption, 1.0 + 0.33 * len(cells), partial(draw.cell_sizes, cells=cells)
        )
    if report.target and len({step.round for step in report.target.path}) > 1:
        for metric, limit in report.target.limits.items():
            paint = partial(draw.trade_off, path=report.target.path, metric=metric, limit=limit)
            caption = (
                "Each point is one try, on validation rows. The ring marks the one chosen, and the band the target."
            )
            yield _chart(f"The trade-off: accuracy and {metric.replace('_', ' ')}", caption, 3.4, paint)


def _bar_chart(title: str, caption: str, axis: str, values: dict[str, float]) -> Chart:
    return _chart(title, caption, 0.8 + 0.28 * len(values), partial(draw.bars, values=values, axis=axis))


def _of_proxies(report: ProxiesReport) -> Iterator[Chart]:
    for found in (found for found in report.proxies if found.is_predictable):
        values = {column.name: column.importance.value or 0 for column in found.columns[:MAX_COLUMNS]}
        caption = "The longer the bar, the more a guess at the attribute relies on the column."
        yield _bar_chart(f"Columns that reveal {found.attribute}", caption, "AUC lost when shuffled", values)


def _of_gaps(report: ExplainReport) -> Iterator[Chart]:
    for gap in report.contributions[:MAX_GAPS]:
        values = {share.name: share.contribution.value or 0 for share in gap.columns[:MAX_COLUMNS]}
        if gap.is_surrogate and gap.unexplained is not None:
            values[UNEXPLAINED] = gap.unexplained
        title = f"The gap by column: {group_name(gap.values.values())} v {gap.against}"
        if gap.model:
            title += f", {gap.model}"
        yield _bar_chart(
            title,
            "A bar to the left goes with a lower score for the group.",
            f"Part of the gap in {QUANTITIES[gap.quantity]}",
            values,
        )


def _of_remedies(report: CompareReport, band: draw.Band) -> Iterator[Chart]:
    caption = (
        "The line is the Pareto front. Hollow marks need the attribute when deciding, and the ring is the choice. "
        "Faint marks draw lots, or select another share of people."
    )
    for model in dict.fromkeys(remedy.model for remedy in report.remedies):
        remedies = [
            r for r in report.remedies if r.model == model and r.gaps and r.gaps["disparate_impact"].value is not None
        ]
        if remedies:
            yield _chart(f"Remedies for {model}", caption, 4.2, partial(draw.remedies, tried=remedies, low=band.low))
