"""Finds subgroups where errors or refusals are unusually common on half the rows, and confirms them on the rest."""

from typing import Literal, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from scipy.special import xlogy

from fairaudit.diagnosis.conditions import are_many, conditions_of, meets
from fairaudit.diagnosis.data import DiagnosisData
from fairaudit.diagnosis.result import Subgroup
from fairaudit.models.features import Matrix, single_precision
from fairaudit.models.split import holdout_rows
from fairaudit.stats.arrays import Bools, Floats, Ints
from fairaudit.stats.significance import fisher_p, holm

MAX_DEPTH = 3
BEAM_WIDTH = 300
MIN_ROWS = 15
MIN_SHARE = 0.01
MAX_SHARE = 0.5
MAX_CONDITIONS = 4000
MAX_FOUND = 5
MAX_CONSIDERED = 1000
# So few words of each condition stay in the processor's cache, and their bits can be counted in 16 bits.
WORDS_AT_ONCE = 48
MAX_OVERLAP = 0.5
# The log likelihood that one more condition must add; below that it only trims noise.
CONDITION_COST = 4.0

SubgroupTarget = Literal["errors", "refusals"]


class Candidate(NamedTuple):
    """A subgroup that the search suggests. `evidence` is its log likelihood ratio on the confirming half."""

    subgroup: Subgroup
    evidence: float


def search(masks: Bools, is_bad: Bools, columns: Ints, min_rows: int) -> list[tuple[int, ...]]:
    """Find the conjunctions of conditions in which bad outcomes are most concentrated, by a beam search on bit sets.

    `masks` holds conditions by rows. `columns` numbers each condition's column, as a conjunction takes a column once.
    The subgroups that are returned have at least `min_rows` rows, and overlap little.
    """
    # The bad rows have words of their own, so that they can be counted apart from the rest.
    bad_words = _packed(masks[:, is_bad])
    words, boundary = np.hstack([bad_words, _packed(masks[:, ~is_bad])]), bad_words.shape[1]
    beam: list[tuple[int, ...]] = [()]
    scored: dict[tuple[int, ...], float] = {}
    for depth in range(1, MAX_DEPTH + 1):
        beam_words = np.array([np.bitwise_and.reduce(words[list(chosen)], axis=0) for chosen in beam])
        counts = np.array(
            [_shared_bits(beam_words[:, side], words[:, side]) for side in (slice(boundary), slice(boundary, None))]
        )
        for i, chosen in enumerate(beam):
            counts[:, i, np.isin(columns, columns[list(chosen)])] = 0
        sizes = counts.sum(0)
        evidence = np.where(
            sizes >= min_rows, log_likelihood_ratio(counts[0], sizes, int(is_bad.sum()), len(is_bad)), -np.inf
        )
        best = np.argsort(-evidence, axis=None, kind="stable")[: depth * MAX_CONSIDERED]
        found = {}
        for parent, condition in zip(*np.unravel_index(best, evidence.shape), strict=True):
            if np.isfinite(value := float(evidence[parent, condition])):
                found[tuple(sorted((*beam[parent], int(condition))))] = value
                if value > CONDITION_COST * depth and sizes[parent, condition] <= MAX_SHARE * len(is_bad):
                    scored[tuple(sorted((*beam[parent], int(condition))))] = value - CONDITION_COST * depth
        beam = _varied(list(found), columns)
        if not beam:
            break
    return _without_overlaps(sorted(scored, key=lambda chosen: -scored[chosen]), words)


def _shared_bits(first: NDArray[np.uint64], second: NDArray[np.uint64]) -> Floats:
    """How many bits each row of `first` has in common with each row of `second`."""
    shared = np.zeros((len(first), len(second)))
    for start in range(0, first.shape[1], WORDS_AT_ONCE):
        piece = slice(start, start + WORDS_AT_ONCE)
        block = np.ascontiguousarray(second[:, piece].T)
        for total, row in zip(shared, first[:, piece], strict=True):
            total += np.bitwise_count(block & row[:, None]).sum(axis=0, dtype=np.uint16)
    return shared


def _packed(masks: Bools) -> NDArray[np.uint64]:
    packed = np.packbits(masks, axis=1)
    return np.ascontiguousarray(np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8)))).view(np.uint64)


def _varied(ranked: list[tuple[int, ...]], columns: Ints) -> list[tuple[int, ...]]:
    """Choose the next beam. Ranges of the same columns differ little, so they may fill only a part of it."""
    seen: dict[frozenset[int], int] = {}
    beam = []
    for chosen in ranked:
        key = frozenset(columns[list(chosen)].tolist())
        seen[key] = seen.get(key, 0) + 1
        if seen[key] <= BEAM_WIDTH // 10:
            beam.append(chosen)
    return beam[:BEAM_WIDTH]


