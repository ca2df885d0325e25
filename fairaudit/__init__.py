"""Measure bias in tabular data and models, rebalance the data, and gate CI on the result."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fairaudit.errors import FairauditError

if TYPE_CHECKING:
    from fairaudit.api.compare import compare
    from fairaudit.api.evaluate import evaluate
    from fairaudit.api.explain import explain
    from fairaudit.api.gate import gate
    from fairaudit.api.init import init
    from fairaudit.api.measure import measure
    from fairaudit.api.proxies import proxies
    from fairaudit.api.rebalance import rebalance
    from fairaudit.api.report import report
    from fairaudit.api.run import run

__version__ = "0.1.0"
__all__ = [
    "FairauditError",
    "compare",
    "evaluate",
    "explain",
    "gate",
    "init",
    "measure",
    "proxies",
    "rebalance",
    "report",
    "run",
]

if not TYPE_CHECKING:
    # Each function is imported on first use: `measure` must not pay for scikit-learn, nor `--help` for Polars.
    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'fairaudit' has no attribute {name!r}")
        return getattr(import_module(f"fairaudit.api.{name}"), name)
