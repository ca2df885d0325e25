import fairaudit
from fairaudit.cli.command import Command, progress
from fairaudit.cli.flags import CONFIG, FILE, MODELS, REPORTS, ROLES
from fairaudit.cli.stage import stage

COMMAND = Command(
    stage("proxies", lambda data, config: fairaudit.proxies(data, config=config, progress=progress)),
    "Which columns give a sensitive attribute away?",
    ("applicants.csv --sensitive sex", "--config fairaudit.yaml --html proxies.html"),
    (ROLES, MODELS, FILE, CONFIG, REPORTS),
)
