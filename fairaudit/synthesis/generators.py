"""The generators, by name."""

from functools import partial

from fairaudit.config import entries
from fairaudit.progress import Progress
from fairaudit.synthesis.copies import Copies
from fairaudit.synthesis.neural import Neural, require_ctgan
from fairaudit.synthesis.protocol import Generator, GeneratorFactory, Material
from fairaudit.synthesis.trees import Trees

NEURAL = ("ctgan", "tvae")
GENERATORS: dict[str, GeneratorFactory] = {
    "trees": Trees,
    "copy": Copies,
    **{name: partial(Neural, name) for name in NEURAL},
}


def check_generator(settings: entries.Generator) -> None:
    if settings.name in NEURAL:
        require_ctgan(settings.name)


def fit_generator(settings: entries.Generator, material: Material, seed: int, progress: Progress) -> Generator:
    return GENERATORS[settings.name](material, settings.params, seed, progress)
