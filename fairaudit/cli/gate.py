import fairaudit
from fairaudit.cli.command import Command, progress
from fairaudit.cli.flags import CONFIG, DECISIONS, FILE, JUNIT, MODELS, REPORTS, ROLES, SAVED_MODEL, Flag, FlagGroup
from fairaudit.cli.stage import stage

GATE = FlagGroup("Gate", (
    Flag("min_di", float, "0.8", "Shorthand for one rule on disparate_impact. 0.8 also means at most 1.25."),
    Flag("judge", str, "HOW", "evidence (the default), point for the figure alone, or interval for all of it."),
    Flag("inconclusive", str, "WHAT", "block (the default) or allow."),
    Flag("baseline", str, "REPORT.json", "Also fail on a figure that is worse than in this saved report."),
    Flag("tolerance", float, "X", "How much worse than the baseline a figure may be. Default: 0.02."),
))  # fmt: skip

COMMAND = Command(
    stage(
        "gate",
        lambda data, config, **own: fairaudit.gate(data, config=config, progress=progress, **own),
        "min_di",
        "allow_pickle",
    ),
    "May this build go on? Exit code 0: yes. 1: a check failed. 3: a check is inconclusive.",
    (
        "decisions.csv --prediction approved --favorable 1 --sensitive sex --min-di 0.8",
        "--config fairaudit.yaml --junit gate.xml",
        "audit.json --min-di 0.8 --baseline last.json",
    ),
    (GATE, CONFIG, ROLES, DECISIONS, SAVED_MODEL, MODELS, FILE, REPORTS, JUNIT),
    argument_help="A data file or a saved JSON report. Default: the config's models, on the holdout.",
)
