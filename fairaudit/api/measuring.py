from typing import Any, Unpack

import numpy as np
from msgspec.structs import replace

from fairaudit.api.opening import Opened, opened
from fairaudit.api.options import Data, Options
from fairaudit.api.provenance import provenance, source_inputs
from fairaudit.audit.build import build_audit
from fairaudit.audit.catalogue import FAMILIES, find_metrics, require_computed
from fairaudit.audit.count import count_source
from fairaudit.audit.funnel import funnel
from fairaudit.audit.ll144 import summarise
from fairaudit.audit.ll144_inputs import apply_preset
from fairaudit.audit.observing import observe
from fairaudit.audit.result import Audit
from fairaudit.config.load import ConfigSource, load_config
from fairaudit.config.schema import Config
from fairaudit.data.counts import require_named_counts, unnamed_counts
from fairaudit.data.guess import guess_roles
from fairaudit.data.roles import named_columns
from fairaudit.errors import quoted
from fairaudit.reporting.reports import MeasureReport
from fairaudit.reporting.suppression import suppress


def measure(
    data: Data = None,
    *,
    config: ConfigSource = None,
    predictions_data: Data = None,
    allow_pickle: bool = False,
    **options: Unpack[Options],
) -> MeasureReport:
    """Audit the data, and any decisions or scores in it. Roles left open are guessed, and listed in `assumed`."""
    with opened(data, load_config(config, options), predictions_data, allow_pickle=allow_pickle) as bound:
        return suppress(measure_opened(bound, may_guess=True), bound.config.suppress_below)


def measure_opened(bound: Opened, *, may_guess: bool) -> MeasureReport:
    config, assumed = with_guesses(bound) if may_guess else (bound.config, None)
    if not may_guess:
        require_named_counts(bound.source, config)
    shown, source = find_metrics(config.metrics), bound.source
    table = count_source(source, config)
    observations = apply_preset(observe(table, source, config, assumed), table, config, is_gated=not may_guess)
    stages = {}
    if config.stages:
        by_stage, observations = funnel(table, observations, config, assumed)
        stages = {name: build_audit(each, config) for name, each in by_stage.items()}
    inputs = source_inputs(source, table) if not source.hashes else None
    if len(config.prediction) < 2:
        table = table.take(np.arange(0))  # The observations have all that is needed, and the rows may be many.
    audit = build_audit(observations, config)
    others = {
        name: build_audit(apply_preset(observe(table, source, config, assumed, name), table, config), config)
        for name in config.prediction[1:]
    }
    require_computed([name for name in config.metrics if name != "all" and name not in FAMILIES], audit)
    return MeasureReport(
        source=source.name,
        rows=audit.rows,
        assumed=tuple(dict.fromkeys(assumed or ())),
        notes=tuple(table.notes),
        shown_metrics=tuple(shown),
        provenance=provenance(_resolved(config, audit), inputs or source_inputs(source)),
        audit=audit,
        predictions={config.prediction[0]: audit, **others} if others else {},
        stages=stages,
        ll144=summarise(observations, audit, config) if config.preset else None,
    )


def _resolved(config: Config, audit: Audit) -> Config:
    return replace(config, favorable=audit.label.favorable) if audit.label and not config.favorable else config


def with_guesses(bound: Opened) -> tuple[Config, list[str]]:
    config, source = bound.config, bound.source
    guesses: dict[str, Any] = {}
    assumed: list[str] = []
    if not config.attributes or not config.has_outcome:
        guesses, assumed = guess_roles(source, config, named_columns(config), need_label=not config.has_outcome)
    if count := unnamed_counts(source, config):
        guesses["count"] = count
        assumed.append(f"Each row stands for as many people as {quoted(count)} says (--count).")
    return load_config(config, guesses) if guesses else config, assumed
