"""Walks a report, and takes the hidden groups' names and figures out of each part."""

import re
from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.ll144.summary import LocalLaw144Summary, RateTable, recognised_only
from fairaudit.audit.result import (
    Attribute,
    Audit,
    Group,
    GroupSummary,
    GroupValues,
    MetricValue,
    ReportedCheck,
    RowCounts,
)
from fairaudit.audit.withheld import SUPPRESSED
from fairaudit.comparison.result import Remedy
from fairaudit.diagnosis.result import Proxies
from fairaudit.errors import FairauditError
from fairaudit.gating.result import Check, CheckSide, with_unique_ids
from fairaudit.mitigation.result import BeforeAfter, Cell, TargetCheck, TargetResult
from fairaudit.models.gaps import mean_gap, widest_gap
from fairaudit.models.result import Evaluation
from fairaudit.reporting.reports import ExplainReport, GateReport, MeasureReport, Provenance, RebalanceReport, Report
from fairaudit.reporting.suppression.complements import giving_away
from fairaudit.reporting.suppression.diagnoses import suppress_explanation, suppress_proxies
from fairaudit.reporting.suppression.hidden import NO_NAME, Hidden, key_of
from fairaudit.reporting.suppression.texts import NO_DETAILS, is_revealing, suppress_config


class Suppressor:
    def __init__(self, hidden: Hidden, minimum: int) -> None:
        self.hidden, self.minimum = hidden, minimum

    def visit(self, part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(self.visit, part))
        if isinstance(part, dict):
            return {key: self.visit(value) for key, value in part.items()}
        if isinstance(part, Attribute):
            return self.attribute(part)
        if isinstance(part, Provenance):
            return replace(part, config=suppress_config(part.config, self.hidden))
        if not isinstance(part, Struct) or isinstance(part, MetricValue):
            return part
        part = replace(part, **{name: self.visit(value) for name, value in asdict(part).items()})
        match part:
            case Audit():
                return self.audit(part)
            case ReportedCheck() if is_revealing(part.text, self.hidden):
                return replace(part, message=f"{NO_DETAILS.capitalize()} ({part.code}).", fix="")
            case Check():
                return self.check(part)
            case RateTable():
                return self.table(recognised_only(part))
            case LocalLaw144Summary():
                return self.summary(part)
            case BeforeAfter():
                return self.model(part)
            case Evaluation():
                return replace(part, mean_gaps=self.summaries(part.mean_gaps, mean_gap, part.audit))
            case TargetResult():
                return replace(part, too_small=tuple(dict.fromkeys(map(self.subject, part.too_small))))
            case Remedy():
                return self.remedy(part)
            case Proxies():
                return suppress_proxies(part, self.hidden, self.minimum)
        return self.report(part) if isinstance(part, Report) else part

    def attribute(self, attribute: Attribute) -> Attribute:
        # A large group can have just a few people in a stratum.
        attribute = replace(attribute, groups=tuple(replace(group, stratum_counts=None) for group in attribute.groups))
        hidden = [group for group in attribute.groups if self.hidden.hides(group.values)]
        if not hidden and not self.hidden.totals:
            return attribute
        # Figures against the highest group, or shares of those expected, can lead back to a hidden one.
        withheld = {"impact_ratio", "four_fifths_flag", "adjusted_p"}
        if any(group.is_missing for group in hidden):
            withheld |= {"expected_share", "representation_bias"}
        if self.hidden.totals:
            withheld |= {name for name, metric in CATALOGUE.items() if metric.level == "share_of_total"}
            withheld.add("conditional_demographic_disparity")
        if any(group.is_reference for group in hidden):
            withheld |= {name for name, metric in CATALOGUE.items() if metric.level == "vs_reference"}

        def shown(group: Group) -> Group:
            metrics = {name: SUPPRESSED if name in withheld else figure for name, figure in group.metrics.items()}
            return replace(group, metrics=metrics, threshold_ratios=None)

        return replace(
            attribute,
            groups=tuple(shown(group) for group in attribute.groups if not self.hidden.hides(group.values)),
            metrics=dict.fromkeys(attribute.metrics, SUPPRESSED),
            reference=None,
            unprivileged=None,
        )

    def audit(self, audit: Audit) -> Audit:
        attributes = tuple(attribute for attribute in audit.attributes if attribute.groups)
        if not attributes:
            raise FairauditError(
                f"Suppressing groups of fewer than {self.minimum} leaves none to show.",
                "Lower suppress_below, or merge small groups with binarize.",
            )
        audit = replace(audit, attributes=attributes)
        return _without_totals(audit) if self.hidden.totals else audit

    def named(self, values: GroupValues) -> GroupValues:
        return values if not values or key_of(values) in self.hidden.shown else dict.fromkeys(values, NO_NAME)

    def subject(self, subject: str) -> str:
        return subject if self.hidden.shows_subject(subject) else f"{subject.partition(' = ')[0]} = {NO_NAME}"

    def check(self, check: Check) -> Check:
        """A group that has vanished since the baseline is of unknown size, and so is hidden too."""
        values, against = self.named(check.values), check.against
        is_hidden = values != check.values
        is_against_hidden = against and self.hidden.hides_named(check.columns, against.name)
        if not is_hidden and not is_against_hidden and (values or not self.hidden.touches(check.columns)):
            return check
        bare = replace(
            check,
            values=values,
            group=CheckSide(NO_NAME if is_hidden else check.group.name, None),
            against=against and CheckSide(NO_NAME if is_against_hidden else against.name, None),
            figure=SUPPRESSED,
            adjusted=SUPPRESSED,
            baseline=check.baseline and SUPPRESSED,
            reason=NO_DETAILS,
            more_rows=None,
            waiver=check.waiver and replace(check.waiver, reason=NO_DETAILS) if is_hidden else check.waiver,
        )
        if not is_hidden:
            return bare
        return replace(bare, id=bare.name + re.sub(r" #\d+$", "", check.id.removeprefix(check.name)))

    def target_check(self, check: TargetCheck) -> TargetCheck:
        values = self.named(check.values)
        if self.hidden.hides_named(check.values, check.against):
            return replace(check, values=values, against=NO_NAME, figure=SUPPRESSED)
        return check if values == check.values else replace(check, values=values, figure=SUPPRESSED)

    def summaries(
        self, figures: dict[str, MetricValue], summarise: Callable[[Audit, str], MetricValue], shown: Audit
    ) -> dict[str, MetricValue]:
        """A widest gap is some group's own, so it stays only if the groups that are shown give it too."""
        if not self.hidden.keys:
            return figures
        return {name: figure if summarise(shown, name) == figure else SUPPRESSED for name, figure in figures.items()}

    def remedy(self, remedy: Remedy) -> Remedy:
        if remedy.audit is None:
            return (
                replace(remedy, error="The reason is suppressed.")
                if is_revealing(remedy.error or "", self.hidden)
                else remedy
            )
        helps, harms = (tuple(dict.fromkeys(map(self.subject, names))) for names in (remedy.helps, remedy.harms))
        return replace(remedy, gaps=self.summaries(remedy.gaps, widest_gap, remedy.audit), helps=helps, harms=harms)

    def table(self, table: RateTable) -> RateTable:
        shown = tuple(each for each in table.categories if not self.hidden.hides(each.values))
        if len(shown) < len(table.categories) and all(each.impact_ratio.value != 1 for each in shown):
            # A rate over its ratio is the highest rate, which is a hidden category's.
            shown = tuple(replace(each, impact_ratio=SUPPRESSED) for each in shown)
        return replace(table, categories=shown)

    def summary(self, summary: LocalLaw144Summary) -> LocalLaw144Summary:
        """A column keeps its entry when all its unrecognised values are hidden, since the summary is still a draft."""
        shown = {
            column: tuple(value for value in values if not self.hidden.hides({column: value}))
            for column, values in summary.unrecognised.items()
        }
        return replace(summary, unrecognised=shown)

    def model(self, model: BeforeAfter) -> BeforeAfter:
        # The audits have been through already, so their figures tell whether the reference is hidden.
        shown = {
            key_of(group.values): group for attribute in model.before.audit.attributes for group in attribute.groups
        }
        worsened = (
            each
            for each in model.worsened
            if (group := shown.get(key_of(each.values))) and group.metrics.get(each.metric) is not SUPPRESSED
        )
        return replace(
            model, target_checks=tuple(map(self.target_check, model.target_checks)), worsened=tuple(worsened)
        )

    def cells(self, cells: tuple[Cell, ...]) -> tuple[Cell, ...]:
        """Beside a hidden cell an empty one goes too, or it would tell which label everyone in the group has."""
        sizes = {key_of(cell.values | {"": cell.label}): float(cell.real) for cell in cells if cell.real}
        hidden = giving_away(sizes, self.minimum)
        touched = {frozenset(entry for entry in key if entry[0]) for key in hidden}
        return tuple(
            cell
            for cell in cells
            if not self.hidden.hides(cell.values)
            and (
                key_of(cell.values | {"": cell.label}) not in hidden
                if cell.real
                else key_of(cell.values) not in touched
            )
        )

    def report(self, report: Report) -> Report:
        if isinstance(report, ExplainReport):
            report = suppress_explanation(report, self.hidden, self.minimum)
        if isinstance(report, MeasureReport) and self.hidden.totals:
            report = replace(report, rows=report.audit.rows)
        if isinstance(report, GateReport):
            report = replace(report, checks=tuple(with_unique_ids(report.checks)))
        notes = [note for note in report.notes if not is_revealing(note, self.hidden)]
        if isinstance(report, RebalanceReport):
            kept = self.cells(report.cells)
            if left_out := len(report.cells) - len(kept):
                notes.append(f"{left_out:,} of the {len(report.cells):,} cells of training rows are suppressed.")
            report = replace(report, cells=kept)
        note = (
            f"Groups of fewer than {self.minimum} people are suppressed, with others that would give them away: "
            f"{len(self.hidden.keys):,} in all."
        )
        note += " Totals count only the groups shown." * self.hidden.totals
        return replace(report, suppressed_below=self.minimum, notes=(*notes, note))


def without_other_readings(part: Any) -> Any:
    """The same groups counted in two ways would give a hidden one away."""
    if isinstance(part, ReportedCheck):
        return replace(part, other_readings=())
    if isinstance(part, tuple):
        return tuple(map(without_other_readings, part))
    if isinstance(part, Report):
        return replace(part, **{name: without_other_readings(value) for name, value in asdict(part).items()})
    return part


def _without_totals(audit: Audit) -> Audit:
    """Everyone becomes the people who are shown, of the attribute that shows the most."""
    groups = max((attribute.groups for attribute in audit.attributes), key=lambda groups: sum(g.n for g in groups))
    overall = GroupSummary(
        n=sum(group.n for group in groups),
        counts={name: sum(group.counts[name] for group in groups) for name in audit.overall.counts},
        metrics=dict.fromkeys(audit.overall.metrics, SUPPRESSED),
        outcomes=audit.overall.outcomes and dict.fromkeys(audit.overall.outcomes, SUPPRESSED),
    )
    return replace(audit, overall=overall, rows=RowCounts(read=overall.n, used=overall.n))
