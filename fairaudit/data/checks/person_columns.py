"""Recognises a column that identifies people: it has many values, and the sensitive attributes are constant in each."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import narwhals as nw
import numpy as np
import polars as pl

from fairaudit.config.columns import named_columns
from fairaudit.config.periods import strata_columns
from fairaudit.config.schema import Config
from fairaudit.config.steps import input_columns
from fairaudit.data import name_hints
from fairaudit.data.columns import MISSING, Categories
from fairaudit.data.preprocessing import config_steps, step_columns
from fairaudit.data.roles import SYNTHETIC, WEIGHT
from fairaudit.data.table import Table
from fairaudit.spelling import NOT_RECORDED, value_key, words
from fairaudit.stats.arrays import Bools, Floats, Ints

# Why a column may identify people, from the strongest reason to the weakest.
Reason = Literal["entity", "named", "code", "full name", "number"]
REASONS: tuple[Reason, ...] = ("entity", "named", "code", "full name", "number")

# The codes of the input checks that name a person's column.
REPEATED_PEOPLE = "repeated_people"
PEOPLE_KEPT_TOGETHER = "people_kept_together"
HOLDOUT_OVERLAP = "holdout_overlap"
NO_IDENTIFIER = NOT_RECORDED | {"", "0", "0.0", "-1", "-1.0", "none"}
# The log of how much likelier the agreement is among one person's rows than among strangers'.
MIN_EVIDENCE = 12.0
# Values with mixed attributes, as a share of those that chance would mix. Records have slips, so it is not 0.
MAX_MIXED = 0.1
# Survey weights are set by sex and race, so numbers that look like amounts must do better.
MAX_MIXED_IF_DOUBTFUL = 0.01
MIN_EVIDENCE_IF_DOUBTFUL = 100.0
MIN_MIXED_BY_CHANCE = 0.5
MIN_MIXED_VALUES = 5
MIN_FILLED_ROWS = 30
MIN_PLACEHOLDER_ROWS = 5


class Agreement(NamedTuple):
    """How constant one attribute is within the values that repeat. One that looks like an age `can_change`."""

    mixed: int
    is_placeholder: Bools
    mixed_by_chance: float
    evidence: float
    can_change: bool


def columns_without_roles(columns: Iterable[str], config: Config) -> list[str]:
    """The columns that could hold an identifier. One that is dropped from the features still tells who is who."""
    roles = set(named_columns(config))
    for step in config_steps(config):
        roles -= {*(step.drop or ()), *(step.drop_missing or ())}
    roles -= {*config.dataset.identifiers}
    roles |= {config.label or "", *config.attributes, *(column for _, column in config.outcome_columns())}
    roles |= {config.numeric_outcome or "", *config.control, *step_columns(config), SYNTHETIC, WEIGHT}
    roles |= {*config.strata, *strata_columns(config.strata)}
    roles |= {column for groups in config.group_probabilities.values() for column in groups.values()}
    roles -= {config.holdout.entity}
    # A key of several columns can leave one person in several rows.
    roles -= {name for step in config.preprocessing if step.deduplicate for name in step.deduplicate.columns} - {
        config.label,
        *config.attributes,
        *config.strata,
    }
    return [column for column in columns if column not in roles and not column.startswith("_fairaudit_")]


def trimmed_text(column: str) -> nw.Expr:
    """The column as text, without the spaces around it."""
    return nw.col(column).cast(nw.String).str.strip_chars()


def identifier_text(column: str, missing: frozenset[str]) -> nw.Expr:
    """The column as trimmed text, and null where it names nobody."""
    text = trimmed_text(column)
    return nw.when(~text.is_in(placeholders(missing))).then(text)


def placeholders(missing: frozenset[str]) -> list[str]:
    """The usual spellings of an identifier that was not recorded."""
    keys = NO_IDENTIFIER | missing
    return sorted({spelling for key in keys for spelling in (key, key.upper(), key.title(), f"{key}.0")} | {"NaN"})


def identifier_codes(series: pl.Series, missing: frozenset[str]) -> Ints:
    """A code from 0 for each identifier, or MISSING. 1001.0 and 1001 are one identifier."""
    texts, is_recorded = _texts(series, missing)
    codes = np.full(len(series), MISSING, np.int64)
    codes[is_recorded.to_numpy()] = texts.str.strip_suffix(".0").rank("dense").to_numpy() - 1
    return codes


def _texts(series: pl.Series, missing: frozenset[str]) -> tuple[pl.Series, pl.Series]:
    """What `identifier_text` gives, without its nulls, and the rows that it comes from."""
    texts = series.cast(pl.String).str.strip_chars()
    is_recorded = ~texts.is_in(placeholders(missing)).fill_null(value=True)
    return texts.filter(is_recorded), is_recorded


def find_candidates(first_rows: Table, config: Config) -> dict[str, Reason]:
    """The columns that the first rows do not rule out as a person's identifier."""
    if config.holdout.entity:
        return {config.holdout.entity: "entity"}
    raw, missing = first_rows.raw, first_rows.missing
    columns = columns_without_roles(raw.columns, config)
    reasons = {column: reason for column in columns if (reason := person_reason(raw[column], missing, config))}
    attributes = recorded_attributes(first_rows, config) if reasons else []
    return {
        column: reason
        for column, reason in reasons.items()
        if _may_be_people(unordered_codes(raw[column], missing), attributes, reason)
    }


