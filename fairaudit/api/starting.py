from os import PathLike, fspath
from typing import Unpack

from msgspec.structs import replace

from fairaudit.api.measuring import with_guesses
from fairaudit.api.opening import opened
from fairaudit.api.options import Data, Options
from fairaudit.audit.count import count_source
from fairaudit.audit.observing import observe
from fairaudit.config.load import load_config
from fairaudit.config.starter import starter_config


def init(data: Data, *, path: str | None = None, **options: Unpack[Options]) -> str:
    """The text of a commented starter config for this data. `path` is how the config should name the data."""
    with opened(data, load_config(None, options)) as bound:
        config, assumed = with_guesses(bound)
        seen = observe(count_source(bound.source, config), bound.source, config, assumed)
    if seen.prediction and config.prediction and not (config.prediction_favorable or config.favorable or seen.label):
        config = replace(config, prediction_favorable=seen.prediction.favorable)
    largest = {}
    for column, groups in seen.attributes.items():
        sizes = [
            (seen.people[groups.codes == code].sum() if seen.people is not None else size)
            for code, size in enumerate(groups.sizes())
        ]
        largest[column] = groups.levels[sizes.index(max(sizes))]
    return starter_config(
        config,
        path=path or (fspath(data) if isinstance(data, str | PathLike) and data != "-" else None),
        columns=bound.source.columns,
        classes=outcome.classes.levels if (outcome := seen.label or seen.prediction) else (),
        favorable=config.favorable or (seen.label.favorable if seen.label else ()),
        largest=largest,
        assumed=assumed,
    )
