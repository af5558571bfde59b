"""Reads CSV and TSV as spreadsheets and people write them. The header row says which separator is in use."""

import csv
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from ccrl_zoo.display import counted
from ccrl_zoo.errors import UserError
from ccrl_zoo.records.lines import MAX_TEXT_CHARACTERS, Lines
from ccrl_zoo.records.record import Record

_log = logging.getLogger(__name__)
_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # In a table of one column, commas and semicolons are text.
_FENCE = "```"  # Around a table that was copied from a chat or a README.
_HEADER_WITHIN = 20  # lines


def read_table(lines: Lines, wanted: Sequence[str]) -> Iterator[Record]:
    """The rows under the first line that names one of the `wanted` columns."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_CHARACTERS))
    separator, header = _find_header(lines, wanted)
    needed = 1 + min(place for place, name in enumerate(header) if _is_one_of(name, wanted))
    blank = 0
    for line in lines:
        if not line.replace(separator, "").strip() or line.strip() == _FENCE:
            blank += 1
            continue
        start = lines.number
        cells = _cells(line, lines, separator)
        if len(cells) < needed or any(cell.strip() for cell in cells[len(header) :]):
            raise lines.error(
                f"the row has {counted(len(cells), 'cell')} and the header has {len(header)}.\n"
                f'A text that holds {separator!r} or a line break must stand in "double quotes".',
                start,
            )
        yield Record(dict(zip(header, cells + [""] * len(header), strict=False)), lines.name, start)
    if blank:
        _log.warning(f"{lines.name}: skipped {counted(blank, 'empty row')}.")


def _find_header(lines: Lines, wanted: Sequence[str]) -> tuple[str, list[str]]:
    above: list[str] = []
    for line in islice(lines, _HEADER_WITHIN):
        for separator in _SEPARATORS:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
            if any(_is_one_of(cell, wanted) for cell in cells):
                if above:
                    _log.warning(f"{lines.name}: the header is on line {lines.number}; skipped what stands above it.")
                return separator if len(cells) > 1 else _NO_SEPARATOR, _column_names(cells, lines)
        if line.strip():
            above.append(line.strip())
    if not above:
        raise UserError(f"{lines.name} is empty.")
    raise UserError(
        f"{lines.name} has no column named {' or '.join(map(repr, wanted))}. Its first line is: {above[0][:200]}\n"
        "The first row must name the columns."
    )


def _is_one_of(name: str, wanted: Sequence[str]) -> bool:
    return name.casefold() in map(str.casefold, wanted)


def _column_names(cells: list[str], lines: Lines) -> list[str]:
    while not cells[-1]:
        cells.pop()
    names = [cell or f"column_{place}" for place, cell in enumerate(cells, 1)]
    name, count = Counter(map(str.casefold, names)).most_common(1)[0]
    if count > 1:
        raise lines.error(f"{count} columns are named '{name}'. Rename all but one.")
    return names


def _cells(line: str, lines: Lines, separator: str) -> list[str]:
    """The row that starts with `line`. A quoted cell may run on into the following lines."""
    start = lines.number
    try:
        return next(csv.reader(chain([line], lines), delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        if separator in ("\t", _NO_SEPARATOR) and lines.number == start:
            return line.removesuffix("\n").split(separator)  # Such files are often written without any quoting.
        raise lines.error(
            f"a quoted cell is not closed properly ({error}).\n"
            'Close it with ", and write a quotation mark inside it twice: "".',
            start,
        ) from error