def unordered_codes(series: pl.Series, missing: frozenset[str]) -> Ints:
    """Codes that match as `identifier_codes` do. Sorting hashes is several times faster than sorting text."""
    texts, is_recorded = _texts(series, missing)
    codes = np.full(len(series), MISSING, np.int64)
    codes[is_recorded.to_numpy()] = np.unique(texts.str.strip_suffix(".0").hash().to_numpy(), return_inverse=True)[1]
    return codes


def recorded_attributes(table: Table, config: Config) -> list[Categories]:
    """The sensitive attributes, where a word such as `unknown` contradicts no other value."""
    columns = list(config.observed_attributes)
    if not set(columns) <= set(table.raw.columns):  # The first rows are judged before any step adds its column.
        columns = [name for name in input_columns(columns, config.preprocessing) if name in table.raw.columns]
    attributes = (table.categories(column, quiet=True) for column in columns)
    return [
        groups.without(np.array([value_key(level) in NOT_RECORDED for level in groups.levels], bool))
        for groups in attributes
    ]


def is_filled_for_one_group(codes: Ints, attributes: Sequence[Categories]) -> bool:
    """Whether only one group has values, as with weeks of maternity leave. Its rows then agree whatever they are."""
    is_filled = codes != MISSING
    return is_filled.sum() >= MIN_FILLED_ROWS and any(
        np.count_nonzero(groups.take(is_filled).sizes()) == 1 < np.count_nonzero(groups.sizes())
        for groups in attributes
    )


def _may_be_people(codes: Ints, attributes: Sequence[Categories], reason: Reason) -> bool:
    if reason in ("code", "number") and is_filled_for_one_group(codes, attributes):
        return False
    return not _is_ruled_out(agreements(codes, attributes), reason)


