"""The section of `explain`. It speaks of associations, never of causes."""

from collections.abc import Iterator, Sequence

from fairaudit.diagnosis.findings import ExplainFinding, NoSubgroup, ScoreGap, SubgroupFound, SurrogateUsed
from fairaudit.diagnosis.result import Condition, Effect, GapByColumn, LinearTerm, Surrogates, TreeRule
from fairaudit.reporting.blocks import Block, Heading, Paragraph, TableBlock, TableRow
from fairaudit.reporting.formatting import group_text, named, percent, plain, series
from fairaudit.reporting.reports import ExplainReport

MAX_COLUMNS = 10
MAX_GROUPS = 4
ASSOCIATIONS = "These are associations in this data. They do not show what causes a gap."


def _condition_text(condition: Condition) -> str:
    if condition.equals is not None and not condition.is_negated:
        return named(condition.column, condition.equals)
    return condition.text


def _all_of(conditions: Sequence[Condition]) -> str:
    return " and ".join(map(_condition_text, conditions)) or "everyone"


def _lead(model: str | None) -> str:
    return f"{model}: " if model else ""


def explain_text(finding: ExplainFinding) -> str:
    """A finding of `explain`, as a paragraph."""
    match finding:
        case SurrogateUsed():
            return "There is no model here, so scores and flips are those of a surrogate fitted to the decisions."
        case ScoreGap():
            side = "lower" if finding.gap < 0 else "higher"
            text = f"{_lead(finding.about)}{group_text(finding.values)} scores {abs(finding.gap):.3f} {side} on "
            text += f"average than {finding.against}."
            if parts := [f"{share.name} ({plain(share.contribution, '+.3f')})" for share in finding.contributions]:
                text += f" That goes most with {series(parts)}."
            return text
        case SubgroupFound(subgroup=found):
            return (
                f"{_lead(found.model)}{found.target.capitalize()} are unusually common where "
                f"{_all_of(found.conditions)}: {plain(found.rate, '.1%')}, against "
                f"{plain(found.others_rate, '.1%')} elsewhere."
            )
        case NoSubgroup():
            return "No subgroup with unusually many errors or refusals was confirmed."


def explain_details(report: ExplainReport) -> Iterator[Block]:
    """For each model: contributions, effects, subgroups, surrogates and like cases."""
    for model in dict.fromkeys(effect.model for effect in report.effects):
        if model:
            yield Heading(model, 3)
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
                        f"{group_text(c.values)} v {c.against}",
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


def _group_importances(effect: Effect) -> list[tuple[str, float]]:
    """The first few groups' names, each with the column's importance in that group."""
    if effect.group_importances is None:
        return list(effect.by_group.items())[:MAX_GROUPS]
    return [(group_text(each.values), each.value) for each in effect.group_importances[:MAX_GROUPS]]


def _effect_table(effects: list[Effect]) -> TableBlock:
    rows = [
        TableRow([e.name, e.direction, f"{e.importance:.3f}", *(f"{value:.3f}" for _, value in _group_importances(e))])
        for e in effects
    ]
    header = ["Column", "The score", "All", *(name for name, _ in _group_importances(effects[0]))]
    note = "The figures are how far the column moves a score, on average."
    return TableBlock("Each column's effect", header, rows, [note], text_columns=2)


def _group_shares(rule: TreeRule) -> list[tuple[str, float]]:
    """The name and share of the last group listed for each attribute, which is the smallest of them."""
    if rule.group_shares is None:
        return list(rule.make_up.items())
    by_attribute = {tuple(each.values): each for each in rule.group_shares}
    return [(group_text(each.values), each.value) for each in by_attribute.values()]


def _term_text(term: LinearTerm) -> str:
    return _condition_text(term.condition) if term.condition else term.text


def _surrogate_tables(found: Surrogates) -> Iterator[TableBlock]:
    rows = []
    for rule in found.rules:
        marks = " [sensitive]" if rule.sensitive else ""
        if rule.proxies:
            marks += " [proxy]"
        shares = (percent(share) for _, share in _group_shares(rule))
        rows.append(TableRow([_all_of(rule.conditions) + marks, f"{rule.n:,}", plain(rule.rate, ".1%"), *shares]))
    fidelity = "It agrees with {} of held-out decisions; always giving the commoner one would agree with {}."
    notes = [
        fidelity.format(plain(figure, ".1%"), percent(found.baseline))
        for figure in (found.tree_fidelity, found.linear_fidelity)
    ]
    groups = [name for name, _ in _group_shares(found.rules[0])] if found.rules else []
    yield TableBlock("The decisions as a few rules", ["Rule", "People", "Selected", *groups], rows, notes[:1])
    terms = list(found.coefficients.items())
    if found.terms is not None:
        terms = [(_term_text(term), term.coefficient) for term in found.terms]
    rows = [TableRow([name, f"{coefficient:+.2f}"]) for name, coefficient in terms]
    yield TableBlock("The decisions as a linear score", ["Term", "Log odds"], rows, notes[1:])
