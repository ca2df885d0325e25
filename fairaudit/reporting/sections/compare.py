"""The sections of `compare`."""

from collections.abc import Iterator

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.comparison.findings import CompareFinding, HelpsAndHarms, NoRecommendation, Recommendation, RemedyFailed
from fairaudit.comparison.result import Remedy
from fairaudit.reporting.blocks import Block, Paragraph, TableBlock, TableRow
from fairaudit.reporting.formatting import figure_text, paired_text, series
from fairaudit.reporting.reports import CompareReport
from fairaudit.reporting.sections.decision_rule import judged_rule

LEGEND = (
    "* On the Pareto front of accuracy and disparate impact. ! Needs the sensitive attribute when deciding, and is not "
    "recommended by default: US hiring and credit law bars per-group cut-offs.",
    "Each gap is the widest over the groups. The verdict is the holdout's; open is inconclusive.",
)
SAME_RATE = (
    "Selecting more or fewer people changes accuracy by itself. Acc. at same rate is the change if the remedy selects "
    "as many as the model did."
)


def _figure(remedy: Remedy, name: str) -> str:
    return figure_text(CATALOGUE[name], (remedy.performance | remedy.gaps)[name], with_interval=False)


def _marked_name(remedy: Remedy) -> str:
    name = remedy.name
    if remedy.is_on_front:
        name += " *"
    if remedy.needs_attribute:
        name += " !"
    return name


def compare_text(finding: CompareFinding, report: CompareReport) -> str:
    """A finding of `compare`, as a paragraph."""
    match finding:
        case NoRecommendation():
            text = "Nothing is recommended: no usable remedy passed the gate on the validation rows."
            if finding.needing_attribute:
                text += f" Only {series(finding.needing_attribute)} did, which need the attribute when deciding."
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
            has_rule = report.recommended and report.recommended.audit and report.recommended.audit.rule
            return f"{text} That is when the model decides {judged_rule(report)}." if has_rule else text
        case HelpsAndHarms():
            return f"It selects more of {series(finding.helps)}, and fewer of {series(finding.harms)}."
        case RemedyFailed():
            return f"{finding.remedy} with {finding.about} gave no result. {finding.error}"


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
        yield TableBlock(f"{model}, on the same {report.rows.holdout or 0:,} held-out rows", header, rows, LEGEND)
        rows = [
            TableRow(
                [
                    name,
                    *(paired_text(CATALOGUE[key], r.change[key]) for key in ("accuracy", "auc", "selection_rate")),
                    _same_share_change(r),
                    "yes" if r.helps and r.harms else "no",
                ]
            )
            for name, r in list(zip(names, remedies, strict=True))[1:]
        ]
        note = "Trades off: it selects clearly more of one group, and clearly fewer of another."
        if rows:
            header = ["Remedy", "Accuracy", "AUC", "Rate", "Acc. at same rate", "Trades off"]
            yield TableBlock("Change from the model as it is", header, rows, [SAME_RATE, note])
    fitted = report.fitted_rows or (report.rows.training or 0) - report.validation_rows
    yield Paragraph(
        f"Every remedy was fitted on the same {fitted:,} rows, and validated on {report.validation_rows:,} others.",
        "quiet",
    )
    if report.written:
        yield Paragraph(f"Written: {series(report.written)}.")
