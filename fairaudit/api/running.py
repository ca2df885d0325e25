from typing import Unpack

from fairaudit.api.evaluating import evaluate_prepared, evaluation_before
from fairaudit.api.gating import judge_report, read_gate
from fairaudit.api.measuring import measure_opened
from fairaudit.api.options import Data, Options
from fairaudit.api.rebalancing import check_rebalance, rebalance_prepared
from fairaudit.api.session import experiment_of, opened, require_roles
from fairaudit.config.load import ConfigSource, load_config
from fairaudit.progress import Progress, silent
from fairaudit.reporting.reports import Report, RunReport
from fairaudit.reporting.suppression import suppress


def run(
    data: Data = None,
    *,
    config: ConfigSource = None,
    holdout_data: Data = None,
    progress: Progress = silent,
    **options: Unpack[Options],
) -> RunReport:
    """Measure; then evaluate, rebalance and gate, each if the config has its `models`, `rebalance` or `gate`."""
    settings = load_config(config, options)
    baseline = read_gate(settings) if settings.gate else None
    require_roles(settings, "run", trains=settings.trains)
    check_rebalance(settings, [data, holdout_data, config])
    evaluated = rebalanced = None
    with opened(data, settings) as session:
        measured = measure_opened(session, may_guess=False)
        if settings.trains:
            prepared = experiment_of(session, holdout_data)
            if settings.rebalance:
                rebalanced = rebalance_prepared(prepared, progress)[0]
                evaluated = evaluation_before(rebalanced)
            else:
                evaluated = evaluate_prepared(prepared, progress)
    last: Report = rebalanced or evaluated or measured
    gated = judge_report(last, settings, baseline) if settings.gate else None
    report = RunReport(
        source=last.source,
        rows=last.rows,
        notes=tuple(dict.fromkeys(note for stage in (measured, gated or last) for note in stage.notes)),
        provenance=(gated or last).provenance,
        measure=measured,
        evaluate=evaluated,
        rebalance=rebalanced,
        gate=gated,
    )
    return suppress(report, settings.suppress_below)
