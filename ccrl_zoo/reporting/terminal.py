"""Prints a document's tables."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from ccrl_zoo.reporting.document import Document
from ccrl_zoo.reporting.escaping import one_line
from ccrl_zoo.reporting.tables import WINNER, Cell, Table

_LABEL_WIDTH, _CELL_WIDTH = 24, 15
_PLAIN = str.maketrans("↑↓±†·\N{EN DASH}", "^v~!,-")  # one character each, so that columns stay aligned


def show(document: Document, tables: Sequence[Table]) -> None:
    console = Console(highlight=False)
    with console.capture() as capture:
        _print(console, document, tables)
    shown = capture.get() if console.encoding.startswith("utf") else capture.get().translate(_PLAIN)
    console.file.write(shown.encode(console.encoding, "replace").decode(console.encoding))


def _print(console: Console, document: Document, tables: Sequence[Table]) -> None:
    console.print(Text(one_line(document.title), "bold"), Text(one_line(document.summary)), sep="\n")
    for table in tables:
        console.print("", Text(table.title, "bold"), _grid(table, console.width), sep="\n")
    if tables:
        winner = f" * marks {WINNER}." if any(table.is_ranked for table in tables) else ""
        console.print(Text(f"\n{document.method}{winner}", "dim"))
    for flag in document.flags:
        console.print(Text(f"† {one_line(flag)}", "yellow"))


def _grid(table: Table, width: int) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    grid.add_column(overflow="fold")
    for heading in ("n", *(f"{column.heading}{column.arrow}" for column in table.columns)):
        grid.add_column(Text(one_line(heading)), justify="right", overflow="fold")
    gap = " " if _LABEL_WIDTH + _CELL_WIDTH * len(table.columns) <= width else "\n"
    for row in table.rows:
        entrant = row.entrant
        label = f"{'+ ' * bool(entrant.section)}{one_line(entrant.label)}{' †' * entrant.flagged}"
        grid.add_row(Text(label), f"{entrant.count:,}", *(_figure(cell, gap) for cell in row.cells))
    return grid


def _figure(cell: Cell, gap: str) -> Text:
    mean, margin = cell.shown()
    return Text.assemble((f"*{mean}", "bold") if cell.is_best else mean, (f"{gap}±{margin}" if margin else "", "dim"))
