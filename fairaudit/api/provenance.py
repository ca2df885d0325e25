"""What a report records of how it was made."""

import sys
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from fairaudit import __version__
from fairaudit.config.generators import GENERATORS
from fairaudit.config.load import dump_config
from fairaudit.config.models import MODELS
from fairaudit.config.schema import Config
from fairaudit.config.urls import is_url, without_credentials
from fairaudit.data.queries import ROWS
from fairaudit.data.table import Table
from fairaudit.io.hashing import BackgroundHash
from fairaudit.io.source import Source
from fairaudit.reporting.reports import Input, Provenance

COUNTING_LIBRARIES = ("numpy", "polars")
TRAINING_LIBRARIES = ("scipy", "pandas", "sklearn")


def source_inputs(source: Source, counted: Table | None = None) -> tuple[Input, ...]:
    """The name and hash of each input behind a source.

    A frame or a database has no bytes of its own, so it is hashed by what was `counted`, or by all its rows.
    """
    if not source.hashes:
        return (Input(source.name, source.checksum(None if counted is None else _with_people(counted))),)
    return tuple(Input(name, wait()) for name, wait in source.hashes)


def _with_people(table: Table) -> pl.DataFrame:
    return table.raw if table.people is None else table.raw.with_columns(pl.Series(ROWS, table.people))


def _optional_libraries(config: Config) -> list[str]:
    """The libraries of the extras that the config's models and generator need."""
    extras = [MODELS[model.name].extra for model in config.model_list if not model.is_own]
    if any(model.is_own for model in config.model_list):  # It may hold any of them. Only imported ones are recorded.
        extras += [entry.extra for entry in MODELS.values()]
    if config.rebalance:
        extras.append(GENERATORS[config.rebalance.generator.name].extra)
    return [library for extra in extras if extra for library in extra.libraries]


def provenance(config: Config, inputs: Sequence[Input], *, trained: bool = False) -> Provenance:
    """Record what is needed to repeat a run: its inputs' hashes, its config and the libraries' versions."""
    libraries = list(COUNTING_LIBRARIES)
    if trained:
        libraries += [*TRAINING_LIBRARIES, *_optional_libraries(config)]
        files = dict.fromkeys(model.file for model in config.model_list if model.file)
        inputs = [*inputs, *(Input(file, BackgroundHash(Path(file))()) for file in files)]
    versions = {name: str(sys.modules[name].__version__) for name in libraries if name in sys.modules}
    written = dump_config(config)
    for key in ("url", "path"):
        if is_url(location := written["dataset"][key]):
            written["dataset"][key] = without_credentials(location)
    return Provenance(
        date=datetime.now(UTC).date(),
        versions={"fairaudit": __version__, "python": sys.version.split()[0], **versions},
        seed=config.seed,
        inputs=tuple(inputs),
        owner=config.owner,
        rationale={"": config.rationale} if isinstance(config.rationale, str) else config.rationale or {},
        config=written,
    )
