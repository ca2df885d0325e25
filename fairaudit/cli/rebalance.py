from typing import TYPE_CHECKING

import fairaudit
from fairaudit.cli.command import Command, progress, say
from fairaudit.cli.flags import CONFIG, FILE, MODELS, REPORTS, ROLES, Flag, FlagGroup, pairs
from fairaudit.cli.stage import stage

if TYPE_CHECKING:
    from fairaudit.config.schema import Config
    from fairaudit.reporting.reports import Report

REBALANCE = FlagGroup("Rebalance", (
    Flag("strategy", str, "NAME",
         "target (the default), equal, independent, explicit, reweigh, diverse_subset or latent."),
    Flag("size", int, "N", "The rows to end with, for diverse_subset and latent."),
    Flag("target", list[str], "METRIC=BOUND", "Default: disparate_impact=0.8. Repeatable.",
         lambda typed: {name: bounds[-1] for name, bounds in pairs("--target", "disparate_impact=0.8")(typed).items()}),
    Flag("generator", str, "NAME", "trees (the default), copy, ctgan or tvae."),
    Flag("output", str, "FILE", "Where to write the training rows. Its extension sets the format."),
    Flag("holdout_output", str, "FILE", "Where to write the held-out rows. Default: beside the output."),
))  # fmt: skip

PLAN = FlagGroup("Plan", (
    Flag("dry_run", bool, None, "Print the plan. Write no rows, and leave the holdout unscored."),
))  # fmt: skip


def _rebalance(data: str | None, config: "Config", dry_run: bool = False) -> "Report":
    report = fairaudit.rebalance(data, config=config, dry_run=dry_run, progress=progress).report
    if report.output is None and not dry_run:
        say("Note: No rows were written. Add --output FILE (rebalance.output) to keep them.")
    return report


COMMAND = Command(
    stage("rebalance", _rebalance, "dry_run"),
    "Which rows make the data fair to train on, and does it work on held-out rows?",
    ("--config fairaudit.yaml", "loans.csv --label repaid --favorable 1 --sensitive sex --output balanced.csv"),
    (CONFIG, REBALANCE, PLAN, ROLES, MODELS, FILE, REPORTS),
)
