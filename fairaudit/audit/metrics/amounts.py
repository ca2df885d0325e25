"""Pay, prices and a regression's output."""

import numpy as np

from fairaudit.audit.adjustment import adjusted_gaps, control_overlap
from fairaudit.audit.group_samples import distributions, moments
from fairaudit.audit.group_stats import Study
from fairaudit.audit.metric import Estimate, Metric, Reasons, gap_between, versus_estimate
from fairaudit.stats.arrays import Floats, divide
from fairaudit.stats.means import Moments, squares_interval, t_interval, t_p, welch

NO_AMOUNTS = "the group has no amounts"
ONE_PERSON = "it would show one person's own figure"
WELCH = "Welch (1947)"


def _shown(found: Moments) -> Floats:
    return np.where(np.isnan(found.variance), np.nan, found.mean)


def mean_estimate(study: Study, found: Moments, if_empty: str = NO_AMOUNTS) -> Estimate:
    limits = t_interval(found.mean, found.error, found.size - 1, study.confidence)
    return Estimate(_shown(found), *limits, ((found.size == 0, if_empty), (found.size > 0, ONE_PERSON)))


def _amounts(study: Study) -> Moments:
    assert study.observations.amount is not None
    return moments(study, study.observations.amount)


def _sides(study: Study) -> tuple[Moments, Moments, Reasons]:
    own = study.once(_amounts)
    reference = Moments(*(study.of_reference(array) for array in own))
    reasons = (
        (own.size == 0, NO_AMOUNTS),
        (np.isnan(own.variance), ONE_PERSON),
        (np.isnan(reference.variance), "the reference group has fewer than two amounts"),
    )
    return own, reference, reasons


def _mean_difference(study: Study) -> Estimate:
    own, reference, reasons = _sides(study)
    value = _shown(own) - _shown(reference)
    limits = t_interval(value, *welch(own.error, own.size, reference.error, reference.size), study.confidence)
    return versus_estimate(study, value, *limits, reasons)


def _mean_ratio(study: Study) -> Estimate:
    own, reference, reasons = _sides(study)
    value = np.where((own.mean > 0) & (reference.mean > 0), divide(_shown(own), _shown(reference)), np.nan)
    relative = welch(divide(own.error, own.mean), own.size, divide(reference.error, reference.mean), reference.size)
    with np.errstate(over="ignore"):
        low, high = np.exp(t_interval(np.log(value), *relative, study.confidence))
    return versus_estimate(study, value, low, high, (*reasons, (np.isnan(value), "a mean is not above 0")))


def _welch_p(study: Study) -> Estimate:
    own, reference, reasons = _sides(study)
    error, degrees = welch(own.error, own.size, reference.error, reference.size)
    value = np.where(study.is_within_reference, np.nan, t_p(divide(own.mean - reference.mean, error), degrees))
    more = ((study.is_within_reference, "the group is the reference"), (error == 0, "the amounts do not vary"))
    return Estimate(value, reasons=(*reasons, *more))


def _standardized(study: Study) -> Estimate:
    own, reference, reasons = _sides(study)
    degrees = own.size + reference.size - 2
    pooled = np.sqrt(divide((own.size - 1) * own.variance + (reference.size - 1) * reference.variance, degrees))
    value = divide(own.mean - reference.mean, pooled)
    error, welch_degrees = welch(own.error, own.size, reference.error, reference.size)
    error = np.sqrt(divide(error, pooled) ** 2 + divide(value**2, 2 * degrees))
    limits = t_interval(value, error, welch_degrees, study.confidence)
    return versus_estimate(study, value, *limits, (*reasons, (pooled == 0, "the amounts do not vary")))


def _median(study: Study) -> Estimate:
    assert study.observations.amount is not None
    found = study.once(_amounts)
    # The ranks around the middle within which the median lies; with few people they reach past the ends.
    reach = np.nan_to_num(divide(study.z * np.sqrt(found.size) / 2 + 0.25, found.size), nan=1)
    samples = zip(distributions(study, study.observations.amount), reach, strict=True)
    value, low, high = np.array([sample.quantiles(0.5 + np.array([0, -far, far])) for sample, far in samples]).T
    low, high = (np.where(reach < 0.5, limit, np.nan) for limit in (low, high))
    return Estimate(np.where(np.isnan(found.variance), np.nan, value), low, high, mean_estimate(study, found).reasons)


def _adjusted_gap(study: Study) -> Estimate:
    gap, variance, degrees = adjusted_gaps(study)
    _, _, reasons = _sides(study)
    value = np.where(np.isnan(study.once(_amounts).variance), np.nan, gap)
    apart = (np.isnan(value), "the controls alone tell the group from the reference, or too few have them")
    return versus_estimate(
        study, value, *t_interval(value, np.sqrt(variance), degrees, study.confidence), (*reasons, apart)
    )


def _control_overlap(study: Study) -> Estimate:
    value = control_overlap(study)
    too_few = "the group or the reference has fewer than two people with an amount and every control"
    return Estimate(value, reasons=((np.isnan(value), too_few),))


