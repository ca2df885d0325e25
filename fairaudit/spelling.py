"""When two spellings are one value, and how people write numbers."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

# In an outcome or a number these mean "not recorded". In a sensitive column they are ordinary groups.
NOT_RECORDED = frozenset(
    {"na", "n/a", "n.a", "nan", "null", "<na>", "\\n", "?", "-", "--", ".", "unknown", "missing"}
    | {"#n/a", "#value!", "#div/0!", "#ref!", "#name?", "#num!", "#null!"}
)
TRUTH = dict.fromkeys(("1", "true", "t", "yes", "y"), True) | dict.fromkeys(("0", "false", "f", "no", "n"), False)

INFINITIES = {
    sign + word: -math.inf if sign in ("-", "\u2212") else math.inf
    for sign in ("", "+", "-", "\u2212")
    for word in ("inf", "infinity", "\u221e")
}
_INVISIBLE = re.compile("[\x00\u200b\ufeff]")
_WHOLE_NUMBER = re.compile(r"[+-]?(0|[1-9]\d*)(\.0*|,00?)?")
_EXPONENT = re.compile(r"[+-]?\d+(\.\d*e[+-]?|e[+-])\d{1,3}")
_DECORATION = re.compile("[$€£¥%'\u2019 ]")
_POINT_STYLE = re.compile(r"[+-]?(\d{1,3}(,\d{2,3})*,\d{3}|\d*)(\.\d*)?(e[+-]?\d+)?")
_COMMA_STYLE = re.compile(r"[+-]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?(e[+-]?\d+)?")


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


def read_numbers(texts: Sequence[str], *, decimal_comma: bool = False) -> list[float | None]:
    """Read one column's distinct values in the style that fits most of them. None marks what is no number.

    When both styles fit equally (`1,234`), `decimal_comma` decides.
    """
    bare = [_DECORATION.sub("", unicodedata.normalize("NFKC", text)).replace("\u2212", "-").lower() for text in texts]
    as_point = [_read(text, _POINT_STYLE, ",", ".") for text in bare]
    as_comma = [_read(text, _COMMA_STYLE, ".", ",") for text in bare]
    if as_point.count(None) == as_comma.count(None):
        return as_comma if decimal_comma and any("," in text for text in bare) else as_point
    return min(as_point, as_comma, key=lambda numbers: numbers.count(None))


def _read(text: str, style: re.Pattern[str], thousands: str, decimal: str) -> float | None:
    if not style.fullmatch(text) or re.match(r"[+-]?0" + re.escape(thousands), text):
        return None
    try:
        return float(text.replace(thousands, "").replace(decimal, "."))
    except ValueError:
        return None


def missing_codes(missing: frozenset[str]) -> list[float]:
    """Those spellings of an empty cell that are numbers, such as -999."""
    return [number for number in read_numbers(sorted(missing)) if number is not None]


def is_number(text: str) -> bool:
    """Whether the text is a number in any style that `read_numbers` knows."""
    return read_numbers([text.strip()])[0] is not None


def natural_order(text: str) -> tuple[int, float, str]:
    """Sorts numbers by size, and before words."""
    leading = re.match(r"-?\d+(\.\d+)?", text)
    return (0, float(leading[0]), text) if leading else (1, 0, text.casefold())
