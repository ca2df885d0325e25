"""Tells a row of units, a last row of totals and a footnote from a person. In doubt, a row is a person."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from fairaudit.errors import quoted
from fairaudit.input_checks import InputCheck, note
from fairaudit.number_reading import read_numbers
from fairaudit.numerals import is_number
from fairaudit.spelling import NOT_RECORDED, TRUTH, value_key

TOTALS = "rows of totals"
TOTAL = re.compile(r"((grand|sub) ?)?(totals?|totale|totaal|sum|summe|gesamt|overall|all [^\W\d]+)\s*:?", re.IGNORECASE)
# Such as `years`, `%`, `[EUR]` or `kg/m2`, but not `<18` or `40 hours`.
_UNIT = re.compile(r"[^\d]{1,20}[23]?[)\]]?")
_BRACKETED = re.compile(r"\(.+\)|\[.+\]")
MIN_ROWS = 3
FOOTNOTES = "footnotes"
MAX_FOOTNOTES = 20
_NOTE_LABEL = re.compile(
    r"\W*((data )?sources?|(foot)?notes?|n\.?b\.?|quellen?|hinweis|anmerkung|fuentes?|fonte|notas?|bron)\s*:",
    re.IGNORECASE,
)
_NOTE_MARK = re.compile(r"[*†‡©¹²³] ?[^\W\d]{3}|([*†‡©#]+|[(\[]\w[)\]])\s*\w+\W+\w")

TextRow = Sequence[str]


def is_units(row: TextRow, below: Iterable[TextRow]) -> bool:
    """Whether the row has words where every other has numbers, and says nothing that a person's row would."""
    if _is_dashes(row):  # "No unit", or the rule that some database clients draw.
        return not any(_is_dashes(other) for other in below)
    cells = {i: cell.strip() for i, cell in enumerate(row) if _is_recorded(cell)}
    if not cells or not all(_UNIT.fullmatch(cell) and not is_number(cell) for cell in cells.values()):
        return False
    if any(value_key(cell) in TRUTH for cell in cells.values()):
        return False  # A `yes` among ones and zeros.
    others = list(below)
    if len(others) < MIN_ROWS or len(row) != len(others[0]):
        return False
    over_text = [i for i in cells if not _holds_numbers(others, i)]
    return len(over_text) < len(cells) and all(
        _BRACKETED.fullmatch(cells[i]) and cells[i] not in _column(others, i) for i in over_text
    )


def may_be_footer(row: TextRow) -> bool:
    """Whether a last row could be totals or a footnote, before any other row is looked at."""
    cells = [cell.strip() for cell in row if _is_recorded(cell)]
    return bool(cells) and bool(TOTAL.fullmatch(cells[0]) or is_footnote(row, [], is_own_line=len(row) == 1))


def is_footnote(row: TextRow, above: Sequence[TextRow], *, is_own_line: bool = False) -> bool:
    """Whether a row under the table is a source line or a footnote, given some rows `above` it.

    It needs a label such as `Source:` or a mark such as `*`, unless it `is_own_line`: a whole line without separators.
    """
    text, is_alone = row[0].strip(), not "".join(row[1:]).strip()
    for start in (_NOTE_LABEL, _NOTE_MARK) if is_alone else (_NOTE_LABEL,):
        if start.match(text) and not any(start.match(other[0].strip()) for other in above):
            return True
    return is_own_line and " " in text and not re.search(r"\t|[,;|]\S", text)


def read_footer(row: TextRow, above: Sequence[TextRow], skipped: Counter[str], checks: list[InputCheck]) -> bool:
    """Whether the last row is totals or a footnote, given some rows `above` it. It then counts as skipped."""
    if above and is_footnote(row, above) and not any(cell.strip() for cell in row[2:]):
        skipped[FOOTNOTES] += 1
        return True
    cells = [(i, cell.strip()) for i, cell in enumerate(row) if _is_recorded(cell)]
    if not cells or not TOTAL.fullmatch(cells[0][1]):
        return False
    (place, word), figures = cells[0], cells[1:]
    if (
        (len(above) >= MIN_ROWS or _are_sums(figures, above))
        and value_key(word) not in map(value_key, _column(above, place))
        and all(is_number(cell) for _, cell in figures)
        and (not figures or _holds_numbers(above, place) or any(_is_no_value(cell, above, i) for i, cell in figures))
    ):
        skipped[TOTALS] += 1
        return True
    message = f"The last row starts with {quoted(word)}, and is read as data."
    checks.append(note("possible_totals", message, fix="Remove it if it holds totals.", mentions="any_values"))
    return False


def _are_sums(figures: Sequence[tuple[int, str]], above: Sequence[TextRow]) -> bool:
    """Whether each figure is exactly the sum of the two or more numbers above it."""
    columns = [read_numbers([cell, *_column(above, i)]) for i, cell in figures]
    return bool(columns) and all(len(parts) > 1 and total == sum(filter(None, parts)) for total, *parts in columns)


def _is_no_value(cell: str, above: Sequence[TextRow], index: int) -> bool:
    """Whether the number stands under words, or is as large as the sum of the numbers above it."""
    texts = _column(above, index)
    *read, total = read_numbers([*texts, cell])
    numbers = [number for number in read if number is not None]
    if not numbers:
        return bool(texts)
    return total is not None and total > max(numbers) > 0 and total >= 0.99 * sum(numbers)


def _is_dashes(row: TextRow) -> bool:
    return not "".join(row).strip("- \t")


def _is_recorded(cell: str) -> bool:
    return bool(cell.strip()) and value_key(cell) not in NOT_RECORDED


def _column(rows: Sequence[TextRow], index: int) -> list[str]:
    return [row[index].strip() for row in rows if _is_recorded(row[index])]


def _holds_numbers(rows: Sequence[TextRow], index: int) -> bool:
    """Whether the column holds numbers or dates, and nothing else."""
    texts = _column(rows, index)
    return bool(texts) and all(is_number(text) or re.match(r"\d+[-/.]\d+[-/.]\d", text) for text in texts)
