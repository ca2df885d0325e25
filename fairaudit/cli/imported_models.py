"""Imports the estimators that `--model package.module:name` names. Only the command line may name code."""

import os
import sys
from functools import reduce
from importlib import import_module
from typing import Any

from fairaudit.config.entries import names_code
from fairaudit.errors import FairauditError, first_line, quoted, suggestion


def with_imported_models(typed: list[str]) -> list[Any]:
    """What was typed for `--model`, with each reference to code replaced by its estimator."""
    return [{"name": text, "estimator": _estimator(text)} if names_code(text) else text for text in typed]


def _estimator(reference: str) -> Any:
    module, _, name = reference.partition(":")
    if not all(part.isidentifier() for part in (*module.split("."), *name.split("."))):
        raise FairauditError(
            f"--model {quoted(reference)} is not of the form package.module:name.",
            "For `make` in credit/model.py, write credit.model:make.",
        )
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        found = reduce(_attribute, name.split("."), import_module(module))
        estimator = found() if isinstance(found, type) or (callable(found) and not hasattr(found, "fit")) else found
    except FairauditError:
        raise
    except (Exception, SystemExit) as error:  # An exit in the user's code must not become the gate's exit code.
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            raise FairauditError(
                f"--model {reference}: there is no module {quoted(module)}.",
                "Run fairaudit in the folder that holds it, or install it. Leave out the .py.",
            ) from error
        raise FairauditError(
            f"--model {reference} raised {type(error).__name__}: {first_line(error)}",
            "The module must import cleanly, and a function or class must need no arguments.",
        ) from error
    if not hasattr(estimator, "fit"):
        raise FairauditError(
            f"--model {reference} gives a {type(estimator).__name__}, not an estimator.",
            "Name a scikit-learn classifier, or a function or class that returns one.",
        )
    return estimator


def _attribute(holder: Any, name: str) -> Any:
    if not hasattr(holder, name):
        public = [each for each in dir(holder) if not each.startswith("_")]
        owner = getattr(holder, "__name__", type(holder).__name__)
        raise FairauditError(f"--model: {owner} has no {quoted(name)}.", suggestion(name, public))
    return getattr(holder, name)
