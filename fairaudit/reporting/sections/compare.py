"""The sections of `compare`."""

from collections.abc import Callable, Iterator, Sequence

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.group_key import subject_name
from fairaudit.comparison.findings import CompareFinding, HelpsAndHarms, NoRecommendation, Recommendation, RemedyFailed
from fairaudit.comparison.result import Remedy
from fairaudit.reporting.blocks import Block, Paragraph, TableBlock, TableRow
from fairaudit.reporting.formatting import figure_text, paired_text, series
from fairaudit.reporting.reports import CompareReport
from fairaudit.reporting.sections.decision_rule import judged_rule

MARKS: dict[str, tuple[Callable[[Remedy], bool], str]] = {
    "*": (lambda remedy: remedy.is_on_front, "On the Pareto front of accuracy and disparate impact."),
    "!": (
        lambda remedy: remedy.needs_attribute,
        "Needs the sensitive attribute when deciding, and is not recommended by default: US hiring and credit law "
        "bars per-group cut-offs.",
    ),
    "?": (lambda remedy: remedy.is_randomised, "Mixes models by lot, and is never recommended."),
    "#": (lambda remedy: remedy.can_be_saved is False, "Cannot be saved as a model."),
    "~": (
        lambda remedy: remedy.is_share_off,
        "Selects another share than the one to compare at, or everyone, or nobody (see Rate). It is kept off the "
        "front, and cannot pass on the strength of that share.",
    ),
}
GAPS_NOTE = "Each gap is the widest over the groups. The verdict is the holdout's; open is inconclusive."
CUTOFFS_NOTE = (
    "A person is selected if the model's chance of the favorable label reaches their group's cut-off. A group that is "
    "too small to have its own takes the largest group's."
)
SAME_RATE = (
    "Selecting more or fewer people changes accuracy by itself. Acc. at same rate is the change if the remedy selects "
    "as many as the model did."
)


def _figure(remedy: Remedy, name: str) -> str:
    return figure_text(CATALOGUE[name], (remedy.performance | remedy.gaps)[name], with_interval=False)


def _marked_name(remedy: Remedy) -> str:
    marks = "".join(mark for mark, (applies, _) in MARKS.items() if applies(remedy))
    return f"{remedy.name} {marks}".rstrip()


def _legend(remedies: Sequence[Remedy]) -> list[str]:
    return [*(f"{mark} {text}" for mark, (applies, text) in MARKS.items() if any(map(applies, remedies))), GAPS_NOTE]


def compare_text(finding: CompareFinding, report: CompareReport) -> str:
    """A finding of `compare`, as a paragraph."""
    match finding:
        case NoRecommendation():
            text = "Nothing is recommended: no usable remedy passed the gate on the validation rows."
            if finding.needing_attribute:
                text += f" Passing, but in need of the attribute when deciding: {series(finding.needing_attribute)}."
            if finding.not_deployable:
                text += f" Passing, but randomised or impossible to save: {series(finding.not_deployable)}."
            return text
        case Recommendation():
            holdout = "confirms it" if finding.verdict == "pass" else f"does not confirm it ({finding.verdict})"
            ratio = figure_text(CATALOGUE["disparate_impact"], finding.disparate_impact)
            accuracy = figure_text(CATALOGUE["accuracy"], finding.accuracy, with_interval=False)
            text = (
                f"Recommended: {finding.remedy} with {finding.about}, the most accurate that passes the gate on "
                f"validation rows. The holdout {holdout}: disparate impact {ratio}, and accuracy {accuracy}"
                f"{_accuracy_change_text(finding)}"
            )
            return text + _deployment_text(report)
        case HelpsAndHarms():
            return f"It selects more of {series(finding.helps)}, and fewer of {series(finding.harms)}."
        case RemedyFailed():
            return f"{finding.remedy} with {finding.about} gave no result. {finding.error}"


def _deployment_text(report: CompareReport) -> str:
    chosen = report.recommended
    assert chosen is not None
    rule = chosen.audit.rule if chosen.audit else None
    text = f" That is when the model decides {judged_rule(report)}." if rule else ""
    if chosen.cutoff is not None and not (rule and rule.threshold):
        text += f" It selects from a score of {chosen.cutoff:.6g} on."
    return text + (" It cannot be saved as a model." if chosen.can_be_saved is False else "")


