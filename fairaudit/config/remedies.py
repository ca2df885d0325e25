"""The table of remedies that `compare` tries, in the order of its report. Every strategy is among them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from fairaudit.config.strategies import STRATEGIES

# Where a remedy acts: not on bias at all, on the data, in training, or on the scores.
RemedyFamily = Literal["none", "pre", "in", "post"]
BASELINE_REMEDY = "as_it_is"


@dataclass(frozen=True)
class RemedyEntry:
    """A remedy that users can ask for by its name or its family.

    Attributes:
        family: Where it acts.
        code: A `fairaudit.comparison.context.RemedyFunction`, as "module:name".
        strategy: The rebalancing strategy that it applies, if it is one.
        arguments: More keywords for `code`.
        per_attribute: Whether it is tried once for each of several attributes, under its name and the attribute's.
            `code` then gets the keyword `attribute` too.
    """

    family: RemedyFamily
    code: str
    strategy: str | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)
    per_attribute: bool = False


def _rebalancing(strategy: str, *, per_attribute: bool = False, **settings: Any) -> RemedyEntry:
    """The remedy that applies a strategy, with some keys under `rebalance:` fixed."""
    arguments = {"strategy": strategy, **settings}
    return RemedyEntry("pre", "fairaudit.comparison.data_remedies:rebalanced", strategy, arguments, per_attribute)


_STRATEGY_VARIANTS = {
    "reweigh": _rebalancing("reweigh", balance_classes=False),
    "reweigh_balanced": _rebalancing("reweigh", balance_classes=True),
    "equal_by": _rebalancing("equal", per_attribute=True),
}
_TARGET_FORMS = {
    "target": RemedyEntry("pre", "fairaudit.comparison.data_remedies:target_rows", "target"),
    "target_weights": RemedyEntry("pre", "fairaudit.comparison.data_remedies:target_weights", "target"),
}
_OTHER_STRATEGIES = {
    name: _rebalancing(name)
    for name, entry in STRATEGIES.items()
    if not entry.needs_cells and name not in _STRATEGY_VARIANTS | _TARGET_FORMS
}

# The baseline comes first, since the others are measured against it.
REMEDIES = {
    BASELINE_REMEDY: RemedyEntry("none", "fairaudit.comparison.data_remedies:as_it_is"),
    "without_sensitive": RemedyEntry("none", "fairaudit.comparison.data_remedies:without_sensitive"),
    "class_weights": RemedyEntry("none", "fairaudit.comparison.data_remedies:class_weights"),
    **_TARGET_FORMS,
    **_OTHER_STRATEGIES,
    **_STRATEGY_VARIANTS,
    "drop_proxies": RemedyEntry("pre", "fairaudit.comparison.data_remedies:without_proxies"),
    "correlation_removal": RemedyEntry("pre", "fairaudit.comparison.data_remedies:correlation_removal"),
    "quantile_repair": RemedyEntry("pre", "fairaudit.comparison.data_remedies:quantile_repair"),
    "exponentiated_gradient": RemedyEntry("in", "fairaudit.comparison.model_remedies:exponentiated_gradient"),
    "grid_search": RemedyEntry("in", "fairaudit.comparison.model_remedies:grid_search"),
    "parameter_search": RemedyEntry("in", "fairaudit.comparison.model_remedies:parameter_search"),
    "group_thresholds": RemedyEntry("post", "fairaudit.comparison.group_cutoffs:group_thresholds"),
    "reject_option": RemedyEntry("post", "fairaudit.comparison.group_cutoffs:reject_option"),
}


def remedies_named(word: str) -> list[RemedyEntry]:
    """The entries that one value of `--remedy` asks for: a family, a name, or a name with an attribute's."""
    return [
        entry
        for name, entry in REMEDIES.items()
        if word in (name, entry.family) or (entry.per_attribute and word.startswith(f"{name}_"))
    ]
