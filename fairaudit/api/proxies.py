"""The command `proxies`: which columns give a sensitive attribute away."""

from typing import Unpack

from fairaudit.api.diagnosis import DiagnosisInput, load_diagnosis
from fairaudit.api.finish import finish
from fairaudit.api.keywords import ProxiesOptions
from fairaudit.api.opening import open_data
from fairaudit.api.request import Request, read_request
from fairaudit.api.types import Data
from fairaudit.config.load import ConfigSource
from fairaudit.diagnosis.proxies import ProxyFinder
from fairaudit.models.training import model_names
from fairaudit.models.validation import check_columns, check_models
from fairaudit.progress import Progress, silent
from fairaudit.reporting.reports import ProxiesReport

MAX_ROWS = 60_000


def proxies(
    data: Data = None, *, config: ConfigSource = None, progress: Progress = silent, **options: Unpack[ProxiesOptions]
) -> ProxiesReport:
    """Find the columns that give each sensitive attribute away, and what dropping them would do."""
    return execute(read_request("proxies", data, config, options), progress)


def execute(request: Request, progress: Progress = silent) -> ProxiesReport:
    """Carry out a request for `proxies`."""
    with open_data(request) as opened:
        given = DiagnosisInput(opened, None, has_holdout="holdout" in request.given or opened.config.trains)
        return finish(find_proxies(given, progress), request)


def find_proxies(given: DiagnosisInput, progress: Progress) -> ProxiesReport:
    """Look for proxies in data that is open."""
    loaded = load_diagnosis(given, MAX_ROWS)
    data = loaded.data
    if data.label and data.config.models:
        check_models(data.config.models)
        check_columns(data.config, data.features, data.label, data.table)
    finder = ProxyFinder(data, progress)
    return ProxiesReport(
        proxies=tuple(finder.find(attribute) for attribute in data.attributes),
        model=model_names(data.config.model_list)[0] if data.label else None,
        clusters=finder.associations.clusters(),
        leaks=finder.associations.leaks(data.label),
        **loaded.report_fields(),
    )
