"""Selection compared within departments, jobs or years."""

import numpy as np

from fairaudit.audit.group_stats import Study, row_masses
from fairaudit.audit.metric import Estimate, Metric, Reasons, pair_reasons, ratio_estimate, versus_estimate
from fairaudit.audit.metrics.outcomes import SELECTION
from fairaudit.audit.result import StrataCounts
from fairaudit.data.columns import MISSING
from fairaudit.errors import FairauditError
from fairaudit.stats.arrays import Floats, Ints, divide
from fairaudit.stats.significance import normal_p
from fairaudit.stats.strata import Strata

NEEDS = "decision strata"
MANTEL = "Mantel and Haenszel (1959)"
MAX_GROUPS_BY_STRATA = 5_000_000
MAX_KEPT_CELLS = 50_000


def _table(study: Study) -> Floats:
    """Units by strata by decision."""
    strata, decision = study.observations.strata, study.observations.decision
    assert strata is not None and decision is not None
    count, flags, masses = len(strata.levels), decision.flags(), row_masses(study.observations)
    if count * study.layout.size > MAX_GROUPS_BY_STRATA:
        raise FairauditError(
            f"{count:,} strata for {study.layout.size:,} groups is past the limit of {MAX_GROUPS_BY_STRATA:,} in all.",
            "Is --strata an identifier? Choose a coarser column, or group its numbers with --bins.",
        )
    joint = np.where(flags == MISSING, MISSING, strata.codes * 2 + flags)
    return study.layout.sum_rows(joint, 2 * count, masses[min(1, len(masses) - 1)])[:, 1:].reshape(-1, count, 2)


def _strata(study: Study) -> Strata:
    own = study.tally.proportion(SELECTION)
    # Weights are scaled to each group's effective size, so that they never inflate the sample.
    return _paired(study, study.once(_table) * np.nan_to_num(divide(own.effective_size, own.size))[:, None, None])


def counts_by_stratum(study: Study, units: Ints) -> dict[int, StrataCounts]:
    """The counts that the ratios within strata come from, for these units; or none, past MAX_KEPT_CELLS in all."""
    strata = study.once(_strata)
    if np.count_nonzero(strata.n1[units]) > MAX_KEPT_CELLS:
        return {}
    counts = {}
    for unit in units.tolist():
        present = np.flatnonzero(strata.n1[unit])
        selected, decided = (
            tuple(int(count) if count.is_integer() else count for count in table[unit, present].tolist())
            for table in (strata.x1, strata.n1)
        )
        counts[unit] = StrataCounts(strata=tuple(present.tolist()), selected=selected, decided=decided)
    return counts


def _paired(study: Study, table: Floats) -> Strata:
    hits, sizes = table[:, :, 1], table.sum(2)
    return Strata(hits, sizes, np.nan_to_num(study.of_reference(hits)), np.nan_to_num(study.of_reference(sizes)))


def _reasons(study: Study, otherwise: str) -> Reasons:
    strata = study.once(_strata)
    is_apart = np.asarray(~((strata.n1 > 0) & (strata.n0 > 0)).any(1))
    return (is_apart, "no stratum has both the group and the reference"), (~is_apart, otherwise)


def _test(study: Study, value: Floats, otherwise: str) -> Estimate:
    reasons = ((study.is_within_reference, "the group is the reference"), *_reasons(study, otherwise))
    return Estimate(np.where(study.is_within_reference, np.nan, value), reasons=reasons)


def _rate_ratio(study: Study) -> Estimate:
    reasons = _reasons(study, "the reference's rate is 0 in every stratum that has both")
    return versus_estimate(study, *study.once(_strata).rate_ratio(study.z), reasons)


def _odds_ratio(study: Study) -> Estimate:
    return versus_estimate(
        study, *study.once(_strata).odds_ratio(study.z), _reasons(study, "the odds ratio is infinite")
    )


