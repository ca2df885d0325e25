"""How like the real rows the synthetic ones are."""

from fairaudit.audit.result import MetricValue, Result


class Resemblance(Result, frozen=True, kw_only=True):
    """Synthetic rows beside real rows of the same cells. A similarity of 1 and a `detection_auc` of 0.5 are ideal.

    A copy equals a training row, and a near copy differs from one in at most one column.
    """

    rows: int
    detection_auc: MetricValue
    column_similarity: MetricValue
    pair_similarity: MetricValue
    exact_copies: MetricValue
    near_copies: MetricValue
    holdout_exact_copies: MetricValue
    holdout_near_copies: MetricValue
    columns: dict[str, float]
    least_similar_pair: tuple[str, ...]


class Quality(Result, frozen=True, kw_only=True):
    """The quality of the synthetic rows, and of the generator behind them.

    `added` describes the rows delivered. `generator` describes an unconditional sample, whose cells are in the
    proportions of the training rows. `utility_auc` is the holdout AUC of a model trained on that sample alone, and
    `real_auc` that of one trained on as many real rows.
    """

    added: Resemblance
    generator: Resemblance
    utility_auc: MetricValue
    real_auc: MetricValue
