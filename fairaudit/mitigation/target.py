"""The strategy `target`, which adds the rows that the search in `fairaudit.mitigation.search` finds."""

import numpy as np

from fairaudit.config.entries import Target
from fairaudit.mitigation.search.target import TargetSearch
from fairaudit.mitigation.strategies import FittedGenerator, StrategyInput, TrainingChange


def meet_target(given: StrategyInput) -> TrainingChange:
    """Add synthetic rows with which the listed models meet the target on validation rows."""
    context, settings = given.context, given.settings
    found = TargetSearch(context, settings, settings.target or Target(), given.progress).run()
    cell_of_row = context.generator_input.cells
    # Cell by cell, as the other strategies write them.
    donors = found.donors[np.argsort(cell_of_row[found.donors[:, 0]], kind="stable")]
    fitted_generator = None
    if found.fold and len(donors):
        fitted_generator = FittedGenerator(found.fold.context, found.fold.generator)
    return TrainingChange(context, given.cells.count(cell_of_row[donors[:, 0]]), donors, fitted_generator, found)
