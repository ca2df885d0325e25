"""Other readings of a source in which people repeat: counted tables in which each person counts once."""

from collections import Counter
from dataclasses import replace

import numpy as np

from fairaudit.audit.read_observations import observe
from fairaudit.config.columns import named_columns
from fairaudit.config.schema import Config
from fairaudit.config.steps import derived_columns
from fairaudit.data.checks.people import PeopleCounts, count_by_person, source_candidates
from fairaudit.data.checks.person_columns import columns_without_roles
from fairaudit.data.columns import MISSING
from fairaudit.data.table import Table
from fairaudit.input_checks import InputCheck
from fairaudit.io.source import Source
from fairaudit.stats.arrays import Floats, Ints

MAX_ROWS = 2_000_000
SHARED = "with each person counted once"
FIRST = "with only each person's first row"
LAST = "with only each person's last row"
BEST = "with only each person's best outcome"


def person_readings(source: Source, config: Config, check: InputCheck) -> dict[str, Table]:
    """The tables for a check from `find_repeated_people`, each under a short description.

    There are none over MAX_ROWS rows or `people.MAX_PEOPLE` repeated people. SQL and Spark have no first or last row,
    and a funnel has no one best outcome.
    """
    if source.height() > MAX_ROWS:
        return {}
    column = check.columns[0]
    unused = columns_without_roles(source.columns, config)
    known = {*source.columns, *derived_columns(config.preprocessing)}
    audited = [name for name in named_columns(config) if name in known and name not in unused]
    counts = count_by_person(source, config, column, source_candidates(source, config)[column], audited, ordered=True)
    if counts is None or counts.is_partial:
        return {}
    table, person, position, _ = counts
    rows = np.ones(len(table)) if table.people is None else table.people
    rows_of_person = np.where(person == MISSING, 1, np.bincount(person + 1, rows)[person + 1])
    votes = {SHARED: rows / rows_of_person}
    if position is not None:
        votes |= {FIRST: _highest(counts, rows, -position), LAST: _highest(counts, rows, position)}
    if (merit := _merit(table, source, config)) is not None:
        votes[BEST] = _highest(counts, rows, merit)
    return {description: _with_votes(table, each) for description, each in votes.items()}


def _merit(table: Table, source: Source, config: Config) -> Floats | None:
    """Higher for a better outcome, and lowest for none."""
    observed = observe(table, source, config, [])
    if observed.decision is not None and observed.decision.good is not None:
        return observed.decision.flags().astype(float)
    for numbers in (observed.predicted_amount, observed.amount, observed.score):
        if numbers is not None:
            return np.nan_to_num(numbers if observed.higher_is_better else -numbers, nan=-np.inf)
    return None


def _highest(counts: PeopleCounts, rows: Floats, rank: Floats | Ints) -> Floats:
    """One vote for each repeated person's row of highest `rank`, the earliest of any that tie."""
    earliest = np.arange(len(rows)) if counts.position is None else counts.position
    order = np.lexsort((earliest, -rank, counts.person))
    chosen = order[np.unique(counts.person[order], return_index=True)[1]]
    votes = np.zeros(len(rows))
    votes[chosen] = 1
    return np.where(counts.person == MISSING, rows, votes)


def _with_votes(table: Table, votes: Floats) -> Table:
    voted = replace(table, people=votes, checks=list(table.checks)).take(votes > 0)
    return replace(voted, removed=table.removed + Counter(repeated_people=table.size() - voted.size()))
