from collections.abc import Callable
from typing import TypeVar, Unpack

from fairaudit.api.diagnosing import explain_opened, proxies_opened
from fairaudit.api.evaluating import evaluate_prepared, evaluation_before
from fairaudit.api.gating import judge_report, read_gate
from fairaudit.api.measuring import measure_opened
from fairaudit.api.opening import Opened, experiment_of, opened, require_roles
from fairaudit.api.options import Data, Options
from fairaudit.api.rebalancing import check_rebalance, rebalance_prepared
from fairaudit.config.load import ConfigSource, load_config
from fairaudit.data.sampling import drawn
from fairaudit.data.writing import check_outputs
from fairaudit.errors import FairauditError
from fairaudit.progress import Progress, silent
from fairaudit.reporting.reports import Report, RunReport
from fairaudit.reporting.suppression import suppress

Stage = TypeVar("Stage", bound=Report)


def run(
    data: Data = None,
    *,
    config: ConfigSource = None,
    holdout_data: Data = None,
    progress: Progress = silent,
    **options: Unpack[Options],
) -> RunReport:
    """Measure and diagnose; and evaluate, rebalance and gate, if the config has `models`, `rebalance` or `gate`."""
    settings = load_config(config, options)
    baseline = read_gate(settings) if settings.gate else None
    require_roles(settings, "run", trains=settings.trains)
    check_rebalance(settings, [data, holdout_data, config])
    check_outputs(settings.explain.outputs(), [config, holdout_data, *settings.input_paths(data)])
    evaluated = rebalanced = found = explained = None
    notes: list[str] = []
    with opened(data, settings) as bound:
        measured = measure_opened(bound, may_guess=False)
        if settings.trains or settings.diagnose:
            bound = bound._replace(source=drawn(bound.source, bound.config))
        if settings.trains:
            prepared = experiment_of(bound, holdout_data)
            if settings.rebalance:
                rebalanced = rebalance_prepared(prepared, progress)[0]
                evaluated = evaluation_before(rebalanced)
            else:
                evaluated = evaluate_prepared(prepared, progress)
        if settings.diagnose:
            found = _if_possible(proxies_opened, bound, progress, notes)
            explained = _if_possible(explain_opened, bound, progress, notes)
    last: Report = rebalanced or evaluated or measured
    gated = judge_report(last, settings, baseline) if settings.gate else None
    report = RunReport(
        source=last.source,
        rows=last.rows,
        notes=tuple(
            dict.fromkeys(
                [
                    *(note for stage in (measured, found, explained, gated or last) if stage for note in stage.notes),
                    *notes,
                ]
            )
        ),
        provenance=(gated or last).provenance,
        measure=measured,
        evaluate=evaluated,
        rebalance=rebalanced,
        gate=gated,
        proxies=found,
        explain=explained,
    )
    return suppress(report, settings.suppress_below)


def _if_possible(
    diagnose: Callable[[Opened, Progress], Stage], bound: Opened, progress: Progress, notes: list[str]
) -> Stage | None:
    """A table of counts or of amounts cannot be diagnosed, and that must not cost the user the rest of the report."""
    try:
        return diagnose(bound, progress)
    except FairauditError as error:
        if bound.config.explain.outputs():
            raise
        notes.append(f"A diagnosis was left out. {error.problem}")
        return None
