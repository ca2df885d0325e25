import fairaudit
from fairaudit.cli.command import Command, progress
from fairaudit.cli.flags import CONFIG, FILE, MODELS, REPORTS, ROLES
from fairaudit.cli.stage import stage

COMMAND = Command(
    stage("evaluate", lambda data, config: fairaudit.evaluate(data, config=config, progress=progress)),
    "Are the listed models biased, when trained on this data and tested on held-out rows?",
    ("--config fairaudit.yaml", "loans.csv --label repaid --favorable 1 --sensitive sex --model random_forest"),
    (CONFIG, ROLES, MODELS, FILE, REPORTS),
)
