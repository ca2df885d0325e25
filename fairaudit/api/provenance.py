"""What a report records of how it was made."""

import sys
from collections.abc import Sequence
from datetime import UTC, datetime

import msgspec

from fairaudit import __version__
from fairaudit.config.schema import Config
from fairaudit.data.source import Source
from fairaudit.reporting.reports import Input, Provenance

COUNTING_LIBRARIES = ("numpy", "polars")
TRAINING_LIBRARIES = ("scipy", "pandas", "sklearn")


def source_inputs(source: Source, columns: Sequence[str] | None = None) -> tuple[Input, ...]:
    """A frame has no bytes of its own, so it is hashed by its values in `columns`, or in every column."""
    if not source.hashes:
        return (Input(source.name, source.hash_values(source.columns if columns is None else columns)),)
    return tuple(Input(name, wait()) for name, wait in source.hashes)


def provenance(config: Config, inputs: Sequence[Input], *, trained: bool = False) -> Provenance:
    libraries = [*COUNTING_LIBRARIES, *TRAINING_LIBRARIES * trained]
    if trained and config.rebalance and config.rebalance.generator.name in ("ctgan", "tvae"):
        libraries += ["ctgan", "torch"]
    versions = {name: str(sys.modules[name].__version__) for name in libraries if name in sys.modules}
    return Provenance(
        date=datetime.now(UTC).date(),
        versions={"fairaudit": __version__, "python": sys.version.split()[0], **versions},
        seed=config.seed,
        inputs=tuple(inputs),
        owner=config.owner,
        rationale={"": config.rationale} if isinstance(config.rationale, str) else config.rationale or {},
        config=msgspec.to_builtins(config, enc_hook=repr, str_keys=True),
    )
