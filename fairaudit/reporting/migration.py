"""Gives typed groups to a saved report that names its groups in text only, as those of release 0.1 do.

This is the one place that reads a group's name back. A name is resolved against the columns and groups that the
report itself holds. If it fits none of them, or several, the typed field stays None, and suppression then leaves the
text out or refuses the report.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from msgspec.structs import replace

from fairaudit.audit.group_key import GroupFigure, GroupKey, GroupSize, key_of, subject_name
from fairaudit.audit.result import Audit, GroupValues, ReportedCheck, group_name
from fairaudit.comparison.result import Remedy
from fairaudit.diagnosis.result import (
    Condition,
    Counterfactuals,
    Effect,
    GapByColumn,
    LinearTerm,
    Proxies,
    Surrogates,
    TreeRule,
)
from fairaudit.gating.result import ID_SUFFIXES, Check
from fairaudit.input_checks import Mentions, NoteSubject
from fairaudit.mitigation.result import Cell, TargetCheck, TargetResult
from fairaudit.reporting.reports import ExplainReport, Provenance, Report
from fairaudit.reporting.traversal import find_all, map_children

T = TypeVar("T")
MigratedReport = TypeVar("MigratedReport", bound=Report)

# For checks that were saved without `mentions`. Those of other codes quote values of their own columns at most.
MENTIONS_BY_CODE: dict[str, Mentions] = {
    "possible_totals": "any_values",
    "skipped_lines": "any_values",
    "little_overlap": "no_values",
    "label_copy": "no_values",
    "filled_for_one_outcome": "no_values",
    "attribute_copy": "no_values",
}
SMALL_CELLS_START = "These cells have"


def add_typed_groups(report: MigratedReport) -> MigratedReport:
    """The same report, with the typed field beside each group's name filled in wherever the name can be resolved."""
    known = KnownGroups(report)

    def visit(part: Any) -> Any:
        if isinstance(part, Audit | Provenance):
            return part
        return _migrated(map_children(part, visit), known)

    return visit(report)


class KnownGroups:
    """The columns and groups that a report holds, which the names in its text are resolved against."""

    def __init__(self, report: Report) -> None:
        groups = [g.values for audit in find_all(report, Audit) for each in audit.attributes for g in each.groups]
        for cell in find_all(report, Cell):
            groups += [cell.values, *({column: value} for column, value in cell.values.items())]
        config = report.provenance.config
        self.attributes = {column for values in groups for column in values}
        self.attributes.update(_names(config.get("sensitive")), _names(config.get("privileged")))
        self.columns = self.attributes | {effect.name for effect in find_all(report, Effect)}
        for explanation in find_all(report, ExplainReport):
            groups += filter(None, map(self.single_group, explanation.group_sizes))
        self._by_subject: dict[str, dict[GroupKey, GroupValues]] = defaultdict(dict)
        self._by_name: dict[tuple[frozenset[str], str], dict[GroupKey, GroupValues]] = defaultdict(dict)
        for values in groups:
            self._by_subject[subject_name(values)][key_of(values)] = values
            self._by_name[frozenset(values), group_name(values.values())][key_of(values)] = values

    def subjects(self, names: Iterable[str]) -> tuple[GroupValues, ...] | None:
        """The groups that go by names such as `sex & race = Female & Black`."""
        return _all_resolved(_only(self._by_subject[name].values()) for name in names)

    def single_group(self, name: str) -> GroupValues | None:
        """The group of one attribute that goes by a name such as `sex = Female`."""
        return _only(_readings(name, self.attributes))

    def pooled(self, columns: Iterable[str], name: str) -> tuple[GroupValues, ...] | None:
        """The groups of these columns that together go by a name such as `White or Asian`."""
        attribute, parts = frozenset(columns), name.split(" or ")
        # `readings[i]` holds the ways to read the first i parts. Two are enough to know that the name is ambiguous.
        readings: list[list[tuple[GroupValues, ...]]] = [[()]]
        for end in range(1, len(parts) + 1):
            found = [
                (*earlier, values)
                for start in range(end)
                for earlier in readings[start]
                for values in self._by_name.get((attribute, " or ".join(parts[start:end])), {}).values()
            ]
            readings.append(found[:2])
        return _only(readings[-1])

    def linear_term(self, text: str, coefficient: float) -> LinearTerm | None:
        """The term of a linear surrogate that goes by this text."""
        readings: list[tuple[str, Condition | None]] = []
        for values in _readings(text, self.columns):
            [(column, value)] = values.items()
            readings.append((column, Condition(column=column, text=text, equals=value)))
        for column in self.columns:
            if text == f"{column} is empty":
                readings.append((column, Condition(column=column, text=text, is_missing=True)))
            elif text == f"{column} (per standard deviation)":
                readings.append((column, None))
        if (reading := _only(readings)) is None:
            return None
        return LinearTerm(column=reading[0], text=text, condition=reading[1], coefficient=coefficient)


