"""Scores that a user's file already holds: Coh-Metrix's own indices, or ratings."""

import math
import re

from ccrl_zoo.readability import INDICES
from ccrl_zoo.records.record import Record

_NO_VALUE = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "-"))
_SUMMARIES = frozenset(("total", "grand total", "sum", "mean", "average", "median", "sd", "std"))
_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def has_indices(record: Record) -> bool:
    return all(map(record.key, INDICES))


def indices_of(record: Record) -> dict[str, float | None]:
    """No index reaches a thousand, so a comma in one is always a decimal comma."""
    if missing := [index for index in INDICES if record.key(index) is None]:
        raise record.error(f"there is no column {', '.join(missing)}.\nAll of these are needed: {' '.join(INDICES)}")
    if (name := str(next(iter(record.fields.values()))).strip()).lower() in _SUMMARIES:
        raise record.error(f"'{name}' looks like a summary of the other rows.\nDelete the row, or rename the text.")
    return {index: _parsed(record, index) for index in INDICES}


def number_of(record: Record, column: str) -> float | None:
    """None for an empty cell."""
    if record.key(column) is None:
        raise record.error(f"there is no '{column}'. The row has: {', '.join(record.fields)[:300]}.")
    if _MAY_BE_THOUSANDS.fullmatch(cell := str(record.get(column)).strip()):
        raise record.error(
            f"'{column}' is {cell}, where the comma may mark thousands or decimals.\n"
            "Save the numbers with a decimal point and without thousands marks."
        )
    return _parsed(record, column)


def _parsed(record: Record, column: str) -> float | None:
    cell = str(record.get(column)).strip().replace("\N{MINUS SIGN}", "-")
    if cell.lower() in _NO_VALUE:
        return None
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise record.error(f"'{column}' must be a plain number or empty, not {cell[:60]}.")
    return number
