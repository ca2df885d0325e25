"""Small models of the decisions, simple enough to read."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from fairaudit.audit.group_key import GroupFigure, figures_by_name
from fairaudit.data.columns import MISSING
from fairaudit.data.identifiers import MIN_PEOPLE
from fairaudit.diagnosis.conditions import between, conditions_of, meets, negated
from fairaudit.diagnosis.data import DiagnosisData
from fairaudit.diagnosis.explained_models import ExplainedModel
from fairaudit.diagnosis.result import Condition, LinearTerm, Surrogates, TreeRule
from fairaudit.models.features import Matrix, single_precision
from fairaudit.models.split import holdout_rows
from fairaudit.stats.arrays import Bools, Ints

MAX_ROWS = 30_000
MAX_RULES = 8
MAX_DEPTH = 3
MIN_IN_RULE = 10
MAX_COEFFICIENTS = 12
MAX_IN_MAKE_UP = 6


def fit_surrogates(
    data: DiagnosisData, explained_model: ExplainedModel, proxies: set[str], rng: np.random.Generator
) -> Surrogates | None:
    """Fit a small tree and a linear model to the decisions, and test how well each imitates them.

    Rules that use one of the `proxies` are marked. The result is None if the rows are too few or too alike to fit on.
    """
    rows = rng.permutation(np.flatnonzero(explained_model.flags != MISSING))[:MAX_ROWS]
    matrix, selected = single_precision(data.matrix[rows]), explained_model.flags[rows] == 1
    testing = holdout_rows(selected.astype(int), 0.3, data.config.seed, data.entities_of(rows))
    if testing.all() or not testing.any():  # Too few people to divide.
        return None
    persons = data.persons[rows[~testing]]
    _, person, rows_each = np.unique(persons, return_inverse=True, return_counts=True)
    if len(rows_each) < 2 * MIN_PEOPLE:  # No two rules could each describe enough people.
        return None
    min_rows = max(MIN_IN_RULE, len(rows) // 200)
    by_column = ((data.features.encoders[i], matrix[~testing, i]) for i in explained_model.used)
    conditions = [
        each
        for encoder, values in by_column
        for each in conditions_of(encoder, values, persons, min_rows, ranges=False)
    ]
    if not conditions or len(np.unique(selected[~testing])) < 2:
        return None
    answers = meets(data, matrix, conditions).T
    tree = DecisionTreeClassifier(
        max_depth=MAX_DEPTH,
        max_leaf_nodes=MAX_RULES,
        min_samples_leaf=min_rows,
        min_weight_fraction_leaf=MIN_PEOPLE / len(rows_each),
        min_impurity_decrease=1e-3,
        random_state=0,
    )
    # Each person weighs 1, so a leaf's weight is at most its number of people.
    tree.fit(answers[~testing], selected[~testing], sample_weight=1 / rows_each[person])
    rules = [_rule(data, path, rows, selected, proxies) for path in _paths(data, tree.tree_, conditions, 0)]
    unfitted, inputs = _linear_inputs(data, matrix, testing, conditions, answers)
    linear = LogisticRegression(max_iter=300, tol=1e-3).fit(inputs[~testing], selected[~testing])
    strongest = np.argsort(-np.abs(linear.coef_[0]) * inputs.std(0), kind="stable")[:MAX_COEFFICIENTS]
    terms = tuple(replace(unfitted[i], coefficient=float(linear.coef_[0, i])) for i in strongest)
    return Surrogates(
        model=explained_model.name,
        baseline=float(np.mean(selected[testing] == (selected[~testing].mean() > 0.5))),
        tree_fidelity=data.rate(tree.predict(answers[testing]) == selected[testing]),
        rules=tuple(sorted(rules, key=lambda rule: rule.rate.value or 0)),
        linear_fidelity=data.rate(linear.predict(inputs[testing]) == selected[testing]),
        coefficients={term.text: term.coefficient for term in terms},
        terms=terms,
    )


def _paths(data: DiagnosisData, tree: Any, conditions: list[Condition], node: int) -> Iterator[tuple[Condition, ...]]:
    """The conditions that lead from this node to each leaf below it."""
    if tree.children_left[node] < 0:
        yield ()
        return
    asked = conditions[tree.feature[node]]
    index = data.position(asked.column)
    encoder = data.features.encoders[index]
    denied = negated(asked, encoder, has_missing=bool(np.isnan(data.matrix[:, index]).any()))
    for condition, child in ((asked, tree.children_right[node]), (denied, tree.children_left[node])):
        for path in _paths(data, tree, conditions, child):
            # Two bounds on one number read better as one range.
            same_column = next(
                (c for c in path if c.column == asked.column and _is_range(c) and _is_range(condition)), None
            )
            if same_column is None:
                yield condition, *path
            else:
                lows = [low for low in (condition.low, same_column.low) if low is not None]
                highs = [high for high in (condition.high, same_column.high) if high is not None]
                yield (
                    between(encoder, max(lows, default=None), min(highs, default=None)),
                    *(c for c in path if c is not same_column),
                )


def _is_range(condition: Condition) -> bool:
    return not condition.is_negated and (condition.low, condition.high) != (None, None)


def _rule(data: DiagnosisData, path: tuple[Condition, ...], rows: Ints, selected: Bools, proxies: set[str]) -> TreeRule:
    """Describe the people among `rows` who reach one leaf."""
    inside = meets(data, data.matrix[rows], path).all(0)
    shares = []
    for column, groups in data.attributes.items():
        sizes = groups.take(rows[inside]).sizes()
        for code in np.argsort(-groups.sizes(), kind="stable")[:MAX_IN_MAKE_UP]:
            shares.append(GroupFigure({column: groups.levels[code]}, float(sizes[code] / inside.sum())))
    columns = dict.fromkeys(condition.column for condition in path)
    return TreeRule(
        conditions=path,
        n=int(inside.sum()),
        rate=data.rate(selected[inside]),
        make_up=figures_by_name(shares),
        group_shares=tuple(shares),
        sensitive=tuple(column for column in columns if column in data.attributes),
        proxies=tuple(column for column in columns if column in proxies),
    )


def _linear_inputs(
    data: DiagnosisData, matrix: Matrix, testing: Bools, conditions: list[Condition], answers: Bools
) -> tuple[list[LinearTerm], NDArray[np.float32]]:
    """The terms, not yet fitted, and their inputs: categories as yes or no, and numbers in standard deviations."""
    terms, inputs = [], []
    for i, condition in enumerate(conditions):
        if not _is_range(condition):
            terms.append(LinearTerm(column=condition.column, text=condition.text, condition=condition, coefficient=0))
            inputs.append(answers[:, i])
    for column in dict.fromkeys(condition.column for condition in conditions if _is_range(condition)):
        values = matrix[:, data.position(column)].astype(float)
        text = f"{column} (per standard deviation)"
        terms.append(LinearTerm(column=column, text=text, condition=None, coefficient=0))
        inputs.append(np.nan_to_num((values - np.nanmean(values[~testing])) / np.nanstd(values[~testing])))
    return terms, np.column_stack(inputs).astype(np.float32)
