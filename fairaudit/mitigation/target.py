"""The strategy `target`, which adds the rows or weights that the search in `fairaudit.mitigation.search` finds."""

import numpy as np

from fairaudit.config.entries import Target
from fairaudit.mitigation.search.search import TargetSearch
from fairaudit.mitigation.strategies import StrategyInput, TrainingChange


def meet_target(given: StrategyInput) -> TrainingChange:
    """Add synthetic rows, or weights, with which the listed models meet the target on validation rows."""
    context, settings = given.context, given.settings
    found = TargetSearch(context, settings, settings.target or Target(), given.progress).run()
    cell_of_row = context.generator_input.cells
    # Cell by cell, as the other strategies write them.
    donors = found.donors[np.argsort(cell_of_row[found.donors[:, 0]], kind="stable")]
    weights = found.weights
    if settings.form == "weights" and weights is None:
        weights = np.ones(len(context.experiment.training))
    generator = found.generator if len(donors) else None
    return TrainingChange(
        context, given.cells.count(cell_of_row[donors[:, 0]]), donors, generator, found, weights=weights
    )
