"""Finds the likely label and sensitive columns, and the favorable value where it is evident."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from fairaudit.config.schema import Config
from fairaudit.data.columns import try_numbers
from fairaudit.errors import FairauditError, listing, quoted
from fairaudit.io.source import Source
from fairaudit.spelling import NOT_RECORDED, TRUTH, value_key, words


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


GOOD = _vocabulary(
    "hire hired approve approved approval accept accepted selected promoted promotion pass passed offer offered"
    " granted repaid funded graduated success successful eligible qualified shortlisted interviewed creditworthy"
    " good favorable favourable originated"
)
BAD = _vocabulary(
    "default defaulted defaults deny denied denial reject rejected rejection decline declined refused recid"
    " recidivism recidivist reoffended fraud fraudulent fail failed failure delinquent delinquency fired terminated"
    " arrested rearrested readmitted dropout bad unfavorable unfavourable unsuccessful ineligible"
)
# To be admitted is good at a college and bad at a hospital, so it counts only beside a word such as `rejected`.
GOOD_AS_VALUE = GOOD | {"admit", "admitted"}
NEGATIONS = _vocabulary("not no non never")
LABELS = _vocabulary("label target y outcome class decision result")
EARNINGS = _vocabulary("income salary earnings")
# Any other word could turn the meaning around, as in `selected_for_audit` or `passed_away`.
NEUTRAL = LABELS | _vocabulary(
    "is was has got did flag status indicator final actual true loan mortgage credit card application applicant"
    " candidate job hiring interview exam test bar payment next month year years two one violent model predicted"
    " prediction pred admit admission"
)
ATTRIBUTES = {
    "sex": _vocabulary("sex gender male female geschlecht sexe sexo"),
    "race": _vocabulary("race rac1p racial"),
    "ethnicity": _vocabulary("ethnicity ethnic hispanic"),
    "disability": _vocabulary("disability disabled"),
    "religion": _vocabulary("religion"),
    "age": _vocabulary("age agep"),
    "veteran": _vocabulary("veteran"),
    "marital": _vocabulary("marital marriage"),
    "nationality": _vocabulary("nationality citizenship"),
}
ATTRIBUTE_QUALIFIERS = _vocabulary(
    "is derived applicant candidate employee customer borrower person reported self group cat category band range"
    " status code identity years origin race ethnicity"
)
SEX_VALUES = (_vocabulary("male female"), _vocabulary("man woman"), _vocabulary("men women"))
RACE_VALUES = _vocabulary("white black asian hispanic caucasian african-american latino")
# These make a column a detail of an outcome, as in `denial_reason`.
DETAILS = _vocabulary("reason reasons date type amount count")
AGE_EDGES = (25.0, 40.0, 60.0)
MAX_GUESSED_ATTRIBUTES = 3
MAX_GUESSED_GROUPS = 20
MAX_GUESSED_CLASSES = 8
MAX_SAMPLED_COLUMNS = 500


def evident_favorable(column: str, levels: Sequence[str]) -> tuple[str, ...]:
    """The good values, if the column's name and values leave no doubt; otherwise none."""
    name = set(words(column))
    keys = [value_key(level) for level in levels]
    if len(levels) == 2 and {TRUTH.get(key) for key in keys} == {True, False}:
        meaning = name - NEUTRAL
        if meaning and (meaning <= GOOD or meaning <= BAD):
            return tuple(level for level, key in zip(levels, keys, strict=True) if TRUTH[key] == (meaning <= GOOD))
        return ()
    signs = sorted(re.sub(r"^([<>])=? ?\$?\d.*", r"\1", key) for key in keys)
    if name & EARNINGS and name <= EARNINGS | NEUTRAL | {"annual", "bracket"} and signs == ["<", ">"]:
        return tuple(level for level in levels if level.startswith(">"))
    tones = [_tone(level) for level in levels]
    if set(tones) == {True, False} and name <= NEUTRAL | GOOD | {"risk"}:
        return tuple(level for level, tone in zip(levels, tones, strict=True) if tone)
    return ()


def _tone(value: str) -> bool | None:
    said = words(value)
    negated = bool(said) and said[0] in NEGATIONS
    if negated:
        said = said[1:]
    meaning = set(said) - (NEUTRAL - GOOD_AS_VALUE)
    if meaning and (meaning <= GOOD_AS_VALUE or meaning <= BAD):
        return (meaning <= GOOD_AS_VALUE) != negated
    return None


