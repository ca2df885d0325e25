from typing import Unpack

from fairaudit.api.options import Data, Options
from fairaudit.api.session import Opened, opened
from fairaudit.audit.build import build_audit
from fairaudit.audit.observations import count_source, observe
from fairaudit.config.load import ConfigSource, load_config
from fairaudit.config.schema import Config
from fairaudit.data.guess import guess_roles
from fairaudit.data.roles import named_columns
from fairaudit.reporting.reports import MeasureReport


def measure(data: Data = None, *, config: ConfigSource = None, **options: Unpack[Options]) -> MeasureReport:
    """Audit the data, and any decisions or scores in it. Roles left open are guessed, and listed in `assumed`."""
    with opened(data, load_config(config, options)) as session:
        return measure_opened(session, may_guess=True)


def measure_opened(session: Opened, *, may_guess: bool) -> MeasureReport:
    config, assumed = with_guesses(session) if may_guess else (session.config, None)
    table = count_source(session.source, config)
    audit = build_audit(observe(table, session.source, config, assumed), config)
    return MeasureReport(
        source=session.source.name, rows=audit.rows, assumed=tuple(assumed or ()), notes=tuple(table.notes), audit=audit
    )


def with_guesses(session: Opened) -> tuple[Config, list[str]]:
    config = session.config
    if config.attributes and config.has_outcome:
        return config, []
    guesses, assumed = guess_roles(session.source, config, named_columns(config), need_label=not config.has_outcome)
    return load_config(config, guesses), assumed
