"""Turns parameters that name columns, such as monotone constraints, into the positions that each library takes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from fairaudit.spelling import value_key

MONOTONE = ("monotone_constraints", "monotonic_cst")
INTERACTIONS = ("interaction_constraints", "interaction_cst")
# These take a number for each column. A column that is not named gets this one.
PER_COLUMN = dict.fromkeys(MONOTONE, 0) | {
    "feature_weights": 1,
    "feature_contri": 1,
    "cegb_penalty_feature_lazy": 0,
    "cegb_penalty_feature_coupled": 0,
    "first_feature_use_penalties": 0,
    "per_object_feature_penalties": 0,
}


def _is_groups_of_names(value: Any) -> bool:
    is_groups = isinstance(value, list | tuple) and all(isinstance(group, list | tuple | set) for group in value)
    return is_groups and any(isinstance(name, str) for group in value for name in group)


def columns_named(params: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each column that the parameters name, after the parameter that names it."""
    for key, value in params.items():
        if key in PER_COLUMN and isinstance(value, Mapping):
            yield from ((key, str(name)) for name in value)
        elif key in INTERACTIONS and _is_groups_of_names(value):
            yield from ((key, str(name)) for group in value for name in group)


def form_problems(params: Mapping[str, Any], *, allows_positions: bool) -> Iterator[str]:
    """A sentence on each such parameter that is not written as it must be."""
    for key, value in params.items():
        if key in MONOTONE and isinstance(value, Mapping) and any(sign not in (-1, 0, 1) for sign in value.values()):
            yield f"{key}: a direction is 1, -1 or 0. With 1, a higher value never lowers the favorable label's chance."
        elif value is None or allows_positions:
            continue
        elif key in PER_COLUMN and not isinstance(value, Mapping):
            yield f"{key}: name the columns, as in {{income: 1}}."
        elif key in INTERACTIONS and not _is_groups_of_names(value):
            yield f"{key}: name the columns in groups, as in [[income, debt], [age]]."


def find_column(name: object, columns: Sequence[str]) -> int | None:
    """The position of the column that a name means, whatever its letter case. LightGBM writes a space as `_`."""
    if str(name) in columns:
        return columns.index(str(name))
    keys, wanted = ([value_key(text.replace(" ", "_")) for text in texts] for texts in (columns, [str(name)]))
    return keys.index(wanted[0]) if wanted[0] in keys else None


def by_position(params: Mapping[str, Any], columns: Sequence[str], direction: int) -> dict[str, Any]:
    """Those of the parameters that name columns, by position. Monotone constraints are multiplied by `direction`.

    A column that is not among `columns` is passed over, since remedies and diagnoses leave columns out.
    """
    translated: dict[str, Any] = {}
    for key in dict(columns_named(params)):
        if key in INTERACTIONS:
            groups = [{find_column(name, columns) for name in group} for group in params[key]]
            known = [sorted(i for i in group if i is not None) for group in groups]
            translated[key] = [group for group in known if group] or None
            continue
        numbers = [PER_COLUMN[key]] * len(columns)
        for name, number in params[key].items():
            if (i := find_column(name, columns)) is not None:
                numbers[i] = int(number) * direction if key in MONOTONE else number
        translated[key] = numbers
    return translated
