import fairaudit
from fairaudit.cli.command import Command
from fairaudit.cli.flags import CONFIG, DECISIONS, FILE, REPORTS, ROLES, SAVED_MODEL, Flag, FlagGroup
from fairaudit.cli.stage import stage

OWN = FlagGroup("Measure", (
    Flag("include_synthetic", bool, None, "Describe rows marked _synthetic too, without intervals or tests."),
    Flag("missingness", bool, None, "Count each column's empty cells in each group. This reads every column."),
    Flag("preset", str, "NAME", "nyc-ll144: the tables of New York City's hiring-audit rule."),
    Flag("audit_date", str, "DATE", "For the preset: the date of this audit."),
    Flag("auditor", str, "TEXT", "For the preset: the independent auditor."),
    Flag("data_source", str, "TEXT", "For the preset: where the data came from, and what it covers."),
    Flag("in_use_since", str, "DATE", "For the preset: when the tool went into use."),
    Flag("small_category_justification", str, "TEXT", "For the preset: why categories under 2% get no ratio."),
))  # fmt: skip

COMMAND = Command(
    stage("measure", lambda data, config, **own: fairaudit.measure(data, config=config, **own), "allow_pickle"),
    "Is this data biased, and are the decisions or scores already in it?",
    (
        "applicants.csv",
        "applicants.csv --label hired --favorable yes --privileged sex=Male",
        "loans.csv --label repaid --favorable 1 --prediction approved --sensitive race",
    ),
    (ROLES, DECISIONS, SAVED_MODEL, OWN, FILE, CONFIG, REPORTS),
)
