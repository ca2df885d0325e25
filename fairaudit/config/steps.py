"""The preprocessing steps of a config, and the columns that each one reads and writes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from typing import Annotated, Literal

from pydantic import Field

from fairaudit.config.fields import NOT_EMPTY, Choice, Column, ColumnOrAll, Edges, Entry, Many, Text, Values
from fairaudit.errors import listing, quoted


@dataclass(frozen=True)
class KeepRows(Entry):
    """Keeps the rows that have one of these values, or a date or number from `min` to `max`."""

    column: Column
    values: Annotated[Values, NOT_EMPTY] | None = None
    min: Text | None = None
    max: Text | None = None
    day_first: bool | None = None

    def problems(self) -> Iterator[str]:
        """Refuse values together with a range, or neither."""
        if (self.values is None) == (self.min is None and self.max is None):
            yield "give either values, or a range with min, max or both."
        elif self.values and self.day_first is not None:
            yield "day_first is for a range of dates. Remove it."


@dataclass(frozen=True)
class Binarize(Entry):
    """Keeps the named values of a column, and pools the rest as `other`."""

    column: Column
    keep: Annotated[Values, NOT_EMPTY]
    other: Text = "Other"


@dataclass(frozen=True)
class Recode(Entry):
    """Merges each list of spellings into the value that names it, in place or `as` a new column."""

    column: Column
    values: Annotated[dict[Text, Values], NOT_EMPTY]
    as_: Annotated[Text | None, Field(alias="as")] = None


@dataclass(frozen=True)
class Discretize(Entry):
    """Groups a column's numbers into bins, each of which includes its lower edge."""

    column: Column
    edges: Edges


@dataclass(frozen=True)
class Deduplicate(Entry):
    """Keeps one of the rows that agree in these columns: the first or last, in the file or by `order_by`."""

    columns: Annotated[Many[Column], NOT_EMPTY]
    keep: Choice[Literal["first", "last"]] = "last"
    order_by: Column | None = None
    day_first: bool | None = None

    def problems(self) -> Iterator[str]:
        """Refuse a way to read dates where none is read."""
        if self.day_first is not None and not self.order_by:
            yield "day_first is for the dates in order_by. Add that, or remove day_first."


@dataclass(frozen=True)
class Funnel(Entry):
    """Turns a status into a yes/no column for each of the `stages` after the first.

    `rejected` and `undecided` list the other statuses, each under the furthest stage that its people reached.
    """

    column: Column
    stages: Values
    rejected: dict[Text, Values] = field(default_factory=dict)
    undecided: dict[Text, Values] = field(default_factory=dict)

    def problems(self) -> Iterator[str]:
        """Refuse too few stages, and a status that is filed under none of them."""
        stages = [stage.casefold() for stage in self.stages]
        if len(stages) < 2 or len(set(stages)) < len(stages):
            yield "list at least two different stages in order, starting with the one that everyone reaches."
        for stage in (*self.rejected, *self.undecided):
            if stage.casefold() not in stages:
                yield f"{quoted(stage)} is no stage. Put each status under one of {listing(self.stages)}."
        if stages and stages[-1] in map(str.casefold, self.rejected):
            yield f"no stage follows {quoted(self.stages[-1])}. Put a rejection under the last stage that was passed."


@dataclass(frozen=True)
class RaceEthnicity(Entry):
    """Combines two columns as the EEO-1 report does: Hispanic or Latino of any race, and otherwise the race."""

    race: Column
    hispanic: Column
    as_: Annotated[Text, Field(alias="as")] = "race_ethnicity"


@dataclass(frozen=True)
class Age(Entry):
    """Groups people by their age in whole years, `at` one date or at each row's date in `at_column`."""

    born: Column
    at: Text | None = None
    at_column: Column | None = None
    edges: Edges = (40,)
    day_first: bool | None = None
    as_: Annotated[Text, Field(alias="as")] = "age_group"

    def problems(self) -> Iterator[str]:
        """Refuse an age without its date, which would change from run to run."""
        if (self.at is None) == (self.at_column is None):
            yield "give either at, a date such as 2026-12-31, or at_column, a column of dates."


@dataclass(frozen=True)
class SelectionCounts(Entry):
    """Reads each row as so many `applicants`, of whom so many were `selected`."""

    applicants: Column
    selected: Column


@dataclass(frozen=True)
class Step(Entry):
    """One preprocessing step, which sets exactly one of these keys."""

    drop: Many[Column] | None = None
    drop_missing: Many[ColumnOrAll] | None = None
    keep_rows: KeepRows | None = None
    binarize: Binarize | None = None
    discretize: Discretize | None = None
    recode: Recode | None = None
    deduplicate: Deduplicate | None = None
    funnel: Funnel | None = None
    race_ethnicity: RaceEthnicity | None = None
    age: Age | None = None
    selection_counts: SelectionCounts | None = None

    def problems(self) -> Iterator[str]:
        """Refuse a step that has no action, or several."""
        names = [each.name for each in fields(self)]
        if sum(getattr(self, name) is not None for name in names) != 1:
            yield f"a step holds exactly one of {', '.join(names)}. Start each step with '- '."

    @property
    def reads(self) -> tuple[str, ...]:
        """The columns whose values the step reads."""
        if self.deduplicate:
            return (*self.deduplicate.columns, *filter(None, [self.deduplicate.order_by]))
        if self.race_ethnicity:
            return (self.race_ethnicity.race, self.race_ethnicity.hispanic)
        if self.age:
            return (self.age.born, *filter(None, [self.age.at_column]))
        action = self.keep_rows or self.binarize or self.discretize or self.recode or self.funnel
        return (action.column,) if action else ()

    @property
    def adds(self) -> tuple[str, ...]:
        """The new columns that the step writes."""
        if self.funnel:
            return self.funnel.stages[1:]
        action = self.recode or self.race_ethnicity or self.age
        return (action.as_,) if action and action.as_ else ()

    @property
    def writes(self) -> tuple[str, ...]:
        """The columns that the step adds or changes."""
        return self.adds or (self.reads if self.binarize or self.discretize or self.recode else ())


def derived_columns(steps: Iterable[Step]) -> dict[str, tuple[str, ...]]:
    """Each column that the steps add, in order, with the columns that it is made from."""
    return {name: step.reads for step in steps for name in step.adds}


def input_columns(columns: Iterable[str], steps: Iterable[Step]) -> list[str]:
    """These columns, with each derived one replaced by the data's own columns that it is made from."""
    found = list(columns)
    for derived, sources in reversed(derived_columns(steps).items()):
        found = [each for name in found for each in (sources if name == derived else [name])]
    return list(dict.fromkeys(found))
