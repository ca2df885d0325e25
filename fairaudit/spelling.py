"""When two spellings are one value."""

import re
import unicodedata
from collections.abc import Iterable

# In an outcome or a number these mean "not recorded". In a sensitive column they are ordinary groups.
NOT_RECORDED = frozenset(
    {"na", "n/a", "n.a", "nan", "null", "<na>", "\\n", "?", "-", "--", ".", "unknown", "missing"}
    | {"#n/a", "#value!", "#div/0!", "#ref!", "#name?", "#num!", "#null!"}
)
TRUTH = dict.fromkeys(("1", "true", "t", "yes", "y"), True) | dict.fromkeys(("0", "false", "f", "no", "n"), False)

_INVISIBLE = re.compile("[\x00\u200b\ufeff]")
_WHOLE_NUMBER = re.compile(r"[+-]?(0|[1-9]\d*)(\.0*|,00?)?")
_EXPONENT = re.compile(r"[+-]?\d+(\.\d*e[+-]?|e[+-])\d{1,3}")


def tidy(text: str) -> str:
    """Clean a value for display: no stray spaces, composed accents, and 2 for 2.0."""
    cleaned = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())
    if whole := _WHOLE_NUMBER.fullmatch(cleaned):
        return cleaned if not whole[2] else cleaned[: whole.start(2)]
    if _EXPONENT.fullmatch(cleaned.lower()):
        return f"{float(cleaned):.15g}"
    return cleaned


def value_key(text: str) -> str:
    """The key by which values are matched. It ignores spaces, letter case, character width and a final period."""
    folded = tidy(unicodedata.normalize("NFKC", text)).casefold()
    return folded.removesuffix(".") or folded


def value_keys(texts: Iterable[str]) -> frozenset[str]:
    """The `value_key` of each text, for comparing sets of values whatever their spelling."""
    return frozenset(value_key(text) for text in texts)


def words(name: str) -> list[str]:
    """The words of a column name such as `isLoanApproved` or `loan_status`."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def natural_order(text: str) -> tuple[int, float, str]:
    """Sorts numbers by size, and before words."""
    leading = re.match(r"-?\d+(\.\d+)?", text)
    return (0, float(leading[0]), text) if leading else (1, 0, text.casefold())
