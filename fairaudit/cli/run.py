import fairaudit
from fairaudit.cli.command import Command, progress
from fairaudit.cli.flags import CONFIG, DECISIONS, FILE, JUNIT, MODELS, REPORTS, ROLES
from fairaudit.cli.rebalance import REBALANCE
from fairaudit.cli.stage import stage

COMMAND = Command(
    stage("run", lambda data, config: fairaudit.run(data, config=config, progress=progress)),
    "Every stage that the config describes, as one report.",
    ("--config fairaudit.yaml --html report.html",),
    (CONFIG, REPORTS, JUNIT, ROLES, DECISIONS, MODELS, REBALANCE, FILE),
)
