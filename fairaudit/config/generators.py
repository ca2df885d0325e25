"""The table of generators, which make the synthetic rows that a strategy asks for."""

from dataclasses import dataclass

from fairaudit.config.code import Extra


@dataclass(frozen=True)
class GeneratorEntry:
    """A generator that users can ask for by name.

    Attributes:
        code: A `fairaudit.synthesis.protocol.GeneratorFactory`, as "module:name".
        extra: The optional extra that it needs, if any.
    """

    code: str
    extra: Extra | None = None


CTGAN_EXTRA = Extra("ctgan", ("ctgan", "torch"), "brings torch and is under the Business Source License")

# The first is the default.
GENERATORS = {
    "trees": GeneratorEntry("fairaudit.synthesis.trees:TreeGenerator"),
    "copy": GeneratorEntry("fairaudit.synthesis.copies:CopyGenerator"),
    "ctgan": GeneratorEntry("fairaudit.synthesis.neural:fit_ctgan", CTGAN_EXTRA),
    "tvae": GeneratorEntry("fairaudit.synthesis.neural:fit_tvae", CTGAN_EXTRA),
}
DEFAULT_GENERATOR = next(iter(GENERATORS))
