import fairaudit
from fairaudit.cli.command import Command, progress
from fairaudit.cli.flags import CONFIG, FILE, MODELS, REPORTS, ROLES, Flag, FlagGroup
from fairaudit.cli.stage import stage

OWN = FlagGroup("Compare", (
    Flag("min_di", float, "0.8", "The gate's bound on disparate impact. Default: the config's gate, or 0.8."),
    Flag("remedies", list[str], "NAME", "Try only this remedy or family (none, pre, in, post). Repeatable.",
         spelling="--remedy"),
    Flag("time_limit", float, "SECONDS", "Give up on a remedy after this long. Default: 300."),
    Flag("max_rows", int, "N", "The most training rows to use. Default: 100,000, or all if a result is saved."),
    Flag("allow_attribute", bool, None, "Also recommend remedies that need the attribute when deciding."),
    Flag("save_model", str, "FILE", "Save the recommended model, in the skops format."),
    Flag("save_predictions", str, "FILE", "Save its predictions for the held-out rows."),
))  # fmt: skip

COMMAND = Command(
    stage(
        "compare",
        lambda data, config, **own: fairaudit.compare(data, config=config, progress=progress, **own),
        "min_di",
    ),
    "Which remedy costs the least accuracy?",
    ("--config fairaudit.yaml --html remedies.html", "--config fairaudit.yaml --remedy pre --save-model fair.skops"),
    (CONFIG, OWN, ROLES, MODELS, FILE, REPORTS),
)