def agreements(codes: Ints, attributes: Sequence[Categories], rows: Floats | None = None) -> list[Agreement]:
    """Measure how constant each attribute is within the rows that share an identifier.

    An attribute that never varies is left out. Each of the `codes` stands for so many `rows`.
    """
    rows = np.ones(len(codes)) if rows is None else rows
    values, found = int(codes.max(initial=0)) + 1, []
    for groups in attributes:
        sizes = groups.sizes(rows)
        if np.count_nonzero(sizes) < 2:
            continue
        shares = sizes / sizes.sum()
        is_known = (codes != MISSING) & (groups.codes != MISSING)
        value, group = codes[is_known], groups.codes[is_known]
        size = np.bincount(value, rows[is_known], values)
        some_group = np.full(values, shares.argmax())
        some_group[value] = group
        is_mixed = np.bincount(value, group != some_group[value], values) > 0
        repeats, how_many = np.unique(size[size > 1], return_counts=True)
        by_chance = how_many @ (1 - (shares ** repeats[:, None]).sum(axis=1))
        is_uniform = ~is_mixed & (size > 1)
        evidence = (1 - size[is_uniform]) @ np.log(shares[some_group[is_uniform]])
        evidence += is_mixed.sum() * np.log(MAX_MIXED)
        # A value that is mixed, and more common than any that is not, may be a placeholder such as 99999.
        is_placeholder = is_mixed & (size >= MIN_PLACEHOLDER_ROWS) & (size > size[~is_mixed].max(initial=0))
        mixed = int(is_mixed.sum() - is_placeholder.any())
        can_change = any(re.search(r"\d\d", level) for level in groups.levels)
        found.append(Agreement(mixed, is_placeholder, float(by_chance), float(evidence), can_change))
    return found


def person_codes(codes: Ints, reason: Reason, attributes: Sequence[Categories], rows: Floats | None = None) -> Ints:
    """The `codes` of the people who repeat, and MISSING in all other rows; in every row if they are not people."""
    weights = np.ones(len(codes)) if rows is None else rows
    size = np.bincount(codes[codes != MISSING], weights[codes != MISSING], codes.max(initial=0) + 1)
    is_person = size > 1
    if reason != "entity" and is_person.any():
        found = agreements(codes, attributes, weights)
        constant = [each for each in found if is_constant(each, reason)]
        values = np.count_nonzero(size) + weights[codes == MISSING].sum()
        # A category has more rows in each value than it has values.
        is_category = reason != "named" and (values <= name_hints.FEW_VALUES or values**2 < weights.sum())
        has_support = bool(constant) if found else reason == "named"
        if is_category or not has_support or _is_ruled_out(found, reason):
            return np.full(len(codes), MISSING)
        if constant:
            is_person &= ~min(constant, key=lambda each: each.mixed).is_placeholder
    return np.where(np.append(is_person, False)[codes], codes, MISSING)


def choose_person_column(candidates: dict[str, Reason], extra_rows: dict[str, int]) -> str | None:
    """The likeliest candidate, given how many rows beyond the first the people of each one have."""
    has_unique_code = any(reason in ("named", "code") and not extra_rows[name] for name, reason in candidates.items())
    # Equal names with different identifiers are namesakes.
    repeated = [
        name for name in candidates if extra_rows[name] and (candidates[name], has_unique_code) != ("full name", True)
    ]
    return min(repeated, key=lambda name: (REASONS.index(candidates[name]), -extra_rows[name]), default=None)


def count_people(codes: Ints, rows: Floats | None = None) -> tuple[int, int]:
    """How many people repeat, and how many rows they have."""
    is_known = codes != MISSING
    size = np.bincount(codes[is_known], None if rows is None else rows[is_known])
    return int((size > 1).sum()), int(size[size > 1].sum())


def _is_ruled_out(found: Sequence[Agreement], reason: Reason) -> bool:
    """Whether so many values are mixed that further rows could hardly show them to be people."""
    share = 2 * MAX_MIXED_IF_DOUBTFUL if reason == "number" else MIN_MIXED_BY_CHANCE
    lasting = [each for each in found if not each.can_change] or found
    are_mixed = [each.mixed >= max(MIN_MIXED_VALUES, share * each.mixed_by_chance) for each in lasting]
    return bool(are_mixed) and (all(are_mixed) if reason == "named" else any(are_mixed))