def _without_overlaps(ranked: list[tuple[int, ...]], words: NDArray[np.uint64]) -> list[tuple[int, ...]]:
    kept: dict[tuple[int, ...], NDArray[np.uint64]] = {}
    for chosen in ranked:
        rows = np.bitwise_and.reduce(words[list(chosen)], axis=0)
        size = np.bitwise_count(rows).sum()
        if all(
            np.bitwise_count(rows & other).sum() <= MAX_OVERLAP * min(size, np.bitwise_count(other).sum())
            for other in kept.values()
        ):
            kept[chosen] = rows
            if len(kept) == MAX_FOUND:
                break
    return list(kept)


def log_likelihood_ratio(bad: Floats, size: Floats, all_bad: int, everyone: int) -> Floats:
    """Score how much higher a rate is inside a subgroup than outside, by Kulldorff's (1997) statistic.

    The score is negative for a lower rate.
    """

    def fit(hits: Floats | int, among: Floats | int) -> Floats:
        return xlogy(hits, hits) + xlogy(among - hits, among - hits) - xlogy(among, among)

    gain = fit(bad, size) + fit(all_bad - bad, everyone - size) - fit(all_bad, everyone)
    return np.where(bad * everyone > size * all_bad, gain, -gain)


def candidates(
    data: DiagnosisData,
    matrix: Matrix,
    is_bad: Bools,
    target: SubgroupTarget,
    model: str | None,
    entities: Ints | None = None,
    among: list[int] | None = None,
) -> list[Candidate]:
    """Search one half of the rows for subgroups, and give each its figures and unadjusted p from the other half.

    Rows with one code in `entities` are one person's. They stay in one half, and count once toward the p. The
    conditions are on the columns `among`, or else on any.
    """
    confirming = holdout_rows(is_bad.astype(int), 0.5, data.config.seed, entities)
    if confirming.all() or not confirming.any():  # Too few people to divide.
        return []
    is_tested = confirming if entities is None else confirming & _one_row_each(entities, data.config.seed)
    searched = single_precision(matrix[~confirming])
    min_rows = max(MIN_ROWS, round(MIN_SHARE * len(searched)))
    by_column = ((data.features.encoders[i], searched[:, i]) for i in among or range(matrix.shape[1]))
    persons = np.arange(len(matrix)) if entities is None else entities
    conditions = [
        each
        for encoder, values in by_column
        for each in conditions_of(encoder, values, persons[~confirming], min_rows, ranges=True)
    ]
    if len(conditions) > MAX_CONDITIONS:
        conditions = [each for each in conditions if None in (each.low, each.high)]
    if not conditions or not is_bad.any():
        return []
    columns = np.array([data.position(condition.column) for condition in conditions])
    found = []
    for chosen in search(meets(data, searched, conditions), is_bad[~confirming], columns, min_rows):
        definition = tuple(conditions[i] for i in chosen)
        inside = meets(data, matrix, definition).all(0)
        if not are_many(persons[inside]) or not are_many(persons[~inside]):
            continue
        own, rest = is_bad[is_tested & inside], is_bad[is_tested & ~inside]
        evidence = float(
            log_likelihood_ratio(
                np.array(own.sum()), np.array(len(own)), int(is_bad[is_tested].sum()), int(is_tested.sum())
            )
        )
        p = 1.0
        if evidence > 0 and len(own) and len(rest):
            p = fisher_p(int(own.sum()), len(own), int(rest.sum()), len(rest))
        subgroup = Subgroup(
            model=model,
            target=target,
            conditions=definition,
            n=int(inside.sum()),
            share=float(inside.mean()),
            rate=data.rate(is_bad[confirming & inside]),
            others_rate=data.rate(is_bad[confirming & ~inside]),
            p=p,
        )
        found.append(Candidate(subgroup, evidence))
    return found


def _one_row_each(entities: Ints, seed: int) -> Bools:
    shuffled = np.random.default_rng(seed).permutation(len(entities))
    is_chosen = np.zeros(len(entities), bool)
    is_chosen[shuffled[np.unique(entities[shuffled], return_index=True)[1]]] = True
    return is_chosen


def confirmed(found: list[Candidate], confidence: float) -> tuple[Subgroup, ...]:
    """Keep the subgroups that hold after Holm's adjustment for every candidate: errors first, the strongest first."""
    adjusted = holm(np.array([candidate.subgroup.p for candidate in found]), len(found))
    ranked = sorted(
        zip(found, adjusted.tolist(), strict=True), key=lambda pair: (pair[0].subgroup.target, -pair[0].evidence)
    )
    return tuple(replace(candidate.subgroup, p=p) for candidate, p in ranked if p < 1 - confidence)