def _demographic_disparity(study: Study) -> Estimate:
    # Shares of the two groups together, which scaling each group's weights apart would distort.
    return Estimate(_paired(study, study.once(_table)).demographic_disparity(), reasons=_reasons(study, ""))


def _uninformative(study: Study) -> Estimate:
    strata = study.once(_strata)
    return Estimate(((strata.total > 0) & ~strata.is_informative).sum(1).astype(float))


def _overlap(study: Study) -> Estimate:
    return Estimate(study.once(_strata).overlap(), reasons=pair_reasons(study, SELECTION))


def _reversal(study: Study) -> Estimate:
    product = (ratio_estimate(study, SELECTION).value - 1) * (_rate_ratio(study).value - 1)
    return _test(study, np.where(np.isnan(product), np.nan, product < -1e-12), "one of the two ratios is undefined")


METRICS = (
    Metric(
        "adjusted_disparate_impact", "Ratio within strata", "ratio", "versus", NEEDS, _rate_ratio,
        formula="the Mantel-Haenszel rate ratio", meaning="Disparate impact among people in the same stratum.",
        source=f"{MANTEL}; Greenland and Robins (1985) and Miettinen and Nurminen (1985) for the interval",
    ),
    Metric(
        "adjusted_odds_ratio", "Odds ratio within strata", "ratio", "versus", NEEDS, _odds_ratio,
        formula="the Mantel-Haenszel odds ratio",
        meaning="The group's odds of selection over the reference's, within strata.",
        source=f"{MANTEL}; Robins, Breslow and Greenland (1986) for the interval",
    ),
    Metric(
        "cmh_p", "CMH p", "p", "versus", NEEDS,
        lambda study: _test(study, normal_p(study.once(_strata).cmh_z()), "no stratum has both outcomes"),
        formula="the Cochran-Mantel-Haenszel test, without a continuity correction",
        meaning="How often chance alone would give so wide a gap within strata.",
        source=MANTEL, has_interval=False, is_inference=True,
    ),
    Metric(
        "breslow_day_p", "Breslow-Day p", "p", "versus", NEEDS,
        lambda study: _test(
            study, study.once(_strata).breslow_day_p(), "it needs two informative strata and a finite odds ratio"
        ),
        formula="the Breslow-Day test, without Tarone's correction",
        meaning="A small value says that the gap differs between strata, so one figure hides some.",
        source="Breslow and Day (1980)", has_interval=False, is_inference=True,
    ),
    Metric(
        "conditional_demographic_disparity", "Cond. disparity", "difference", "versus", NEEDS, _demographic_disparity,
        formula="the group's share of the refused - its share of the selected, among it and the reference; "
        "averaged over the strata by size",
        meaning="Above 0, the group is more common among the refused than among the selected, within strata.",
        source="Wachter, Mittelstadt and Russell (2021)", peers=("", "", "", "CDDL, CDDPL"), has_interval=False,
    ),
    Metric(
        "uninformative_strata", "Strata that tell nothing", "count", "versus", NEEDS, _uninformative,
        formula="strata with only one of the two groups, or only one outcome",
        meaning="These strata add no disparity.", source="This project", has_interval=False,
    ),
    Metric(
        "strata_overlap", "Overlap in strata", "rate", "versus", NEEDS, _overlap,
        formula="the sum over strata of n1 x n0 / (n1 + n0), over the same for all strata together, "
        "where n1 and n0 count the group and the reference",
        meaning="The share of the comparison's information that is left after adjusting. "
        "Near 0, the group and the reference are seldom in the same stratum.",
        source=f"{MANTEL} for the weights", has_interval=False,
    ),
    Metric(
        "strata_reversal", "Reversed", "flag", "versus", NEEDS, _reversal,
        formula="whether the pooled ratio and the ratio within strata lie on opposite sides of 1",
        meaning="Simpson's paradox: the pooled gap comes from which strata the groups are in.",
        source="Bickel, Hammel and O'Connell (1975)", has_interval=False,
    ),
)  # fmt: skip
