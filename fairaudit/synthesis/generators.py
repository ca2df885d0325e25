"""Fits the generator that a config names, through its entry in `fairaudit.config.generators`."""

from fairaudit.config.code import load_code
from fairaudit.config.entries import GeneratorSettings
from fairaudit.config.generators import DEFAULT_GENERATOR, GENERATORS
from fairaudit.progress import Progress
from fairaudit.synthesis.protocol import Generator, GeneratorFactory, GeneratorInput


def check_generator(settings: GeneratorSettings) -> None:
    """Refuse a generator whose extra is not installed. Commands call this before they read any data."""
    if extra := GENERATORS[settings.name].extra:
        extra.require(f"The generator {settings.name}", alternative=f"generator: {DEFAULT_GENERATOR}")


def fit_generator(
    settings: GeneratorSettings, generator_input: GeneratorInput, seed: int, progress: Progress
) -> Generator:
    """Fit the configured generator on these training rows."""
    check_generator(settings)
    factory: GeneratorFactory = load_code(GENERATORS[settings.name].code)
    return factory(generator_input, settings.params, seed, progress)
