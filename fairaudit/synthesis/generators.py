"""The generators, by name."""

from functools import partial

from fairaudit.config import entries
from fairaudit.progress import Progress
from fairaudit.synthesis.copies import CopyGenerator
from fairaudit.synthesis.neural import NeuralGenerator, require_ctgan
from fairaudit.synthesis.protocol import Generator, GeneratorFactory, GeneratorInput
from fairaudit.synthesis.trees import TreeGenerator

NEURAL = ("ctgan", "tvae")
GENERATORS: dict[str, GeneratorFactory] = {
    "trees": TreeGenerator,
    "copy": CopyGenerator,
    **{name: partial(NeuralGenerator, name) for name in NEURAL},
}


def check_generator(settings: entries.GeneratorSettings) -> None:
    if settings.name in NEURAL:
        require_ctgan(settings.name)


def fit_generator(
    settings: entries.GeneratorSettings, generator_input: GeneratorInput, seed: int, progress: Progress
) -> Generator:
    return GENERATORS[settings.name](generator_input, settings.params, seed, progress)