def _migrated(part: Any, known: KnownGroups) -> Any:
    """One struct with its own typed fields filled in."""
    match part:
        case Check():
            against = known.pooled(part.columns, part.against.name) if part.against else ()
            suffix = part.id.removeprefix(part.name)
            pairing = next((name for name, end in ID_SUFFIXES.items() if end and suffix.startswith(end)), "reference")
            return replace(part, against_groups=against, pairing=pairing)
        case TargetCheck() | GapByColumn() | Counterfactuals():
            return replace(part, against_groups=known.pooled(part.values, part.against))
        case TargetResult():
            return replace(part, too_small_groups=known.subjects(part.too_small))
        case Remedy():
            return replace(part, helped_groups=known.subjects(part.helps), harmed_groups=known.subjects(part.harms))
        case Proxies():
            sizes = _per_group(part.group_sizes, GroupSize, lambda name: _only(_readings(name, [part.attribute])))
            return replace(part, groups=sizes)
        case Effect():
            return replace(part, group_importances=_per_group(part.by_group, GroupFigure, known.single_group))
        case TreeRule():
            return replace(part, group_shares=_per_group(part.make_up, GroupFigure, known.single_group))
        case Surrogates():
            return replace(part, terms=_all_resolved(known.linear_term(*entry) for entry in part.coefficients.items()))
        case ReportedCheck():
            return replace(part, mentions=MENTIONS_BY_CODE.get(part.code, part.mentions))
        case ExplainReport():
            part = replace(part, groups=_per_group(part.group_sizes, GroupSize, known.single_group))
    if isinstance(part, Report):
        return replace(part, note_subjects=tuple(_note_subjects(part)))
    return part


def _note_subjects(report: Report) -> Iterator[NoteSubject]:
    """A note is about what its check is about. One of unknown origin may name any value, if it has quotation marks."""
    for text in report.notes:
        if checks := [check for check in report.input_checks if check.message in text]:
            yield from (check.subject_of(text) for check in checks)
        elif text.startswith(SMALL_CELLS_START):
            yield NoteSubject(text=text, mentions="small_cells")
        elif "'" in text or '"' in text:
            yield NoteSubject(text=text, mentions="any_values")


def _names(setting: Any) -> list[str]:
    """The column names in a recorded setting, which is a list of them or a mapping from them."""
    return [name for name in setting if isinstance(name, str)] if isinstance(setting, list | dict) else []


def _readings(name: str, columns: Iterable[str]) -> list[GroupValues]:
    """Every way to read `name` as one of these columns with a value."""
    return [{column: name.removeprefix(f"{column} = ")} for column in columns if name.startswith(f"{column} = ")]


def _per_group(
    by_name: Mapping[str, Any], make: Callable[[GroupValues, Any], T], resolve: Callable[[str], GroupValues | None]
) -> tuple[T, ...] | None:
    groups = _all_resolved(map(resolve, by_name))
    return None if groups is None else tuple(map(make, groups, by_name.values()))


def _only(readings: Iterable[T]) -> T | None:
    found = list(readings)
    return found[0] if len(found) == 1 else None


def _all_resolved(items: Iterable[T | None]) -> tuple[T, ...] | None:
    resolved = []
    for item in items:
        if item is None:
            return None
        resolved.append(item)
    return tuple(resolved)
