import fairaudit
from fairaudit.cli.command import Command
from fairaudit.cli.flags import CONFIG, DECISIONS, FILE, REPORTS, ROLES, Flag, FlagGroup
from fairaudit.cli.stage import stage

OWN = FlagGroup("Measure", (
    Flag("include_synthetic", bool, None, "Describe rows marked _synthetic too, without intervals or tests."),
))  # fmt: skip

COMMAND = Command(
    stage(lambda data, config: fairaudit.measure(data, config=config)),
    "Is this data biased, and are the decisions or scores already in it?",
    (
        "applicants.csv",
        "applicants.csv --label hired --favorable yes --privileged sex=Male",
        "loans.csv --label repaid --favorable 1 --prediction approved --sensitive race",
    ),
    (ROLES, DECISIONS, OWN, FILE, CONFIG, REPORTS),
)
