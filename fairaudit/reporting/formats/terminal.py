"""Draws a report for a terminal."""

from collections.abc import Iterator, Sequence
from io import StringIO
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from fairaudit.reporting.blocks import Block, Heading, Paragraph, TableBlock, Tone
from fairaudit.reporting.document import opening, rationale, sections, summary
from fairaudit.reporting.reports import Report
from fairaudit.text import printable

WIDTH = 80
GAP = 2
NAME_WIDTH = 22
STYLES: dict[Tone, str] = {"plain": "", "good": "green", "bad": "red", "unsure": "yellow", "quiet": "dim"}


def render_terminal(report: Report, *, width: int = WIDTH, colour: bool = False) -> str:
    """The report as text that fits `width` columns."""
    output = StringIO()
    plain: dict[str, Any] = {"emoji": False, "markup": False, "highlight": False}
    console = Console(
        file=output, width=width, force_terminal=colour, color_system="standard" if colour else None, **plain
    )
    for part in _parts(report, width):
        console.print(part)
    return "".join(line.rstrip() + "\n" for line in output.getvalue().rstrip().splitlines())


def _text(text: str, style: str = "") -> Text:
    """Users' words never reach rich as a plain string, which it would read as markup."""
    return Text(printable(text), style, overflow="fold")


def _parts(report: Report, width: int) -> Iterator[RenderableType]:
    yield _text(report.source, "bold")
    yield from (_text(paragraph.text, STYLES[paragraph.tone]) for paragraph in (*opening(report), *rationale(report)))
    every = sections(report)
    for section in every:
        blocks: list[Block] = [Heading(section.title)] if len(every) > 1 else []
        for block in (*blocks, *section.findings, *section.details):
            yield Text()
            yield from _draw(block, width)
    # Last, since the end is what stays on the screen.
    for block in summary(every):
        yield Text()
        yield from _draw(block, width)


def _draw(block: Block, width: int) -> Iterator[RenderableType]:
    if isinstance(block, Heading):
        yield _text(f"{'=' if block.level == 2 else '-'}" * 2 + f" {block.text}", "bold")
    elif isinstance(block, Paragraph):
        yield _text(block.text, STYLES[block.tone])
    else:
        yield _text(block.title, "bold")
        yield from (_table(block, columns) for columns in _fitting_columns(block, width))
        yield from (_text(note, STYLES["quiet"]) for note in block.notes)


def _widths(block: TableBlock) -> list[int]:
    """A title may wrap between its words; a figure may not."""
    full = [row.cells for row in block.rows if len(row.cells) > 1]
    return [
        max(cell_len(printable(text)) for text in [*title.split(), "", *(cells[i] for cells in full)])
        for i, title in enumerate(block.header)
    ]


def _fitting_columns(block: TableBlock, width: int) -> Iterator[list[int]]:
    """A table that is too wide is drawn in parts, each with the text columns."""
    widths = _widths(block)
    names = list(range(block.text_columns))
    room = width - sum(min(widths[i], NAME_WIDTH) + GAP for i in names) + GAP
    part: list[int] = []
    for i in range(block.text_columns, len(widths)):
        if part and sum(widths[column] + GAP for column in (*part, i)) > room:
            yield names + part
            part = []
        part.append(i)
    yield names + part


def _table(block: TableBlock, columns: Sequence[int]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    widths = _widths(block)
    for i in columns:
        if i < block.text_columns:
            table.add_column(_text(block.header[i]), overflow="fold")
        else:
            table.add_column(
                _text(block.header[i]), justify="right", width=min(widths[i], 40), overflow="fold", no_wrap=False
            )
    is_nested = any(len(row.cells) == 1 for row in block.rows)
    for row in block.rows:
        if len(row.cells) == 1:
            table.add_row(_text(row.cells[0], "bold"))
        else:
            first, *rest = (_text(row.cells[i]) for i in columns)
            table.add_row(Padding(first, (0, 0, 0, int(is_nested))), *rest, style=STYLES[row.tone])
    return table
