"""The result of rebalancing."""

from fairaudit.audit.result import Result, Values, group_name
from fairaudit.models.result import Evaluation


class Cell(Result, frozen=True, kw_only=True):
    """`wanted` rows were planned; that is also how many real ones would have to be collected instead."""

    values: Values
    label: str
    favorable: bool
    real: int
    synthetic: int
    wanted: int

    @property
    def name(self) -> str:
        return f"{group_name(self.values.values())}, {self.label}"


class BeforeAfter(Result, frozen=True, kw_only=True):
    name: str
    before: Evaluation
    after: Evaluation
