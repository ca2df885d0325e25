from typing import TYPE_CHECKING

import fairaudit
from fairaudit.cli.command import Command, progress, say
from fairaudit.cli.flags import CONFIG, FILE, MODELS, REPORTS, ROLES, Flag, FlagGroup
from fairaudit.cli.stage import stage

if TYPE_CHECKING:
    from fairaudit.config.schema import Config
    from fairaudit.reporting.reports import Report

REBALANCE = FlagGroup("Rebalance", (
    Flag("strategy", str, "NAME", "equal."),
    Flag("generator", str, "NAME", "trees (the default), copy, ctgan or tvae."),
    Flag("output", str, "FILE", "Where to write the training rows. Its extension sets the format."),
    Flag("holdout_output", str, "FILE", "Where to write the held-out rows. Default: beside the output."),
))  # fmt: skip


def _rebalance(data: str | None, config: "Config") -> "Report":
    report = fairaudit.rebalance(data, config=config, progress=progress).report
    if report.output is None:
        say("Note: No rows were written. Add --output FILE (rebalance.output) to keep them.")
    return report


COMMAND = Command(
    stage(_rebalance),
    "Which rows make the data fair to train on, and does it work on held-out rows?",
    ("--config fairaudit.yaml", "loans.csv --label repaid --favorable 1 --sensitive sex --output balanced.csv"),
    (CONFIG, REBALANCE, ROLES, MODELS, FILE, REPORTS),
)
