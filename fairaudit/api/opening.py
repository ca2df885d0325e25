"""Opens the data that a call names, and matches its config to the columns."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from fairaudit.api.provenance import provenance, source_inputs
from fairaudit.config.schema import Config, Dataset
from fairaudit.data.counts import one_row_each, require_named_counts
from fairaudit.data.hashing import hash_in_background
from fairaudit.data.joining import joined
from fairaudit.data.opening import open_source
from fairaudit.data.roles import SYNTHETIC, WEIGHT, bind, named_columns, renamed
from fairaudit.data.sampling import drawn
from fairaudit.data.source import Source
from fairaudit.errors import FairauditError, raise_together
from fairaudit.reporting.reports import Input, Provenance

if TYPE_CHECKING:
    from fairaudit.models.experiment import Experiment


class Opened(NamedTuple):
    """`original` gives the source's own name for each column that the config spells differently."""

    config: Config
    source: Source
    original: dict[str, str]


@contextmanager
def opened(data: Any, config: Config, predictions: Any = None, *, allow_pickle: bool = False) -> Iterator[Opened]:
    dataset, wanted = config.dataset, [*named_columns(config), *config.dataset.key]
    predictions = dataset.predictions if predictions is None else predictions
    with ExitStack() as stack:
        source = stack.enter_context(open_source(data, dataset, wanted))
        if predictions is not None:
            other = stack.enter_context(open_source(predictions, Dataset(), wanted))
            hashes = source.hashes + other.hashes if source.hashes and other.hashes else []
            source = joined(source, other, dataset.key, [*config.prediction, *filter(None, [config.score])])
            source.hashes = hashes
        if config.model_file:
            from fairaudit.api.predicting import PREDICTION, with_model_decisions

            source = with_model_decisions(drawn(source, config), config.model_file, allow_pickle=allow_pickle)
            source.hashes = source.hashes and [
                *source.hashes,
                (config.model_file, hash_in_background(Path(config.model_file))),
            ]
            config = replace(
                config, prediction=(*(name for name in config.prediction if name != PREDICTION), PREDICTION)
            )
        yield Opened(*bind(config, source))


def require_roles(config: Config, command: str, *, trains: bool) -> None:
    """For the commands that never guess."""
    problems = []
    needs_no_groups = command == "rebalance" and config.rebalance and config.rebalance.strategy == "latent"
    if not config.attributes and not needs_no_groups:
        problems.append(
            f"{command} needs the sensitive attributes. Add --sensitive COL, or `sensitive:` to the config."
        )
    if not config.label and (trains or not config.has_outcome):
        problems.append(
            f"{command} needs the outcome. Add --label COL and --favorable VALUE, or those keys to the config."
        )
    if trains and config.group_probabilities:
        problems.append(f"{command} needs each row's own group. Remove group_probabilities.")
    raise_together(problems)
    if trains:
        from fairaudit.models.training import check_models

        check_models(config.model_list)


class Prepared(NamedTuple):
    """An experiment in memory, with what its reports and output files need to know of its source."""

    experiment: "Experiment"
    name: str
    separator: str | None
    original: dict[str, str]
    inputs: tuple[Input, ...]

    def provenance(self) -> Provenance:
        return provenance(self.experiment.config, self.inputs, trained=True)


def prepared(data: Any, holdout: Any, config: Config, command: str, numbered_for: str = "") -> Prepared:
    require_roles(config, command, trains=True)
    with opened(data, config) as bound:
        return experiment_of(bound, holdout, numbered_for)


def experiment_of(bound: Opened, holdout: Any, numbered_for: str = "") -> Prepared:
    """`holdout` is a path or a frame that takes the place of the split. `numbered_for` is a flag that names rows."""
    from fairaudit.models.experiment import prepare_experiment

    require_named_counts(bound.source, bound.config)
    config, sources = bound.config, [drawn(bound.source, bound.config)]
    holdout = config.holdout.path if holdout is None else holdout
    with ExitStack() as stack:
        if holdout is not None:
            as_file = replace(config.dataset, spark=None, table=None, query=None, sample_rows=None)
            other = stack.enter_context(open_source(holdout, as_file, named_columns(config)))
            names = {other.resolve(name): name for name in bound.source.columns if name not in (SYNTHETIC, WEIGHT)}
            sources.append(drawn(renamed(other, names), config))
        inputs = tuple(entry for source in sources for entry in source_inputs(source))
        if holdout is not None and inputs[0].hash == inputs[-1].hash:
            raise FairauditError("The holdout is the training data itself.", "Name another file, or a fraction.")
        sources = [one_row_each(source, config) for source in sources]
        if numbered_for:
            sources[0].require_numbered(numbered_for)
        experiment = prepare_experiment(sources, config)
        return Prepared(experiment, sources[0].name, sources[0].separator, bound.original, inputs)