def guess_roles(
    source: Source, config: Config, taken: Sequence[str], *, need_label: bool
) -> tuple[dict[str, Any], list[str]]:
    """Config keys for the roles that the user left open, and a sentence on each. `taken` columns have a role."""
    free = [column for column in source.columns[:MAX_SAMPLED_COLUMNS] if column not in taken and column[0] != "_"]
    sample = source.sample(free) if free else pl.DataFrame()
    if free and not sample.height:
        raise FairauditError(f"{source.name} has no rows below its header.", "Export it again, with its rows.")
    values = {column: _recorded_values(sample[column]) for column in free}
    options: dict[str, Any] = {}
    assumed = []
    if not config.attributes and (attributes := list(_attributes(values))[:MAX_GUESSED_ATTRIBUTES]):
        options["sensitive"] = tuple(attributes)
        assumed.append(f"The sensitive columns are {listing(attributes)} (--sensitive).")
        for column in attributes:
            if len(values.pop(column)) > MAX_GUESSED_GROUPS and column not in config.bins:
                options["bins"] = {column: AGE_EDGES}
                assumed.append(f"{quoted(column)} is grouped at 25, 40 and 60 (--bins).")
    elif not config.attributes:
        raise FairauditError(
            f"No column of {source.name} looks like a sensitive attribute.",
            f"Name one with --sensitive COL. The columns are {listing(source.columns, 30)}.",
        )
    if need_label and (label := _label(values, source.columns[-1], config.favorable)):
        options["label"] = label
        assumed.insert(0, f"The label is {quoted(label)} (--label).")
    return options, assumed


def _recorded_values(series: pl.Series) -> list[str]:
    if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary, pl.Duration):
        return []
    distinct = series.drop_nulls().unique(maintain_order=True).head(3 * MAX_GUESSED_GROUPS).cast(pl.String)
    return sorted({value_key(text) for text in distinct} - NOT_RECORDED - {""})


def _attributes(values: dict[str, list[str]]) -> Iterator[str]:
    chosen = set()
    for concept, names in ATTRIBUTES.items():
        fitting: list[tuple[bool, int, int, str]] = []
        for column, found in values.items():
            name = set(words(re.sub(r"\(.*", "", column)))
            by_name = bool(name & names) and name <= names | ATTRIBUTE_QUALIFIERS
            by_values = (concept == "sex" and any(pair <= set(found) for pair in SEX_VALUES)) or (
                concept == "race" and len(RACE_VALUES.intersection(found)) > 2
            )
            is_usable = 0 < len(found) <= MAX_GUESSED_GROUPS or (concept == "age" and _are_ages(found))
            if (by_name or by_values) and is_usable and column not in chosen:
                fitting.append((not by_name, len(name), len(fitting), column))
        if fitting:
            chosen.add(column := min(fitting)[-1])
            yield column


def _are_ages(found: list[str]) -> bool:
    numbers, strays = try_numbers(pl.Series(found, dtype=pl.String), frozenset())
    return bool(found) and not strays and bool(((numbers >= 0) & (numbers < 125)).all())


def _label(values: dict[str, list[str]], last_column: str, favorable: Sequence[str]) -> str | None:
    def strength(column: str) -> int:
        name, found = set(words(column)), values[column]
        if not 0 < len(found) <= MAX_GUESSED_CLASSES or name & {"pred", "predicted", "prediction"}:
            return 0
        if favorable and not {value_key(value) for value in favorable} <= set(found):
            return 0
        evident = evident_favorable(column, found)
        # `--favorable 1` was not meant for a column such as `default`.
        if evident and not {value_key(value) for value in favorable} <= set(evident):
            return 0
        # `class` is as often a travel class or a school year as it is a label.
        if name & (LABELS - {"class"}) and name <= NEUTRAL:
            return 4
        if evident:
            return 3
        if name & DETAILS:
            return 0
        if name & (GOOD_AS_VALUE | BAD) or name in ({"class"}, {"action", "taken"}, {"loan", "status"}):
            return 2
        return int(column == last_column and len(found) == 2)

    best = max(reversed(values), key=strength, default=None)
    return best if best and strength(best) else None
