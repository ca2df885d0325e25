"""The table of commands. Each one is carried out by the module of its name in `fairaudit.api`."""

from typing import NamedTuple


class Command(NamedTuple):
    """What `--help` and the docs say of a command. `examples` leave out its name."""

    help: str
    examples: tuple[str, ...]
    argument: str = "DATA"
    argument_help: str = "A file, a database's URL, or - for standard input. Default: the config's."


COMMANDS = {
    "measure": Command(
        "Is this data biased, and are the decisions or scores already in it?",
        (
            "applicants.csv",
            "applicants.csv --label hired --favorable yes --privileged sex=Male",
            "loans.csv --label repaid --favorable 1 --prediction approved --sensitive race",
        ),
    ),
    "evaluate": Command(
        "Are the listed models biased, when trained on this data and tested on held-out rows?",
        ("--config fairaudit.yaml", "loans.csv --label repaid --favorable 1 --sensitive sex --model random_forest"),
    ),
    "rebalance": Command(
        "Which rows make the data fair to train on, and does it work on held-out rows?",
        ("--config fairaudit.yaml", "loans.csv --label repaid --favorable 1 --sensitive sex --output balanced.csv"),
    ),
    "gate": Command(
        "May this build go on? Exit code 0: yes. 1: a check failed. 3: a check is inconclusive.",
        (
            "decisions.csv --prediction approved --favorable 1 --sensitive sex --min-di 0.8",
            "--config fairaudit.yaml --junit gate.xml",
            "audit.json --min-di 0.8 --baseline last.json",
        ),
        argument_help="A data file or a saved JSON report. Default: the config's models, on the holdout.",
    ),
    "proxies": Command(
        "Which columns give a sensitive attribute away?",
        ("applicants.csv --sensitive sex", "--config fairaudit.yaml --html proxies.html"),
    ),
    "explain": Command(
        "Where is the gap, and which columns go with it?",
        (
            "decisions.csv --prediction approved --favorable yes --sensitive sex",
            "--config fairaudit.yaml --review-output review.csv",
        ),
    ),
    "compare": Command(
        "Which remedy costs the least accuracy?",
        (
            "--config fairaudit.yaml --html remedies.html",
            "--config fairaudit.yaml --remedy pre --save-model fair.skops",
        ),
    ),
    "run": Command(
        "Every stage that the config describes, as one report.",
        ("--config fairaudit.yaml --html report.html",),
    ),
    "init": Command(
        "Write a commented starter config for this file.",
        ("applicants.csv", "loans.csv --label repaid --output configs/loans.yaml"),
        argument_help="A CSV, Parquet, Excel or JSON Lines file, or a database's URL.",
    ),
    "report": Command(
        "A saved report in another format.",
        ("audit.json --html audit.html", "audit.json --suppress-below 10 --markdown -"),
        argument="REPORT.json",
        argument_help="A report that --json wrote.",
    ),
}

# The sets of commands that options are defined for.
TRAINING = ("evaluate", "rebalance", "compare", "gate", "run")
DIAGNOSING = ("proxies", "explain")
MEASURING = ("measure", "gate", "run", "init")
AUDITING = ("measure", "init", *TRAINING)
READING = (*AUDITING, *DIAGNOSING)
ANALYSING = ("measure", *TRAINING, *DIAGNOSING)
REBALANCING = ("rebalance", "gate", "run")
JUDGING = ("gate", "compare", "run")
