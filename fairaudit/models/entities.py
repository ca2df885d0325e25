"""Finds the rows of a table that belong to one person, so that no split puts them on both sides."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from fairaudit.config.schema import Config
from fairaudit.data.checks.duplicates import copied_rows
from fairaudit.data.checks.people import ONE_ROW_EACH, people_with_rows
from fairaudit.data.checks.person_columns import (
    HOLDOUT_OVERLAP,
    PEOPLE_KEPT_TOGETHER,
    REPEATED_PEOPLE,
    Reason,
    choose_person_column,
    count_people,
    find_candidates,
    identifier_codes,
    person_codes,
    recorded_attributes,
)
from fairaudit.data.columns import MISSING, Categories
from fairaudit.data.identifiers import is_person_identifier
from fairaudit.data.infer_types import SAMPLE
from fairaudit.data.preprocessing import synthetic_rows
from fairaudit.data.roles import SYNTHETIC, WEIGHT
from fairaudit.data.table import HELD_OUT, Table
from fairaudit.errors import quoted
from fairaudit.input_checks import InputCheck
from fairaudit.io.source import first_rows_needed
from fairaudit.stats.arrays import Bools, Ints

MAX_PERIOD = 12


class Entities(NamedTuple):
    """Says which rows belong to one person: they share a code.

    `columns` holds the identifier, and is empty where the rows are copies of each other.
    """

    codes: Ints
    columns: tuple[str, ...]

    @property
    def basis(self) -> str:
        """How people were told apart, as the start of a sentence."""
        return f"By {quoted(self.columns[0])}" if self.columns else "Judging by rows that are copies of each other"


def find_entities(table: Table, config: Config) -> Entities | None:
    """Find out which rows belong to one person, or return None if each row is a different person.

    The column `holdout.entity` decides, if it is set. Otherwise repeats are inferred, and the table gets input checks
    that say so.
    """
    if column := config.holdout.entity:
        return Entities(_own_code_if_missing(table.categories(column, quiet=True).codes), (column,))
    if config.count:
        return None
    is_real = ~synthetic_rows(table)
    is_held_out = table.raw[HELD_OUT].to_numpy() if HELD_OUT in table.raw.columns else np.zeros(len(table), bool)
    found = _infer_entities(table if is_real.all() else table.take(is_real), config, is_held_out[is_real])
    if found is None:
        return None
    codes = np.full(len(table), MISSING)
    codes[is_real] = found.codes
    entities = Entities(_own_code_if_missing(codes), found.columns)
    _add_checks(table, entities, is_held_out, config)
    return entities


def entity_codes(table: Table, config: Config) -> Ints | None:
    """The codes of `find_entities`, as a split takes them."""
    entities = find_entities(table, config)
    return None if entities is None else entities.codes


def check_held_out_repeats(table: Table, entities: Entities, is_held_out: Bools) -> None:
    """Adds a blocking check if an audit of the held-out rows would count some people several times."""
    people, rows = _count(entities.codes[is_held_out])
    if people:
        table.add_check(
            InputCheck(
                code=REPEATED_PEOPLE,
                columns=entities.columns,
                message=f"{entities.basis}, {people_with_rows(people, rows)} of the {is_held_out.sum():,} held-out "
                "rows. Each row is counted as a different person.",
                fix=ONE_ROW_EACH,
                blocking=True,
            )
        )


def _add_checks(table: Table, entities: Entities, is_held_out: Bools, config: Config) -> None:
    people, rows = _count(entities.codes[~is_held_out])
    if people:
        is_unused = any(is_person_identifier(table, column, config) for column in entities.columns)
        unused = " Models do not see that column." if is_unused else ""
        table.add_check(
            InputCheck(
                code=PEOPLE_KEPT_TOGETHER,
                columns=entities.columns,
                message=f"{entities.basis}, {people_with_rows(people, rows)} of the {(~is_held_out).sum():,} rows. "
                f"Each person's rows stay on one side of every split.{unused}",
                fix="If another column says who is who, name it as holdout.entity.",
            )
        )
    if shared := int(np.isin(entities.codes[is_held_out], entities.codes[~is_held_out]).sum()):
        table.add_check(
            InputCheck(
                code=HOLDOUT_OVERLAP,
                columns=entities.columns,
                message=f"{entities.basis}, {shared:,} of the {is_held_out.sum():,} held-out rows belong to people "
                "who are in the training data too, so the holdout is no fair test.",
                fix="Remove those people from one of the two files.",
                blocking=True,
            )
        )


def _count(codes: Ints) -> tuple[int, int]:
    return count_people(np.maximum(codes, MISSING))


def _own_code_if_missing(codes: Ints) -> Ints:
    return np.where(codes == MISSING, -1 - np.arange(len(codes)), codes)


def _infer_entities(table: Table, config: Config, is_held_out: Bools) -> Entities | None:
    """Infer people from an identifier whose values repeat, or else from rows that are copies."""
    first_rows = table.take(np.arange(min(len(table), first_rows_needed(table.raw.width))))
    # Identifiers may start again in the holdout file, which would look like strangers who share one.
    candidates = find_candidates(first_rows.take(~is_held_out[: len(first_rows)]), config)
    attributes = recorded_attributes(table, config) if candidates else []
    people, extra_rows, unique = {}, {}, []
    for column, reason in candidates.items():
        codes = identifier_codes(table.raw[column], table.missing)
        people[column] = _people(table.raw[column], codes, reason, attributes, is_held_out)
        persons, rows = count_people(people[column])
        extra_rows[column] = rows - persons
        if reason in ("named", "code") and (codes != MISSING).all() and not count_people(codes[~is_held_out])[0]:
            unique.append(column)
    chosen = choose_person_column(candidates, extra_rows)
    if chosen is not None and (not is_held_out.any() or _is_on_both_sides(people[chosen], is_held_out).any()):
        return Entities(people[chosen], (chosen,))
    # A copy may have been given a row number of its own.
    described = _descriptive_columns(table, {*unique, chosen})
    # Rebalancing split its rows by the test on all of them, so its output is left to that same test, below.
    if is_held_out.any() and SYNTHETIC not in table.raw.columns:
        described = _spelled_alike(described)
        if (copies := copied_rows(described, is_held_out)) is not None:
            return Entities(copies, ())
    if chosen is not None:
        return Entities(people[chosen], (chosen,))
    if any(candidates[column] == "named" for column in unique) or (copies := copied_rows(described)) is None:
        return None
    return Entities(copies, ())


def _descriptive_columns(table: Table, identifiers: set[str | None]) -> pl.DataFrame:
    """The user's own columns, other than these."""
    ignored = {SYNTHETIC, WEIGHT, *identifiers}
    own = (series for series in table.raw if not series.name.startswith("_fairaudit_"))
    return pl.DataFrame([series for series in own if series.name not in ignored and series.dtype != pl.Object])


