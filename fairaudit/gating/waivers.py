"""Lets a named check through until a date. Its verdict stays on record."""

from collections.abc import Callable, Sequence
from datetime import date

from msgspec.structs import replace

from fairaudit.audit.catalogue import find_metric
from fairaudit.audit.result import Group
from fairaudit.config.entries import Waiver
from fairaudit.gating.baseline import values_key
from fairaudit.gating.result import Check, Waived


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
        else:
            for i in (i for i in covered if checks[i].verdict != "pass"):
                waived[i] = replace(checks[i], waiver=Waived(waiver.reason, waiver.expires))
    return waived, notes


def waived_groups(waivers: Sequence[Waiver], metric: str, model: str | None, today: date) -> Callable[[Group], bool]:
    """Tells whether a waiver in force lets a group past the bound on this metric."""
    waived = {
        values_key(waiver.values)
        for waiver in waivers
        if waiver.expires >= today and not waiver.baseline and _applies(waiver, metric, model)
    }
    return lambda group: bool(waived) and values_key(group.values) in waived


def _applies(waiver: Waiver, metric: str, model: str | None) -> bool:
    return find_metric(waiver.metric).name == metric and waiver.model in (None, model)


def _covers(waiver: Waiver, check: Check) -> bool:
    """A figure for a whole attribute is named by that attribute with the value `*`."""
    subject = check.values or dict.fromkeys(check.columns, "*")
    return (
        _applies(waiver, check.metric, check.model)
        and values_key(waiver.values) == values_key(subject)
        and waiver.baseline == (check.baseline is not None)
    )