def _errors(study: Study) -> Floats:
    predicted, actual = study.observations.predicted_amount, study.observations.amount
    assert predicted is not None and actual is not None
    return predicted - actual


def _mean_error(study: Study) -> Estimate:
    return mean_estimate(study, moments(study, _errors(study)))


def _absolute_error(study: Study) -> Estimate:
    estimate = mean_estimate(study, moments(study, np.abs(_errors(study))))
    assert estimate.low is not None
    return estimate._replace(low=np.maximum(estimate.low, 0))


def _root_squared_error(study: Study) -> Estimate:
    found = moments(study, _errors(study) ** 2)
    value, low, high = np.sqrt(np.maximum([_shown(found), *squares_interval(found, study.confidence)], 0))
    return Estimate(value, low, high, mean_estimate(study, found).reasons)


def _mean_prediction(study: Study) -> Estimate:
    assert study.observations.predicted_amount is not None
    return mean_estimate(study, moments(study, study.observations.predicted_amount))


METRICS = (
    Metric(
        "mean", "Mean", "amount", "own", "amount", lambda study: mean_estimate(study, study.once(_amounts)),
        formula="the mean amount", meaning="The group's average.", source="Student's t interval",
    ),
    Metric(
        "median", "Median", "amount", "own", "amount", lambda study: study.once(_median),
        formula="the middle amount", meaning="Half of the group has less, and half more.",
        source="Order statistics for the interval",
    ),
    Metric(
        "mean_difference", "Mean difference", "difference", "versus", "amount", _mean_difference,
        formula="mean - the reference's", meaning="The raw gap, in the outcome's units.", source=WELCH,
    ),
    Metric(
        "mean_ratio", "Mean ratio", "ratio", "versus", "amount", _mean_ratio,
        formula="mean / the reference's", meaning="What the group gets for each 1 that the reference gets.",
        source=f"{WELCH}, on the log scale",
    ),
    Metric(
        "median_difference", "Median difference", "difference", "versus", "amount", gap_between(_median),
        formula="median - the reference's", meaning="The gap between the two typical people.",
        source="Zou and Donner (2008) for the interval",
    ),
    Metric(
        "standardized_mean_difference", "Std. difference", "difference", "versus", "amount", _standardized,
        formula="mean difference / the pooled standard deviation of the group and the reference (Cohen's d)",
        meaning="The gap in pooled standard deviations of the group and the reference.", source="Cohen (1988)",
    ),
    Metric(
        "welch_p", "Welch p", "p", "versus", "amount", _welch_p,
        formula="Welch's t test against the reference, two-sided",
        meaning="How often chance alone would give so wide a gap in means.", source=WELCH,
        has_interval=False, is_inference=True,
    ),
    Metric(
        "adjusted_gap", "Adjusted gap", "difference", "versus", "amount control", _adjusted_gap,
        formula="the group's coefficient in one least squares fit of the amount "
        "on the attribute's groups and the controls",
        meaning="The gap between people who are alike in the controls, in the outcome's units.",
        source="MacKinnon and White (1985) for the robust (HC3) interval",
    ),
    Metric(
        "control_overlap", "Overlap in controls", "rate", "versus", "amount control", _control_overlap,
        formula="the unscaled variance of the group's coefficient without the controls / that with them",
        meaning="The share of the comparison's information that is left after adjusting. "
        "Near 0, the controls almost tell the group from the reference.",
        source="The reciprocal of a variance inflation factor", has_interval=False,
    ),
    Metric(
        "mean_prediction", "Mean prediction", "amount", "own", "amount regression",
        lambda study: study.once(_mean_prediction),
        formula="the mean predicted amount", meaning="What the model gives the group on average.",
        source="Student's t interval", peers=("mean_prediction", "", "", ""),
    ),
    Metric(
        "mean_prediction_difference", "Prediction gap", "difference", "versus", "amount regression",
        gap_between(_mean_prediction), formula="mean prediction - the reference's",
        meaning="The gap in what the model gives.", source="Zou and Donner (2008) for the interval",
    ),
    Metric(
        "mean_error", "Mean error", "difference", "own", "amount regression", _mean_error,
        formula="the mean of prediction - amount", meaning="Below 0, the model gives the group too little.",
        source="Student's t interval",
    ),
    Metric(
        "mean_absolute_error", "MAE", "amount", "own", "amount regression", lambda study: study.once(_absolute_error),
        formula="the mean of abs(prediction - amount)", meaning="How far off the model is for the group, on average.",
        source="Student's t interval", better="lower is better",
    ),
    Metric(
        "mean_absolute_error_difference", "MAE difference", "difference", "versus", "amount regression",
        gap_between(_absolute_error), formula="mean absolute error - the reference's",
        meaning="Above 0, the model is less exact for the group.", source="Zou and Donner (2008) for the interval",
    ),
    Metric(
        "root_mean_squared_error", "RMSE", "amount", "own", "amount regression", _root_squared_error,
        formula="the root of the mean of (prediction - amount)^2",
        meaning="Like MAE, with more weight on large errors.",
        source="Student's t interval, on the log scale", better="lower is better",
    ),
)  # fmt: skip