def _cutoff_table(remedies: Sequence[Remedy]) -> Iterator[TableBlock]:
    """The remedies of one model have the same groups, in the same order."""
    having = [remedy for remedy in remedies if remedy.group_cutoffs]
    rows = [
        TableRow([subject_name(of_group[0].values), *(f"{each.cutoff:.4f}" for each in of_group)])
        for of_group in zip(*(remedy.group_cutoffs for remedy in having), strict=True)
    ]
    if rows:
        yield TableBlock("Cut-offs by group", ["Group", *(remedy.name for remedy in having)], rows, [CUTOFFS_NOTE])


def _accuracy_change_text(finding: Recommendation) -> str:
    change, alike = paired_text(CATALOGUE["accuracy"], finding.accuracy_change), finding.accuracy_change_at_same_share
    if finding.share_change is None:
        return f", a change of {change}."
    moved = f". It moves the share selected by {paired_text(CATALOGUE['selection_rate'], finding.share_change)}"
    if alike is None or alike.value is None:
        return f"{moved}, which may be all that is behind the change in accuracy, {change}."
    return f"{moved}. With as many selected as before, accuracy changes by {paired_text(CATALOGUE['accuracy'], alike)}."


def _same_share_change(remedy: Remedy) -> str:
    change = remedy.change.get("accuracy_at_same_share")
    return "none" if change is None or change.value is None else f"{change.value * 100:+.1f} pts"


def _change_table(remedies: Sequence[Remedy]) -> Iterator[TableBlock]:
    # Where every remedy with scores is at one share, accuracy at that share is accuracy itself. Reports of
    # version 0.1.0, which have no `can_be_saved`, held no share.
    has_other_shares = any(
        (r.is_share_off or r.can_be_saved is None) and _same_share_change(r) != "none" for r in remedies
    )
    shown = ("accuracy", "auc", "selection_rate") if has_other_shares else ("accuracy", "auc")
    rows = [
        TableRow(
            [
                _marked_name(remedy),
                *(paired_text(CATALOGUE[key], remedy.change[key]) for key in shown),
                *[_same_share_change(remedy)] * has_other_shares,
                "yes" if remedy.helps and remedy.harms else "no",
            ]
        )
        for remedy in remedies
    ]
    if rows:
        header = ["Remedy", "Accuracy", "AUC", *["Rate", "Acc. at same rate"] * has_other_shares, "Trades off"]
        note = "Trades off: it selects clearly more of one group, and clearly fewer of another."
        yield TableBlock("Change from the model as it is", header, rows, [*[SAME_RATE] * has_other_shares, note])


def compare_details(report: CompareReport) -> Iterator[Block]:
    """Each model's remedies side by side, and what each changes."""
    for model in dict.fromkeys(remedy.model for remedy in report.remedies):
        remedies = [remedy for remedy in report.remedies if remedy.model == model and not remedy.error]
        names = [_marked_name(remedy) for remedy in remedies]
        shown = (
            "accuracy",
            "auc",
            "disparate_impact",
            "equal_opportunity_difference",
            "equalized_odds_difference",
            "selection_rate",
        )
        rows = [
            TableRow(
                [
                    name,
                    *(_figure(r, key).replace("undefined", "none") for key in shown),
                    (r.verdict or "").replace("inconclusive", "open"),
                    f"{r.seconds:.1f}",
                ],
                "good" if r.is_recommended else "plain",
            )
            for name, r in zip(names, remedies, strict=True)
        ]
        header = ["Remedy", "Acc.", "AUC", "Disp. impact", "Equal opp.", "Eq. odds", "Rate", "Gate", "Secs"]
        yield TableBlock(
            f"{model}, on the same {report.rows.holdout or 0:,} held-out rows", header, rows, _legend(remedies)
        )
        yield from _cutoff_table(remedies)
        yield from _change_table(remedies[1:])
    fitted = report.fitted_rows or (report.rows.training or 0) - report.validation_rows
    yield Paragraph(
        f"Every remedy was fitted on the same {fitted:,} rows, and validated on {report.validation_rows:,} others.",
        "quiet",
    )
    if report.written:
        yield Paragraph(f"Written: {series(report.written)}.")
