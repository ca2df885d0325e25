"""The sections of `proxies` and `explain`. They speak of associations, never of causes."""

import json
from collections.abc import Iterator, Sequence

from fairaudit.audit.result import GroupValues, MetricValue
from fairaudit.diagnosis.result import Condition, Effect, GapByColumn, Proxies, Surrogates
from fairaudit.reporting.blocks import Block, Heading, Paragraph, TableBlock, TableRow
from fairaudit.reporting.formatting import named, percent, plain, readable, series
from fairaudit.reporting.reports import ExplainReport, ProxiesReport

MAX_COLUMNS = 10
MAX_GROUPS = 4
BARELY = 0.05
ASSOCIATIONS = "These are associations in this data. They do not show what causes a gap."


def _group(values: GroupValues) -> str:
    return " & ".join(named(column, str(value)) for column, value in values.items())


def _all_of(conditions: Sequence[Condition]) -> str:
    return " and ".join(readable(condition.text) for condition in conditions) or "everyone"


def _lead(model: str | None) -> str:
    return f"{model}: " if model else ""


def proxy_findings(report: ProxiesReport) -> Iterator[Paragraph]:
    for found in report.proxies:
        if not found.is_predictable:
            why = f"held-out AUC {plain(found.auc)}" if found.auc.value is not None else found.auc.reason
            yield Paragraph(f"No proxy was found for {found.attribute} ({why}).")
            continue
        names = series([column.name for column in found.columns if column.is_proxy][:3]) or "many weak columns"
        text = f"The other columns give {found.attribute} away, above all {names}"
        text += f" (held-out AUC {plain(found.auc)}; 0.5 is a coin toss)."
        seeing, blind = (step.disparate_impact.value for step in found.steps[:2])
        if seeing is not None and blind is not None:
            moves = "barely moves" if abs(blind - seeing) < BARELY else "moves"
            text += f" Dropping {found.attribute} alone {moves} the model's disparate impact:"
            text += f" from {seeing:.3f} to {blind:.3f}."
        yield Paragraph(text, "bad")
    if report.leaks:
        yield Paragraph(f"These all but equal the label, and are likely leaks: {series(report.leaks)}.", "bad")


def proxy_details(report: ProxiesReport) -> Iterator[Block]:
    for found in report.proxies:
        yield from _proxy_tables(found, report.model, legend=found is report.proxies[0])
        if found.drop:
            yield Paragraph("To drop them, add this step to preprocessing:")
            yield Paragraph(f"- drop: {json.dumps(found.drop, ensure_ascii=False)}")
    for cluster in report.clusters:
        yield Paragraph(f"These carry much the same information: {series(cluster, most=20)}.")
    yield Paragraph(ASSOCIATIONS, "quiet")


def _proxy_tables(found: Proxies, model: str | None, *, legend: bool) -> Iterator[TableBlock]:
    rows = [
        TableRow(
            [c.name + " (proxy)" * c.is_proxy, plain(c.importance), f"{c.nmi:.3f}", plain(MetricValue(c.label_nmi))]
        )
        for c in found.columns[:MAX_COLUMNS]
    ]
    notes = [
        "Importance: the AUC lost when the column is shuffled. It finds columns that tell only together.",
        "NMI: the share of the uncertainty that the column alone removes, beyond chance.",
    ]
    yield TableBlock(
        f"Columns that reveal {found.attribute}",
        ["Column", "Importance", "NMI", "NMI with the label"],
        rows,
        notes * legend,
    )
    rows = []
    for step in found.steps:
        name = "nothing" if step.sees_attribute else f"and {step.dropped[-1]}" if step.dropped else found.attribute
        outcome = [plain(step.accuracy, ".1%"), plain(step.disparate_impact, with_interval=True)] if model else []
        rows.append(TableRow([name, plain(step.attribute_auc), *outcome]))
    header = ["Dropped", f"AUC for {found.attribute}", *(["Accuracy", "Lowest disparate impact"] if model else [])]
    yield TableBlock("What dropping them would do" + f" to {model}" * bool(model), header, rows)


def explain_findings(report: ExplainReport) -> Iterator[Paragraph]:
    if any(gap.is_surrogate for gap in report.contributions):
        yield Paragraph(
            "There is no model here, so scores and flips are those of a surrogate fitted to the decisions.", "unsure"
        )
    for gap in report.contributions:
        along = [share for share in gap.columns if (share.contribution.value or 0) * gap.gap > 0][:3]
        parts = series([f"{share.name} ({plain(share.contribution, '+.3f')})" for share in along])
        side = "lower" if gap.gap < 0 else "higher"
        yield Paragraph(
            f"{_lead(gap.model)}{_group(gap.values)} scores {abs(gap.gap):.3f} {side} on "
            f"average than {gap.against}." + (f" That goes most with {parts}." if parts else "")
        )
    for target in ("errors", "refusals"):
        if worst := next((subgroup for subgroup in report.subgroups if subgroup.target == target), None):
            yield Paragraph(
                f"{_lead(worst.model)}{target.capitalize()} are unusually common where {_all_of(worst.conditions)}: "
                f"{plain(worst.rate, '.1%')}, against {plain(worst.others_rate, '.1%')} elsewhere.",
                "bad" if target == "errors" else "unsure",
            )
    if not report.subgroups:
        yield Paragraph("No subgroup with unusually many errors or refusals was confirmed.")


