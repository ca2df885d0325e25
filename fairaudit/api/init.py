"""The command `init`: a commented starter config for some data."""

from dataclasses import replace
from os import PathLike, fspath
from typing import Unpack

from fairaudit.api.keywords import InitOptions
from fairaudit.api.opening import open_data
from fairaudit.api.request import Request, read_request
from fairaudit.api.types import Data
from fairaudit.audit.count import count_source
from fairaudit.audit.read_observations import observe
from fairaudit.config.starter import starter_config
from fairaudit.data.columns import Categories
from fairaudit.data.suggested_steps import suggested_steps
from fairaudit.stats.arrays import Floats, Ints


def init(data: Data, *, path: str | None = None, **options: Unpack[InitOptions]) -> str:
    """The text of a commented starter config for this data. `path` is how the config should name the data."""
    return starter_text(read_request("init", data, None, options), path)


def starter_text(request: Request, path: str | None) -> str:
    """Carry out a request for `init`."""
    data = request.data
    with open_data(request) as opened:
        config, assumed = opened.config, opened.assumed or []
        steps = suggested_steps(opened.source, config)
        seen = observe(count_source(opened.source, config), opened.source, config, assumed)
    if seen.prediction and config.prediction and not (config.prediction_favorable or config.favorable or seen.label):
        config = replace(config, prediction_favorable=seen.prediction.favorable)
    largest = {column: _largest_group(groups, seen.people) for column, groups in seen.attributes.items()}
    outcome = seen.label or seen.prediction
    return starter_config(
        config,
        path=path or (fspath(data) if isinstance(data, str | PathLike) and data != "-" else None),
        columns=opened.source.columns,
        classes=outcome.classes.levels if outcome else (),
        favorable=config.favorable or (seen.label.favorable if seen.label else ()),
        largest=largest,
        assumed=assumed,
        steps=steps,
    )


def _largest_group(groups: Categories, people: Ints | Floats | None) -> str:
    """The name of the group with the most people. `people` says how many each row stands for, if not one."""
    sizes = list(groups.sizes())
    if people is not None:
        sizes = [people[groups.codes == code].sum() for code in range(len(sizes))]
    return groups.levels[sizes.index(max(sizes))]
