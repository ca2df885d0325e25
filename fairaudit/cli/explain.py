import fairaudit
from fairaudit.cli.command import Command, progress
from fairaudit.cli.flags import CONFIG, DECISIONS, FILE, MODELS, REPORTS, ROLES, Flag, FlagGroup
from fairaudit.cli.stage import stage

OWN = FlagGroup("Explain", (
    Flag("rows", list[int], "N", "A data row, from 1, whose contributions to write. Repeatable.", spelling="--row"),
    Flag("rows_output", str, "FILE", "Where to write those rows' contributions."),
    Flag("review_output", str, "FILE", "Write a random sample of refused rows, without the sensitive columns."),
    Flag("review_size", int, "N", "The rows in that sample. Default: 50."),
))  # fmt: skip

COMMAND = Command(
    stage("explain", lambda data, config: fairaudit.explain(data, config=config, progress=progress)),
    "Where is the gap, and which columns go with it?",
    (
        "decisions.csv --prediction approved --favorable yes --sensitive sex",
        "--config fairaudit.yaml --review-output review.csv",
    ),
    (ROLES, DECISIONS, OWN, MODELS, FILE, CONFIG, REPORTS),
)
