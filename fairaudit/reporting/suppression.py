"""Takes small groups out of a report, for publication. Verdicts were reached on the whole data, and stay."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.ll144 import RateTable
from fairaudit.audit.result import Attribute, Audit, Figure, Group, Values, group_name
from fairaudit.errors import FairauditError
from fairaudit.gating.result import Check, Side
from fairaudit.mitigation.result import SMALL_CELLS, BeforeAfter, Cell
from fairaudit.reporting.reports import ExplainReport, MeasureReport, Provenance, RebalanceReport, Report, RunReport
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
    hidden = _hidden(sizes, minimum)
    measured = report.measure if isinstance(report, RunReport) else report
    if isinstance(measured, MeasureReport) and measured.ll144:
        # The rule's tables publish how many people are of unknown category, so those are no cover for another group.
        known = {key: size for key, size in sizes.items() if None not in dict(key).values()}
        while (wider := _hidden(sizes, minimum, hidden | _hidden(known, minimum, hidden))) != hidden:
            hidden = wider
    return _Suppressor(hidden, minimum).visit(report)


def _key(values: Values) -> Key:
    return frozenset(values.items())


def _words(name: str) -> frozenset[str]:
    """An intersection's name in any order. A group's own name can hold the joining mark too."""
    return frozenset(name.split(" & "))


def _audits(part: Any) -> Iterable[Audit]:
    if isinstance(part, Audit):
        yield part
    elif isinstance(part, Struct | dict | tuple) and not isinstance(part, Figure | Provenance):
        values = (
            asdict(part).values() if isinstance(part, Struct) else part.values() if isinstance(part, dict) else part
        )
        for value in values:
            yield from _audits(value)


def _hidden(sizes: dict[Key, float], minimum: int, already: Iterable[Key] = ()) -> set[Key]:
    """The small groups, the parts of any hidden group, and a second group wherever a total would reveal a lone one."""
    hidden = {key for key, size in sizes.items() if 0 < size < minimum} | set(already)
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
        self.names = {(frozenset(dict(key)), _words(group_name(dict(key).values()))) for key in hidden}

    def hides(self, values: Values) -> bool:
        return _key(values) in self.hidden

    def hides_named(self, columns: Iterable[str], name: str) -> bool:
        """`name` may pool several groups, and the pool less its other members would be the hidden one."""
        parts = name.split(" or ")
        runs = (" or ".join(parts[start:end]) for start, end in combinations(range(len(parts) + 1), 2))
        return any((frozenset(columns), _words(run)) in self.names for run in runs)

    def hides_within(self, values: Values) -> bool:
        """Whether these people are a hidden group, or part of one."""
        sizes = range(1, len(values) + 1)
        return any(frozenset(part) in self.hidden for size in sizes for part in combinations(values.items(), size))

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
        shown = tuple(each for each in table.categories if not self.hides(each.values))
        if len(shown) < len(table.categories) and all(each.impact_ratio.value != 1 for each in shown):
            # A rate over its ratio is the highest rate, which is a hidden category's.
            shown = tuple(replace(each, impact_ratio=SUPPRESSED) for each in shown)
        return replace(table, categories=shown)

    def model(self, model: BeforeAfter) -> BeforeAfter:
        checks = (
            replace(check, figure=SUPPRESSED)
            if self.hides(check.values) or self.hides_named(check.values, check.against)
            else check
            for check in model.target_checks
        )
        # The audits have been through already, so their figures tell whether the reference is hidden.
        shown = {_key(group.values): group for attribute in model.before.audit.attributes for group in attribute.groups}
        worsened = (
            each
            for each in model.worsened
            if (group := shown.get(_key(each.values))) and group.metrics.get(each.metric) is not SUPPRESSED
        )
        return replace(model, target_checks=tuple(checks), worsened=tuple(worsened))

    def cells(self, cells: tuple[Cell, ...]) -> tuple[Cell, ...]:
        """Beside a hidden cell an empty one goes too, or it would tell which label everyone in the group has."""
        sizes = {_key(cell.values | {"": cell.label}): float(cell.real) for cell in cells if cell.real}
        hidden = _hidden(sizes, self.minimum)
        touched = {frozenset(entry for entry in key if entry[0]) for key in hidden}
        return tuple(
            cell
            for cell in cells
            if not self.hides_within(cell.values)
            and (_key(cell.values | {"": cell.label}) not in hidden if cell.real else _key(cell.values) not in touched)
        )

    def report(self, report: Report) -> Report:
        if isinstance(report, ExplainReport):
            report = suppress_explanation(report, self.minimum)
        notes = [note for note in report.notes if not note.startswith(SMALL_CELLS)]
        if isinstance(report, RebalanceReport):
            kept = self.cells(report.cells)
            if left_out := len(report.cells) - len(kept):
                notes.append(f"{left_out:,} of the {len(report.cells):,} cells of training rows are suppressed.")
            report = replace(report, cells=kept)
        note = (
            f"Groups of fewer than {self.minimum} people are suppressed, with others that would give them away: "
            f"{len(self.hidden):,} in all."
        )
        return replace(report, suppressed_below=self.minimum, notes=(*notes, note))
