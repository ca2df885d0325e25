"""Takes small groups out of a report, for publication. Verdicts were reached on the whole data, and stay."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.ll144 import RateTable
from fairaudit.audit.result import Attribute, Audit, Figure, Group, Values, group_name
from fairaudit.errors import FairauditError
from fairaudit.gating.result import Check, Side
from fairaudit.mitigation.result import BeforeAfter
from fairaudit.reporting.reports import ExplainReport, Provenance, RebalanceReport, Report
from fairaudit.reporting.suppressed_explanation import suppress_explanation

SUPPRESSED = Figure(None, reason="suppressed, as it rests on a small group")

Key = frozenset[tuple[str, str | None]]
AnyReport = TypeVar("AnyReport", bound=Report)


def suppress(report: AnyReport, minimum: int | None) -> AnyReport:
    if minimum is None:
        return report
    # One set for the whole report, or one table would give away what another hides.
    sizes: dict[Key, float] = {}
    for audit in _audits(report):
        for group in (group for attribute in audit.attributes for group in attribute.groups if group.n):
            sizes[_key(group.values)] = min(sizes.get(_key(group.values), group.n), group.n)
    return _Suppressor(_hidden(sizes, minimum), minimum).visit(report)


def _key(values: Values) -> Key:
    return frozenset(values.items())


def _audits(part: Any) -> Iterable[Audit]:
    if isinstance(part, Audit):
        yield part
    elif isinstance(part, Struct | dict | tuple) and not isinstance(part, Figure | Provenance):
        values = (
            asdict(part).values() if isinstance(part, Struct) else part.values() if isinstance(part, dict) else part
        )
        for value in values:
            yield from _audits(value)


def _hidden(sizes: dict[Key, float], minimum: int) -> set[Key]:
    """The small groups, the parts of any hidden group, and a second group wherever a total would reveal a lone one."""
    hidden = {key for key, size in sizes.items() if 0 < size < minimum}
    lines: dict[tuple[Key, str], list[Key]] = defaultdict(list)
    for key in sizes:
        for entry in key:
            lines[key - {entry}, entry[0]].append(key)
    while True:
        known = len(hidden)
        for (total, _), parts in lines.items():
            shown = [key for key in parts if key not in hidden]
            if total in hidden:
                hidden.update(parts)
            elif len(parts) - len(shown) == 1 and (shown or total in sizes):
                hidden.add(min(shown, key=sizes.__getitem__) if shown else total)
        if len(hidden) == known:
            return hidden


class _Suppressor:
    def __init__(self, hidden: set[Key], minimum: int) -> None:
        self.hidden, self.minimum = hidden, minimum
        self.names = {(frozenset(dict(key)), frozenset(group_name([v]) for _, v in key)) for key in hidden}

    def hides(self, values: Values) -> bool:
        return _key(values) in self.hidden

    def hides_named(self, columns: Iterable[str], name: str) -> bool:
        return (frozenset(columns), frozenset(name.split(" & "))) in self.names

    def visit(self, part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(self.visit, part))
        if isinstance(part, dict):
            return {key: self.visit(value) for key, value in part.items()}
        if isinstance(part, Attribute):
            return self.attribute(part)
        if not isinstance(part, Struct) or isinstance(part, Figure | Provenance):
            return part
        part = replace(part, **{name: self.visit(value) for name, value in asdict(part).items()})
        match part:
            case Audit():
                return self.audit(part)
            case Check():
                return self.check(part)
            case RateTable():
                return self.table(part)
            case BeforeAfter():
                return self.model(part)
        return self.report(part) if isinstance(part, Report) else part

    def attribute(self, attribute: Attribute) -> Attribute:
        hidden = [group for group in attribute.groups if self.hides(group.values)]
        if not hidden:
            return attribute
        # Figures against the highest group, or shares of those expected, can lead back to a hidden one.
        withheld = {"impact_ratio", "four_fifths_flag", "adjusted_p"}
        if any(group.is_missing for group in hidden):
            withheld |= {"expected_share", "representation_bias"}
        if any(group.is_reference for group in hidden):
            withheld |= {name for name, metric in CATALOGUE.items() if metric.level == "versus"}

        def shown(group: Group) -> Group:
            metrics = {name: SUPPRESSED if name in withheld else figure for name, figure in group.metrics.items()}
            return replace(group, metrics=metrics, threshold_ratios=None)

        return replace(
            attribute,
            groups=tuple(shown(group) for group in attribute.groups if not self.hides(group.values)),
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
        return replace(audit, attributes=attributes)

    def check(self, check: Check) -> Check:
        is_hidden = self.hides(check.values) or (check.against and self.hides_named(check.columns, check.against.name))
        is_of_attribute = not check.values and any(frozenset(check.columns) == columns for columns, _ in self.names)
        if not is_hidden and not is_of_attribute:
            return check
        sides = {"group": Side(check.group.name, None), "against": check.against and Side(check.against.name, None)}
        figures = {"figure": SUPPRESSED, "adjusted": SUPPRESSED, "baseline": check.baseline and SUPPRESSED}
        return replace(check, **sides, **figures, reason="the details are suppressed", more_rows=None)

    def table(self, table: RateTable) -> RateTable:
        return replace(table, categories=tuple(each for each in table.categories if not self.hides(each.values)))

    def model(self, model: BeforeAfter) -> BeforeAfter:
        checks = (
            replace(check, figure=SUPPRESSED)
            if self.hides(check.values) or self.hides_named(check.values, check.against)
            else check
            for check in model.target_checks
        )
        worsened = (each for each in model.worsened if not any(frozenset(each.values) == c for c, _ in self.names))
        return replace(model, target_checks=tuple(checks), worsened=tuple(worsened))

    def report(self, report: Report) -> Report:
        if isinstance(report, ExplainReport):
            report = suppress_explanation(report, self.minimum)
        if isinstance(report, RebalanceReport):
            sizes = {_key(cell.values | {"": cell.label}): float(cell.real) for cell in report.cells if cell.real}
            hidden = _hidden(sizes, self.minimum)
            kept = (
                c for c in report.cells if not self.hides(c.values) and _key(c.values | {"": c.label}) not in hidden
            )
            report = replace(report, cells=tuple(kept))
        note = (
            f"Groups of fewer than {self.minimum} people are suppressed, with others that would give them away: "
            f"{len(self.hidden):,} in all."
        )
        return replace(report, suppressed_below=self.minimum, notes=(*report.notes, note))