def explain_details(report: ExplainReport) -> Iterator[Block]:
    for model in dict.fromkeys(effect.model for effect in report.effects):
        yield from [Heading(model, 3)] if model else []
        if gaps := [gap for gap in report.contributions if gap.model == model]:
            yield _gap_table(gaps)
        yield _effect_table([effect for effect in report.effects if effect.model == model][:MAX_COLUMNS])
        if subgroups := [subgroup for subgroup in report.subgroups if subgroup.model == model]:
            rows = [
                TableRow(
                    [_all_of(p.conditions), p.target, f"{p.n:,}", plain(p.rate, ".1%"), plain(p.others_rate, ".1%")]
                )
                for p in subgroups
            ]
            note = "Found on one half of the rows. The rates are from the other half, where each was confirmed."
            yield TableBlock(
                "Hidden subgroups", ["Where", "Of", "People", "Rate", "Elsewhere"], rows, [note], text_columns=2
            )
        for surrogates in (each for each in report.surrogates if each.model == model):
            yield from _surrogate_tables(surrogates)
        if cases := [each for each in report.like_cases if each.model == model]:
            rows = [
                TableRow(
                    [
                        f"{_group(c.values)} v {c.against}",
                        *(plain(f, ".1%") for f in (c.flip_rate, c.agreement, c.worse, c.better)),
                    ]
                )
                for c in cases
            ]
            notes = [
                "Flips: the decision changes when only the attribute does. A model that does not see it never flips.",
                "Same, worse, better: the decision beside that of the most similar person in the reference group.",
            ]
            yield TableBlock("Like cases", ["Group", "Flips", "Same", "Worse", "Better"], rows, notes)
    if report.written:
        yield Paragraph(f"Written: {series(report.written)}.")
    yield Paragraph(ASSOCIATIONS, "quiet")


def _gap_table(gaps: list[GapByColumn]) -> TableBlock:
    by_name = [{share.name: share.contribution.value or 0 for share in gap.columns} for gap in gaps]
    names = sorted(by_name[0], key=lambda name: -max(abs(shares[name]) for shares in by_name))
    rows = [TableRow([name, *(f"{shares[name]:+.3f}" for shares in by_name)]) for name in names[:MAX_COLUMNS]]
    if rest := names[MAX_COLUMNS:]:
        rows.append(
            TableRow(["the other columns", *(f"{sum(shares[name] for name in rest):+.3f}" for shares in by_name)])
        )
    rows.append(TableRow(["The gap in mean score", *(f"{gap.gap:+.3f}" for gap in gaps)]))
    header = ["Column", *(f"{next(iter(gap.values.values()))} v {gap.against}" for gap in gaps)]
    return TableBlock(
        "The gap by column", header, rows, ["Shapley contributions, on held-out rows. They add up to the gap."]
    )


def _effect_table(effects: list[Effect]) -> TableBlock:
    groups = list(effects[0].by_group)[:MAX_GROUPS]
    rows = [
        TableRow([e.name, e.direction, f"{e.importance:.3f}", *(f"{e.by_group[group]:.3f}" for group in groups)])
        for e in effects
    ]
    note = "The figures are how far the column moves a score, on average."
    return TableBlock(
        "Each column's effect", ["Column", "The score", "All", *map(readable, groups)], rows, [note], text_columns=2
    )


def _surrogate_tables(found: Surrogates) -> Iterator[TableBlock]:
    groups = list(found.rules[0].make_up) if found.rules else []
    by_column = {name.partition(" = ")[0]: name for name in groups}
    rows = []
    for rule in found.rules:
        marks = " [sensitive]" * bool(rule.sensitive) + " [proxy]" * bool(rule.proxies)
        shares = (percent(rule.make_up[name]) for name in by_column.values())
        rows.append(TableRow([_all_of(rule.conditions) + marks, f"{rule.n:,}", plain(rule.rate, ".1%"), *shares]))
    fidelity = "It agrees with {} of held-out decisions; always giving the commoner one would agree with {}."
    notes = [
        fidelity.format(plain(figure, ".1%"), percent(found.baseline))
        for figure in (found.tree_fidelity, found.linear_fidelity)
    ]
    yield TableBlock(
        "The decisions as a few rules",
        ["Rule", "People", "Selected", *map(readable, by_column.values())],
        rows,
        notes[:1],
    )
    rows = [TableRow([readable(name), f"{value:+.2f}"]) for name, value in found.coefficients.items()]
    yield TableBlock("The decisions as a linear score", ["Term", "Log odds"], rows, notes[1:])
