"""Opens the data that a call names, and matches its config to the columns."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from fairaudit.config.schema import Config, Dataset
from fairaudit.data.joining import joined
from fairaudit.data.roles import bind, named_columns, renamed
from fairaudit.data.source import Source, open_source
from fairaudit.errors import FairauditError, raise_together

if TYPE_CHECKING:
    from fairaudit.models.experiment import Experiment


class Opened(NamedTuple):
    """`original` gives the source's own name for each column that the config spells differently."""

    config: Config
    source: Source
    original: dict[str, str]


@contextmanager
def opened(data: Any, config: Config, predictions: Any = None) -> Iterator[Opened]:
    dataset, wanted = config.dataset, [*named_columns(config), *config.dataset.key]
    predictions = dataset.predictions if predictions is None else predictions
    with ExitStack() as stack:
        source = stack.enter_context(open_source(dataset.path if data is None else data, dataset, wanted))
        if predictions is not None:
            other = stack.enter_context(open_source(predictions, Dataset(), wanted))
            source = joined(source, other, dataset.key, [*config.prediction, *filter(None, [config.score])])
        yield Opened(*bind(config, source))


def require_roles(config: Config, command: str, *, trains: bool) -> None:
    """Only `measure` may guess."""
    problems = []
    if not config.attributes:
        problems.append(
            f"{command} needs the sensitive attributes. Add --sensitive COL, or `sensitive:` to the config."
        )
    if not config.label and (trains or not config.has_outcome):
        problems.append(
            f"{command} needs the outcome. Add --label COL and --favorable VALUE, or those keys to the config."
        )
    if trains and config.count:
        problems.append(f"{command} trains models, which needs a row for each person. Remove count.")
    if trains and config.group_probabilities:
        problems.append(f"{command} needs each row's own group. Remove group_probabilities.")
    raise_together(problems)


@contextmanager
def prepared(data: Any, holdout: Any, config: Config, command: str) -> Iterator[tuple[Opened, "Experiment"]]:
    """`holdout` is a path or a frame that takes the place of the split."""
    from fairaudit.models.experiment import prepare_experiment
    from fairaudit.models.training import check_models

    require_roles(config, command, trains=True)
    check_models(config.models)
    holdout = config.holdout.path if holdout is None else holdout
    with ExitStack() as stack:
        main = stack.enter_context(opened(data, config))
        sources = [main.source]
        if holdout is not None:
            other = stack.enter_context(opened(holdout, main.config)).source
            if holdout is data or (main.source.path and other.path and Path(main.source.path).samefile(other.path)):
                raise FairauditError("The holdout is the training data itself.", "Name another file, or a fraction.")
            sources.append(
                renamed(other, {other.resolve(name): name for name in main.source.columns if name[0] != "_"})
            )
        yield main, prepare_experiment(sources, main.config)
