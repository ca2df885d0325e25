"""The table of rebalancing strategies. One entry makes a strategy available to `rebalance` and to `compare`."""

from dataclasses import dataclass, replace
from enum import Enum, auto


class RowEffect(Enum):
    """What a strategy does to the training rows."""

    ADDS_ROWS = auto()
    WEIGHTS_ROWS = auto()
    TAKES_SUBSET = auto()


@dataclass(frozen=True)
class StrategyEntry:
    """A strategy that users can ask for by name.

    Attributes:
        code: A function from a `StrategyInput` to a `TrainingChange`, as "module:name". Both types are in
            `fairaudit.mitigation.strategies`.
        effect: What it does to the rows, which decides the files that are written and the report's wording.
        options: The keys under `rebalance:` that it reads, besides those for output. As flags, others are refused.
        uses_attributes: Whether the sensitive attributes shape its rows. If not, it can run without any.
    """

    code: str
    effect: RowEffect
    options: tuple[str, ...] = ()
    uses_attributes: bool = True

    @property
    def needs_cells(self) -> bool:
        """Whether it can run only on the cells that a user lists."""
        return "cells" in self.options

    @property
    def aims_at_target(self) -> bool:
        """Whether it searches for rows that meet a target, and so has one even if the user states none."""
        return "target" in self.options

    def in_form(self, form: str) -> "StrategyEntry":
        """The entry as it is with this `form`. A strategy that gives weights in place of rows needs no generator."""
        if form != "weights" or "form" not in self.options:
            return self
        options = tuple(option for option in self.options if option != "generator")
        return replace(self, effect=RowEffect.WEIGHTS_ROWS, options=options)

    def generator_name(self, configured: str) -> str:
        """What a report names as the maker of new rows: the `configured` generator, `copy` or `none`."""
        if "generator" in self.options:
            return configured
        return "copy" if self.effect is RowEffect.ADDS_ROWS else "none"


# The first is the default.
STRATEGIES = {
    "target": StrategyEntry(
        "fairaudit.mitigation.target:meet_target",
        RowEffect.ADDS_ROWS,
        options=("generator", "target", "max_growth", "form"),
    ),
    "equal": StrategyEntry("fairaudit.mitigation.plans:equal", RowEffect.ADDS_ROWS, options=("generator",)),
    "independent": StrategyEntry("fairaudit.mitigation.plans:independent", RowEffect.ADDS_ROWS, options=("generator",)),
    "explicit": StrategyEntry(
        "fairaudit.mitigation.plans:explicit", RowEffect.ADDS_ROWS, options=("generator", "cells")
    ),
    "reweigh": StrategyEntry(
        "fairaudit.mitigation.weights:reweigh", RowEffect.WEIGHTS_ROWS, options=("balance_classes",)
    ),
    "diverse_subset": StrategyEntry(
        "fairaudit.mitigation.subset:diverse_subset", RowEffect.TAKES_SUBSET, options=("size",)
    ),
    "latent": StrategyEntry(
        "fairaudit.mitigation.latent:copy_rare_rows",
        RowEffect.ADDS_ROWS,
        options=("size", "smoothing"),
        uses_attributes=False,
    ),
}
DEFAULT_STRATEGY = next(iter(STRATEGIES))


def strategies_taking(option: str) -> list[str]:
    """The names of the strategies that read this option."""
    return [name for name, entry in STRATEGIES.items() if option in entry.options]


def reported_strategy(name: str) -> StrategyEntry:
    """The entry by which to word a report. A saved report may name a strategy that this version lacks.

    Such a strategy is described as one that adds rows and uses the attributes, which keeps the warning about them.
    """
    return STRATEGIES.get(name, StrategyEntry(code="", effect=RowEffect.ADDS_ROWS))
