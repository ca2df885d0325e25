"""The preprocessing steps that an export seems to need, judged by its first rows. `init` writes them as comments."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime

import polars as pl

from fairaudit.config.schema import Config
from fairaudit.config.starter import SuggestedStep
from fairaudit.data.columns import distinct_texts, try_numbers
from fairaudit.data.dates import are_dates
from fairaudit.data.deduplication import key_texts
from fairaudit.data.derived import hispanic_answer
from fairaudit.data.eeo_categories import RACE, SEX
from fairaudit.data.name_hints import BIRTH_WORDS, SUBJECT_WORDS, has_identifier_word, has_word
from fairaudit.data.table import Table
from fairaudit.io.source import Source, first_rows_needed
from fairaudit.spelling import value_key, value_keys

MAX_VALUES = 40
STATUS_WORDS = frozenset({"status", "stage", "disposition", "step", "outcome", "result"})
APPLICANT_WORDS = frozenset({"applicants", "applications", "applied", "candidates", "total"})
SELECTED_WORDS = frozenset({"selected", "selections", "hired", "hires", "offers", "passed", "admitted", "approved"})
# Each usual stage in order, with what a status that mentions it contains.
STAGES = {
    "Applied": "appl|^new$",
    "Screened": "screen",
    "Interviewed": "interview",
    "Offered": "offer",
    "Hired": "hired",
}
_REJECTED = re.compile(r"reject|not (selected|hired)|unsuccessful|fail|disqualif")
_UNDECIDED = re.compile(r"withdr|declin|pending|hold|no.show|progress|review|schedul")


def suggested_steps(source: Source, config: Config) -> list[SuggestedStep]:
    """The steps to suggest, in the order in which they should run. A config that has steps of its own gets none."""
    if config.preprocessing:
        return []
    rows = source.sample(source.columns, first_rows_needed(len(source.columns)))
    rows = pl.DataFrame([part for part in rows if not part.dtype.is_nested() and part.dtype != pl.Object])
    table = Table(rows, value_keys(config.dataset.missing), source.number_style)
    few = [name for name in rows.columns if rows[name].n_unique() <= 4 * MAX_VALUES]
    values = {name: list(table.categories(name, quiet=True).levels) for name in few}
    values = {name: levels for name, levels in values.items() if len(levels) <= MAX_VALUES}
    dates = [name for name in rows.columns if are_dates(distinct_texts(rows[name].head(200)).levels)]
    births = [name for name in dates if has_word(name, BIRTH_WORDS)]
    events = [name for name in dates if name not in births]
    return [
        *_selection_counts(table),
        *_deduplicate(table, events),
        *_recodes(values),
        *_race_ethnicity(values),
        *(_age(name, events) for name in births[:1]),
        *_funnel(values),
    ]


def suggests_outcome(source: Source, config: Config) -> bool:
    """Whether one of the suggested steps would make the outcome, so that none need be guessed."""
    return any(step.name in ("funnel", "selection_counts") for step in suggested_steps(source, config))


def _selection_counts(table: Table) -> Iterator[SuggestedStep]:
    named = [name for name in table.raw.columns if has_word(name, APPLICANT_WORDS | SELECTED_WORDS)]
    read = {name: try_numbers(table.raw[name], table.missing, table.number_style)[0] for name in named}
    counts = {name: numbers for name, numbers in read.items() if (numbers % 1 == 0).all() and (numbers > 1).any()}
    selected = next((name for name in counts if has_word(name, SELECTED_WORDS)), None)
    applicants = next((name for name in counts if not has_word(name, SELECTED_WORDS)), None)
    if selected and applicants and (counts[selected] <= counts[applicants]).all():
        settings = {"applicants": applicants, "selected": selected}
        yield SuggestedStep("selection_counts", settings, "Each row counts a group, and those of it who were selected.")


def _deduplicate(table: Table, dates: list[str]) -> Iterator[SuggestedStep]:
    for name in table.raw.columns:
        if has_word(name, SUBJECT_WORDS) and has_identifier_word(name):
            keys = key_texts(table, name).drop_nulls()
            if len(keys) / 10 < keys.n_unique() < len(keys):
                settings = {"columns": [name], "keep": "last"} | ({"order_by": dates[0]} if dates else {})
                yield SuggestedStep("deduplicate", settings, "Some people have several rows.")
                return


def _recodes(values: dict[str, list[str]]) -> Iterator[SuggestedStep]:
    for name, levels in values.items():
        for characteristic in (each for each in (SEX, RACE) if each.is_named_by(name)):
            spellings = defaultdict(list)
            for level, category in characteristic.recognise(name, levels).items():
                spellings[category].append(level)
            merged = {
                category: [level for level in found if value_key(level) != value_key(category)]
                for category, found in spellings.items()
                if len(found) > 1
            }
            if merged:
                yield SuggestedStep("recode", {"column": name, "values": merged}, "One group has several spellings.")


def _race_ethnicity(values: dict[str, list[str]]) -> Iterator[SuggestedStep]:
    flags = [
        name
        for name, levels in values.items()
        if re.search("hispanic|latin|ethnic", name.casefold()) and {True, False} <= set(map(hispanic_answer, levels))
    ]
    races = [name for name in values if RACE.is_named_by(name) and name not in flags]
    if flags and races:
        settings = {"race": races[0], "hispanic": flags[0], "as": "race_ethnicity"}
        yield SuggestedStep("race_ethnicity", settings, "Then list race_ethnicity in sensitive, in place of these two.")


def _age(born: str, dates: list[str]) -> SuggestedStep:
    at = {"at_column": dates[0]} if dates else {"at": datetime.now(UTC).date().isoformat()}
    return SuggestedStep("age", {"born": born, **at, "as": "age_group"}, "Then add age_group to sensitive.")


def _funnel(values: dict[str, list[str]]) -> Iterator[SuggestedStep]:
    for name, levels in values.items():
        keys = {level: value_key(level) for level in levels}
        others = [level for level, key in keys.items() if _REJECTED.search(key) or _UNDECIDED.search(key)]
        mentions = {
            level: max((i for i, part in enumerate(STAGES.values()) if re.search(part, key)), default=0)
            for level, key in keys.items()
        }
        reached = {i: level for level, i in mentions.items() if i and level not in others}
        if not has_word(name, STATUS_WORDS) or not reached or len(levels) < 3:
            continue
        stages = {i: reached.get(i, list(STAGES)[i]) for i in sorted({0, *mentions.values()})}
        listed: dict[str, dict[str, list[str]]] = {"rejected": defaultdict(list), "undecided": defaultdict(list)}
        for level in (level for level in levels if keys[level] not in value_keys(stages.values())):
            is_rejected = bool(_REJECTED.search(keys[level]))
            # "Rejected at screen" did not pass the screen, and "Rejected after screen" did.
            has_passed = "after" in keys[level] or not is_rejected
            furthest = mentions[level] if has_passed else max((i for i in stages if i < mentions[level]), default=0)
            listed["rejected" if is_rejected else "undecided"][stages[furthest]].append(level)
        settings = {"column": name, "stages": list(stages.values())} | {k: dict(v) for k, v in listed.items() if v}
        yield SuggestedStep("funnel", settings, "Check that each status is under the furthest stage that it reached.")
        return
