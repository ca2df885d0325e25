"""How well scores rank people."""

import numpy as np

from fairaudit.audit.metric import Estimate, Metric
from fairaudit.audit.samples import distributions
from fairaudit.audit.study import Study
from fairaudit.stats.distribution import area_under_curve, auc_interval


def _auc(study: Study) -> Estimate:
    score, label = study.observations.score, study.observations.label
    assert score is not None and label is not None
    flags = label.flags()
    pairs = zip(distributions(study, score, flags == 1), distributions(study, score, flags == 0), strict=True)
    rows = [(*area_under_curve(good, bad), good.effective_size, bad.effective_size) for good, bad in pairs]
    area, variance, positives, negatives = np.array(rows).T
    reasons = (
        (positives == 0, "the group has no favorable labels"),
        (negatives == 0, "the group has no unfavorable labels"),
    )
    return Estimate(area, *auc_interval(area, variance, positives, negatives, study.z), reasons)


METRICS = (
    Metric(
        "auc", "AUC", "rate", "own", "label score", _auc,
        formula="the area under the ROC curve",
        meaning="The chance that a person whose label is good scores better than one whose label is bad.",
        source="DeLong et al. (1988) and Newcombe (2006) for the interval", better="higher is better",
    ),
)  # fmt: skip
