"""Seeded tables of counts and of people. Run as a script, it prints how often each raises a check."""

import numpy as np
import polars as pl

from fairaudit.config.load import load_config
from fairaudit.data.checks.count_tables import find_count_columns
from fairaudit.io.source import polars_source

ROLES = {"sensitive": "sex", "label": "hired", "favorable": "yes"}


def suspects(frame, **options):
    """The columns that the checks name, the likeliest first."""
    checks = find_count_columns(polars_source("data", frame), load_config(None, options or ROLES))
    return [check.columns[0] for check in checks]


def population(rng, size):
    """People with uneven categories and small whole numbers, some of which bear on the outcome."""

    def category(levels):
        return pl.Series(rng.choice(levels, size, p=rng.dirichlet(np.full(levels, 3))))

    sex, years = rng.random(size) < rng.uniform(0.3, 0.7), rng.poisson(5, size)
    merit = 0.5 * sex + 0.1 * years + rng.normal(size=size)
    return pl.DataFrame(
        {
            "dept": "d" + category(rng.choice([2, 3, 6, 40, 600])).cast(str),
            "site": "s" + category(4).cast(str),
            "degree": "g" + category(3).cast(str),
            "day": pl.Series(19_000 + rng.integers(0, 90, size)).cast(pl.Date),
            "year": 2020 + category(5),
            "age": rng.integers(18, 66, size),
            "children": rng.poisson(1.2, size),
            "years": years,
            "sex": pl.Series(sex).replace_strict({True: "M", False: "F"}),
            "hired": pl.Series(merit > rng.uniform(0.5, 1.8)).replace_strict({True: "yes", False: "no"}),
            "pay": rng.lognormal(10.5, 0.4, size).round(),
        }
    )


def arranged(rng, frame, last):
    """Shuffled, sorted by any columns, or sorted by the `last`; with or without a row number; typed or as text."""
    frame = frame.sort(frame.columns).sample(fraction=1, shuffle=True, seed=int(rng.integers(1000)))
    order = [[], rng.permutation(frame.columns).tolist(), [last], ["hired", "sex"]][rng.integers(4)]
    frame = frame.sort(order, descending=bool(rng.integers(2)), maintain_order=True) if order else frame
    frame = frame.with_row_index("row", 1) if rng.random() < 0.4 else frame
    return frame.cast(pl.String) if rng.random() < 0.5 else frame


def table_of_counts(seed):
    """What GROUP BY makes of a population, with the counts in `v`."""
    rng = np.random.default_rng(seed)
    people = population(rng, rng.choice([500, 5000, 50_000]))
    keys = rng.choice(people.columns[:8], rng.integers(0, 5), replace=False).tolist()
    table = people.group_by(*keys, "sex", "hired").agg(v=pl.len(), mean=pl.col("pay").mean().round(1))
    table = table.with_columns(share=(100 * pl.col("v") / pl.col("v").sum().over(*keys, "sex")).round(1))
    return arranged(rng, table.drop(name for name in ("mean", "share") if rng.random() < 0.6), "v")


def table_of_people(seed):
    """A few columns of a population, of which at least one holds small whole numbers."""
    rng = np.random.default_rng(seed)
    people = population(rng, rng.choice([12, 30, 60, 200, 1000, 5000, 20_000]))
    number = str(rng.choice(["age", "children", "years"]))
    others = rng.choice([*people.columns[:8], "pay"], rng.integers(0, 7), replace=False).tolist()
    return arranged(rng, people.select(list(dict.fromkeys([*others, "sex", "hired", number]))), number)


if __name__ == "__main__":
    for make, runs in ((table_of_counts, 600), (table_of_people, 2000)):
        results = [(table.height, suspects(table)) for table in map(make, range(runs))]
        for low, high in ((0, 30), (30, 2000), (2000, 10**6)):
            found = [names for height, names in results if low <= height < high]
            raised, first = sum(map(bool, found)), sum(names[:1] == ["v"] for names in found)
            print(f"{make.__name__}, {low} to {high} rows: {raised} of {len(found)} raised, {first} with v first")
