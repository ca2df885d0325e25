"""How like the real rows the synthetic ones are."""

from fairaudit.audit.result import MetricValue, Result
from fairaudit.config.entries import ConstraintKind


class RowConstraint(Result, frozen=True, kw_only=True):
    """A rule among columns that the real training rows keep, apart from so many `exceptions`.

    Attributes:
        columns: The determinant and its dependent; the lower and the higher; the result and its terms; or the column
            with empty cells and the one that says when.
        weights: The coefficients of a sum's terms, or the exponents of a product's.
        constant: What a sum adds, a product's factor, or the least gap of an order.
        is_together: Whether two columns are empty in just the same rows.
        is_added: Whether the config states it.
        is_enabled: Whether synthetic rows keep it.
    """

    kind: ConstraintKind
    columns: tuple[str, ...]
    weights: tuple[float, ...] = ()
    constant: float = 0.0
    is_together: bool = False
    exceptions: int = 0
    is_added: bool = False
    is_enabled: bool = True


class Resemblance(Result, frozen=True, kw_only=True):
    """Synthetic rows beside real rows of the same cells. A similarity of 1 and a `detection_auc` of 0.5 are ideal.

    A copy equals a training row, and a near copy differs from one in at most one column. `broken_constraints` is
    the share of rows that break any of the real rows' constraints, also one that is turned off.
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
    broken_constraints: MetricValue | None = None
    holdout_broken_constraints: MetricValue | None = None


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
