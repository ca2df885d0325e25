"""The sections of `compare`."""

from collections.abc import Iterator

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.comparison.result import Remedy
from fairaudit.reporting.blocks import Block, Paragraph, TableBlock, TableRow
from fairaudit.reporting.formatting import figure_text, paired_text, series
from fairaudit.reporting.reports import CompareReport

LEGEND = (
    "* On the Pareto front of accuracy and disparate impact. ! Needs the sensitive attribute when deciding, and is not "
    "recommended by default: US hiring and credit law bars per-group cut-offs.",
    "Each gap is the widest over the groups. The verdict is the holdout's; open is inconclusive.",
)


def _figure(remedy: Remedy, name: str, *, with_interval: bool = False) -> str:
    return figure_text(CATALOGUE[name], (remedy.performance | remedy.gaps)[name], with_interval=with_interval)


def compare_findings(report: CompareReport) -> Iterator[Paragraph]:
    chosen = report.recommended
    if chosen is None:
        barred = [
            remedy.name for remedy in report.remedies if remedy.needs_attribute and remedy.validation_verdict == "pass"
        ]
        others = f" Only {series(barred)} did, which need the attribute when deciding." if barred else ""
        yield Paragraph(
            f"Nothing is recommended: no usable remedy passed the gate on the validation rows.{others}", "bad"
        )
    else:
        holdout = "confirms it" if chosen.verdict == "pass" else f"does not confirm it ({chosen.verdict})"
        yield Paragraph(
            f"Recommended: {chosen.name} with {chosen.model}, the most accurate that passes the gate on validation "
            f"rows. The holdout {holdout}: disparate impact {_figure(chosen, 'disparate_impact', with_interval=True)}, "
            f"and accuracy {_figure(chosen, 'accuracy')}, a change of "
            f"{paired_text(CATALOGUE['accuracy'], chosen.change['accuracy'])}.",
            "good" if chosen.verdict == "pass" else "bad",
        )
        if chosen.helps and chosen.harms:
            yield Paragraph(
                f"It selects more of {series(chosen.helps)}, and fewer of {series(chosen.harms)}.", "unsure"
            )
    for remedy in (remedy for remedy in report.remedies if remedy.error):
        yield Paragraph(f"{remedy.name} with {remedy.model} gave no result. {remedy.error}", "unsure")


def compare_details(report: CompareReport) -> Iterator[Block]:
    for model in dict.fromkeys(remedy.model for remedy in report.remedies):
        remedies = [remedy for remedy in report.remedies if remedy.model == model and not remedy.error]
        names = [remedy.name + " *" * remedy.is_on_front + " !" * remedy.needs_attribute for remedy in remedies]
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
                    "yes" if r.helps and r.harms else "no",
                ]
            )
            for name, r in list(zip(names, remedies, strict=True))[1:]
        ]
        note = "Trades off: it selects clearly more of one group, and clearly fewer of another."
        yield from [
            TableBlock(
                "Change from the model as it is", ["Remedy", "Accuracy", "AUC", "Rate", "Trades off"], rows, [note]
            )
        ] * bool(rows)
    fitted = report.fitted_rows or (report.rows.training or 0) - report.validation_rows
    yield Paragraph(
        f"Every remedy was fitted on the same {fitted:,} rows, and validated on {report.validation_rows:,} others.",
        "quiet",
    )
    if report.written:
        yield Paragraph(f"Written: {series(report.written)}.")
