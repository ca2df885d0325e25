"""How the scikit-learn objects report trouble, as they have no report to put it in."""

from collections.abc import Iterator
from contextlib import contextmanager

from fairaudit.errors import FairauditError


class FairnessWarning(UserWarning):
    """A target was not met, or a figure is undefined. `warnings.simplefilter("error", FairnessWarning)` stops on it."""


class InputError(FairauditError, ValueError):
    """Bad input, as the ValueError that scikit-learn's users and tools expect."""


@contextmanager
def raising_value_errors() -> Iterator[None]:
    """Raise each of fairaudit's errors as an `InputError`. It also decorates a function."""
    try:
        yield
    except FairauditError as error:
        raise InputError(error.problem, error.fix) from error.__cause__