def is_constant(agreement: Agreement, reason: Reason) -> bool:
    """Whether an attribute is as constant within a column's values as it is within people."""
    mixed, by_chance = agreement.mixed, agreement.mixed_by_chance
    if reason == "named" and mixed < MIN_MIXED_BY_CHANCE * by_chance:
        return True
    if reason == "number":
        return mixed <= MAX_MIXED_IF_DOUBTFUL * by_chance and agreement.evidence >= MIN_EVIDENCE_IF_DOUBTFUL
    return mixed <= MAX_MIXED * by_chance and agreement.evidence >= MIN_EVIDENCE


def person_reason(series: pl.Series, missing: frozenset[str], config: Config) -> Reason | None:
    """Why the column may tell people apart, by its name and the look of its values. A `number` may be an amount."""
    kind = series.dtype
    if not (kind.is_numeric() or kind in (pl.String, pl.Categorical, pl.Enum)):
        return None
    if series.name in config.dataset.identifiers:
        return "named"
    name = set(words(series.name))
    name |= {
        part
        for word in name
        if word[-2:] == "id" and word[:-2] in name_hints.SUBJECT_WORDS
        for part in (word[:-2], "id")
    }
    labels = {"id", "uuid", "guid", "key", "nbr", "code", "email"} | name_hints.NUMBERING_WORDS
    is_named = bool(name & name_hints.SUBJECT_WORDS and name & labels and name <= name_hints.SUBJECT_WORDS | labels)
    if (
        not is_named
        and not name & (name_hints.SUBJECT_WORDS | name_hints.RECORD_WORDS)
        and name & name_hints.GROUP_WORDS
    ):
        return None
    if name & name_hints.AMOUNT_WORDS and not name & labels:
        return None
    if is_named:
        return "named"
    if series.n_unique() <= name_hints.FEW_VALUES:
        return None
    texts, _ = _texts(series.unique(), missing)
    return _shape(texts) if len(texts) > name_hints.FEW_VALUES else None


def _shape(texts: pl.Series) -> Reason | None:
    """What a column's different values look like. Fractions, dates, single words and sentences identify nobody."""

    def share(pattern: str) -> float:
        return int(texts.str.contains(pattern).sum()) / len(texts)

    if share(r"^[+-]?(0|[1-9]\d*)(\.0+)?$") > 0.98:
        return _number_shape(np.sort(texts.cast(pl.Float64, strict=False).drop_nulls().to_numpy()))
    if share(r"^[+-]?(\d*[.,]\d+(e[+-]?\d+)?|[\d,]+\.\d+|[\d.]+,\d+)$|[$€£¥%]") > 0.2:
        return None
    is_date = share(r"^((\d{4}|\d\d?)[-/. ](\d\d?|[A-Za-z]{3})[-/. ]\d{1,4}(\D|$)|\d\d?:\d\d)") > 0.8
    if is_date or share(r"^(\S+\s+){5}") > 0.5:
        return None
    if share(r"[\d@_]|\w\.\w") > 0.5 or texts.str.len_chars().n_unique() == 1:
        return "code"
    return "full name" if share(r"\s|^[a-z]+$|^\p{Han}+$|^\p{Hangul}+$") > 0.8 else None


def _number_shape(numbers: Floats) -> Reason | None:
    """Numbers that were handed out are serial, long or evenly spread. Amounts are round, or bunch together."""
    low, high = numbers[0], numbers[-1]
    are_ages_or_years = (low > 9 and high < 120) or (low >= 1900 and high <= 2100)
    if are_ages_or_years or low == high or np.mean(numbers % 10 == 0) > 0.9:
        return None
    unevenness = np.abs((numbers - low) / (high - low) - np.linspace(0, 1, len(numbers))).max()
    is_even = unevenness < max(0.1, 1.95 / np.sqrt(len(numbers)))  # The Kolmogorov-Smirnov 0.1% point.
    return "code" if is_even or _median(np.sort(np.diff(numbers))) <= 2 or _median(numbers) >= 1e6 else "number"


def _median(ordered: Floats) -> float:
    """NumPy's own imports its masked arrays, which takes longer than all of this module's work."""
    return float(ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2
