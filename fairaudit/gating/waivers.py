"""Lets a named check through until a date. Its verdict stays on record."""

from collections.abc import Callable, Sequence
from datetime import date

from msgspec.structs import replace

from fairaudit.audit.catalogue import find_metric
from fairaudit.audit.result import MISSING_NAME, Group, GroupValues
from fairaudit.config.entries import Waiver
from fairaudit.gating.result import Check, Waived, values_key


def apply_waivers(checks: Sequence[Check], waivers: Sequence[Waiver], today: date) -> tuple[list[Check], list[str]]:
    """Mark the checks that a waiver lets through.

    Also returns a note on each waiver that does nothing. A waiver holds through its last day.
    """
    waived, notes = list(checks), []
    for position, waiver in enumerate(waivers):
        covered = [i for i, check in enumerate(checks) if _covers(waiver, check)]
        if waiver.expires < today:
            notes.append(f"waivers[{position}] expired on {waiver.expires}, and no longer applies.")
        elif not covered:
            notes.append(f"waivers[{position}] matches no check. Compare its metric, values and model with the output.")
        elif all(checks[i].verdict == "pass" for i in covered):
            notes.append(f"waivers[{position}] is not needed: its check passes.")
        elif not any(checks[i].blocks for i in covered):
            notes.append(f"waivers[{position}] is not needed: its check does not block.")
        else:
            for i in (i for i in covered if checks[i].blocks):
                waived[i] = replace(checks[i], waiver=Waived(waiver.reason, waiver.expires))
    return waived, notes


def waived_groups(
    waivers: Sequence[Waiver], metric: str, model: str | None, stratum: GroupValues | None, today: date
) -> Callable[[Group], bool]:
    """Tells whether a waiver in force lets a group past the bound on this metric."""
    waived = {
        values_key(waiver.values)
        for waiver in waivers
        if waiver.expires >= today and not waiver.baseline and _applies(waiver, metric, model, stratum)
    }
    return lambda group: bool(waived) and values_key(group.values) in waived


def _applies(waiver: Waiver, metric: str, model: str | None, stratum: GroupValues | None) -> bool:
    return find_metric(waiver.metric).name == metric and waiver.model in (None, model) and _is_in(waiver, stratum or {})


def _is_in(waiver: Waiver, stratum: GroupValues) -> bool:
    """A waiver without a stratum is for the pooled figure. The value `*` stands for every value of its column."""
    wanted = dict(values_key(waiver.stratum))
    given = dict(values_key({column: value or MISSING_NAME for column, value in stratum.items()}))
    return wanted.keys() == given.keys() and all(value in ("*", given[column]) for column, value in wanted.items())


def _covers(waiver: Waiver, check: Check) -> bool:
    """A figure for a whole attribute is named by that attribute with the value `*`."""
    subject = check.values or dict.fromkeys(check.columns, "*")
    return (
        _applies(waiver, check.metric, check.model, check.stratum)
        and values_key(waiver.values) == values_key(subject)
        and waiver.baseline == (check.baseline is not None)
    )
