"""The one error that fairaudit raises for bad input, and the phrases its messages share."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

BAD_INPUT = 2  # The exit code of a command that raises the error.
LISTED_VALUES = 12
QUOTED_LENGTH = 60
_LOGIN = re.compile(r"(?<![^\s'\"])[^\s:'\"]*:\S*(?=@)|(?i:(?<=password=)|(?<=pwd=)|(?<=user=))[^\s;&]+")


class FairauditError(Exception):
    """Raised for bad input, with a message that a user can act on.

    What is wrong and where (`problem`), and what to do about it (`fix`).
    """

    def __init__(self, problem: str, fix: str = "") -> None:
        problem = _without_logins(problem)
        super().__init__(problem, fix)
        self.problem = problem
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.problem} {self.fix}".strip()


def _without_logins(text: str) -> str:
    """A mistyped connection string is taken for a file's name or a value, and must not be shown or logged."""
    return _LOGIN.sub("***", text)


def raise_together(problems: list[str]) -> None:
    """Raise one error that lists every problem, if there is any."""
    unique = list(dict.fromkeys(problems))
    if len(unique) == 1:
        raise FairauditError(unique[0])
    if unique:
        raise FairauditError(f"{len(unique)} problems:\n" + "\n".join(f"- {problem}" for problem in unique))


def quoted(value: object) -> str:
    """A user's value as a message shows it: in quotes, shortened, and without any login."""
    text = _without_logins(str(value)[: 20 * QUOTED_LENGTH])
    return repr(text if len(text) <= QUOTED_LENGTH else text[:QUOTED_LENGTH] + "...")


def first_line(error: BaseException) -> str:
    """What another program's error says, as one sentence of a message."""
    line = next(iter(str(error).strip().splitlines()), type(error).__name__)
    return line if line.endswith((".", "?", "!")) else f"{line.rstrip(':')}."


def listing(values: Iterable[object], most: int = LISTED_VALUES) -> str:
    """Quote the first `most` values for a message, and say how many more there are."""
    everything = list(values)
    shown = ", ".join(quoted(value) for value in everything[:most]) or "none"
    return shown if len(everything) <= most else f"{shown} and {len(everything) - most:,} more"


def suggestion(name: str, known: Iterable[str]) -> str:
    """Name the nearest known word, or list them all when none is near."""
    by_folded = {word.casefold(): word for word in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {quoted(by_folded[nearest[0]])}?"
    return f"Choose from {listing(by_folded.values(), 20)}."
