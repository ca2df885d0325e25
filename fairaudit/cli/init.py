import os
from pathlib import Path
from typing import Any

import fairaudit
from fairaudit.cli.command import Command, say, show
from fairaudit.cli.flags import DECISIONS, FILE, ROLES, Flag, FlagGroup
from fairaudit.errors import FairauditError

DEFAULT_PATH = "fairaudit.yaml"
OWN = FlagGroup("Init", (
    Flag("output", str, "FILE", f"Where to write the config, or - for standard output. Default: {DEFAULT_PATH}."),
    Flag("force", bool, None, "Replace a config that is already there."),
))  # fmt: skip


def _run(data: str | None, flags: dict[str, Any]) -> int:
    from fairaudit.config.urls import is_url
    from fairaudit.data.writing import check_outputs, write_text

    output, force = flags.pop("output", DEFAULT_PATH), flags.pop("force", False)
    check_outputs([output], [data])
    if output != "-" and Path(output).exists() and not force:
        raise FairauditError(f"{output} is already there.", "Add --force to replace it, or --output FILE.")
    is_relative = data and data != "-" and not is_url(data) and not Path(data).is_absolute()
    text = fairaudit.init(data, path=os.path.relpath(str(data), Path(output).parent) if is_relative else data, **flags)
    if output == "-":
        show(text)
    else:
        write_text(output, text)
        say(f"Wrote {output}. Check it, then run: fairaudit measure --config {output}")
    return 0


COMMAND = Command(
    _run,
    "Write a commented starter config for this file.",
    ("applicants.csv", "loans.csv --label repaid --output configs/loans.yaml"),
    (OWN, ROLES, DECISIONS, FILE),
    argument_help="A CSV, Parquet, Excel or JSON Lines file, or a database's URL.",
)
