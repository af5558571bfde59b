"""A table of estimates, whatever it compares and whichever format shows it."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ccrl_zoo.reporting.columns import Column
from ccrl_zoo.reporting.statistics import Estimate, Sample, difference, estimate, winner

MISSING = "\N{EN DASH}"
WINNER = "the row, if any, whose lead over every other has an interval that excludes zero"
Scores = Mapping[str, Sample]


@dataclass(frozen=True)
class Entrant:
    """What one row is about: a group of runs, an untrained model or a set of answers."""

    label: str
    scores: Scores
    count: int
    """Of its seeds or answers."""
    baseline: Scores = field(default_factory=dict)
    """What its changes are measured from."""
    section: str = ""
    flagged: bool = False
    samples_per_prompt: int | None = None


@dataclass(frozen=True)
class Cell:
    column: Column
    digits: int
    value: Estimate | None
    change: Estimate | None
    is_best: bool

    def shown(self, *, change: bool = False) -> tuple[str, str]:
        """The mean and its margin, as text."""
        found = self.change if change else self.value
        if found is None:
            return MISSING, ""
        margin = "" if found.margin is None else f"{found.margin:.{self.digits}f}"
        return f"{found.mean:{'+' if change else ''}z.{self.digits}f}", margin

    @property
    def verdict(self) -> str:
        """Empty unless the change's interval excludes zero."""
        if not (self.change and self.change.sign):
            return ""
        return {1: "better", -1: "worse", 0: "changed"}[self.change.sign * self.column.direction]


@dataclass(frozen=True)
class Row:
    entrant: Entrant
    cells: list[Cell]
    opens_section: bool

    @property
    def has_changes(self) -> bool:
        return any(cell.change for cell in self.cells)


@dataclass(frozen=True)
class Table:
    name: str
    """Of its files."""
    title: str
    note: str
    columns: list[Column]
    rows: list[Row]
    is_ranked: bool
    baseline: str = ""
    """Given where the table has a baseline and a method of its own, and not its document's."""

    @property
    def number(self) -> int | None:
        """Of the paper's table whose layout it has."""
        found = re.match(r"table(\d)", self.name)
        return int(found[1]) if found else None

    @property
    def has_changes(self) -> bool:
        return any(row.has_changes for row in self.rows)

    @property
    def glossary(self) -> str:
        return " ".join(f"{column.heading}: {column.about}." for column in self.columns if column.about)

    def records(self) -> Iterator[dict[str, Any]]:
        """The rows as unrounded data."""
        for row in self.rows:
            entrant = row.entrant
            record: dict[str, Any] = {"label": entrant.label, "n": entrant.count, "flagged": entrant.flagged}
            record["samples_per_prompt"] = entrant.samples_per_prompt
            for cell in row.cells:
                name = cell.column.name
                record |= _fields(name, cell.value) | _fields(f"{name}_change", cell.change)
                record[f"{name}_best"] = cell.is_best
            yield record


def tabulate(
    name: str,
    title: str,
    columns: Sequence[Column],
    entrants: Sequence[Entrant],
    *,
    ranked: bool,
    note: str = "",
) -> list[Table]:
    """The table of those `columns` that have values; no table if none has. Only a `ranked` one marks winners."""
    kept = [column for column in columns if any(entrant.scores.get(column.name) for entrant in entrants)]
    if not kept:
        return []
    by_column = [_cells(column, entrants, ranked) for column in kept]
    above = ["", *(entrant.section for entrant in entrants)]
    rows = [
        Row(entrant, [cells[place] for cells in by_column], entrant.section != above[place])
        for place, entrant in enumerate(entrants)
    ]
    return [Table(name, title, note, kept, rows, ranked and len(rows) > 1)]


def score_names(entrants: Sequence[Entrant]) -> list[str]:
    return list(dict.fromkeys(name for entrant in entrants for name in entrant.scores))


def _cells(column: Column, entrants: Sequence[Entrant], ranked: bool) -> list[Cell]:
    samples = [entrant.scores.get(column.name, {}) for entrant in entrants]
    baselines = [entrant.baseline.get(column.name) for entrant in entrants]
    values = [estimate(sample.values()) if sample else None for sample in samples]
    digits = _three_significant(values) if column.digits is None else column.digits
    best = winner(samples, column.direction) if ranked else None
    return [
        Cell(column, digits, value, difference(sample, baseline) if sample and baseline else None, place == best)
        for place, (sample, baseline, value) in enumerate(zip(samples, baselines, values, strict=True))
    ]


def _three_significant(values: Sequence[Estimate | None]) -> int:
    largest = max(abs(value.mean) for value in values if value) or 1.0
    return min(max(2 - math.floor(math.log10(largest)), 0), 8)


def _fields(name: str, found: Estimate | None) -> dict[str, float | None]:
    low, high = found.bounds if found else (None, None)
    return {name: found.mean if found else None, f"{name}_low": low, f"{name}_high": high}