def _spelled_alike(rows: pl.DataFrame) -> pl.DataFrame:
    """One file may have written as 5.0 what the other has as 5. Rewriting every column would be slow."""
    sample = rows.select(pl.col(pl.String)).gather_every(rows.height // SAMPLE + 1)
    affected = []
    for series in sample:
        values = series.unique()
        if values.str.strip_chars().str.strip_suffix(".0").n_unique() < len(values):
            affected.append(series.name)
    return rows.with_columns(rows[name].str.strip_chars().str.strip_suffix(".0") for name in affected)


def _people(
    series: pl.Series, codes: Ints, reason: Reason, attributes: Sequence[Categories], is_held_out: Bools
) -> Ints:
    """An identifier means the same person in both files only if those who are in both agree in their attributes."""
    if not is_held_out.any():
        return person_codes(codes, reason, attributes)
    in_both = _is_on_both_sides(codes, is_held_out)
    if in_both.any() and not _agrees_by_position(series, attributes, is_held_out):
        # One row of each value from each side, so that repeats within a file are no evidence.
        one_each = np.zeros(len(codes), bool)
        one_each[np.unique(2 * codes + is_held_out, return_index=True)[1]] = True
        if (person_codes(np.where(in_both & one_each, codes, MISSING), reason, attributes) != MISSING).any():
            return person_codes(codes, reason, attributes)
    return person_codes(np.where(codes == MISSING, MISSING, 2 * codes + is_held_out), reason, attributes)


def _is_on_both_sides(codes: Ints, is_held_out: Bools) -> Bools:
    return np.isin(codes, np.intersect1d(codes[is_held_out], codes[~is_held_out])) & (codes != MISSING)


def _agrees_by_position(series: pl.Series, attributes: Sequence[Categories], is_held_out: Bools) -> bool:
    """Whether both files number their rows from the same start, and list the groups in blocks or in turns."""
    numbers = series.cast(pl.String).cast(pl.Float64, strict=False).to_numpy()
    first, second = numbers[~is_held_out], numbers[is_held_out]
    if not (first[0] == second[0] and (np.diff(first) > 0).all() and (np.diff(second) > 0).all()):
        return False
    return not attributes or any(
        np.mean(groups.codes[lag:] == groups.codes[:-lag]) > 0.9
        for groups in attributes
        for lag in range(1, min(MAX_PERIOD + 1, len(numbers)))
    )
