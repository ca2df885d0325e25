"""Measure bias in tabular data and models, rebalance the data, and gate CI on the result."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fairaudit.errors import FairauditError

if TYPE_CHECKING:
    from fairaudit.api.comparing import compare
    from fairaudit.api.diagnosing import explain, proxies
    from fairaudit.api.evaluating import evaluate
    from fairaudit.api.gating import gate
    from fairaudit.api.measuring import measure
    from fairaudit.api.rebalancing import rebalance
    from fairaudit.api.rendering import report
    from fairaudit.api.running import run
    from fairaudit.api.starting import init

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

# Each function is imported on first use: `measure` must not pay for scikit-learn, nor `--help` for Polars.
_MODULES = {
    "compare": "comparing",
    "evaluate": "evaluating",
    "explain": "diagnosing",
    "gate": "gating",
    "init": "starting",
    "measure": "measuring",
    "proxies": "diagnosing",
    "rebalance": "rebalancing",
    "report": "rendering",
    "run": "running",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'fairaudit' has no attribute {name!r}")
        return getattr(import_module(f"fairaudit.api.{_MODULES[name]}"), name)
