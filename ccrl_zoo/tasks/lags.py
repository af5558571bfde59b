"""How likely a word is to come back after each lag, in texts or token sequences: Figures 1-6 of Lebiere and Best."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from ccrl_zoo.config import require_between
from ccrl_zoo.display import counted
from ccrl_zoo.errors import UserError
from ccrl_zoo.memory.activation import Floats
from ccrl_zoo.memory.corpus import Corpus, counting_facts, symbols, words
from ccrl_zoo.memory.lag_figures import LagFigures
from ccrl_zoo.memory.lags import FITTED_LAGS, Measure
from ccrl_zoo.memory.results import Results
from ccrl_zoo.records.lines import MAX_TEXT_CHARACTERS, STDIN, Lines
from ccrl_zoo.records.reading import Format, Records
from ccrl_zoo.records.record import Record
from ccrl_zoo.reporting.escaping import one_line
from ccrl_zoo.tasks import Job

MAX_BYTES = 500_000_000
MAX_GROUPS = 24
_SHOWN_LAGS = (1, 3, 10, 100)


class Unit(Enum):
    words = "lower-cased runs of letters"
    symbols = "whatever stands between spaces, such as token ids"


@dataclass
class Options:
    column: str = "text"
    """The column or key that holds each text, or a list of tokens."""
    format: Format | None = None
    """None goes by the file's extension."""
    unit: Unit = Unit.words
    by: str | None = None
    """A column whose values each get a curve: `step` in samples.jsonl, or `id` in a folder of texts."""
    max_lag: int = FITTED_LAGS
    measure: Measure = Measure.odds
    """Of the plots, the fits and every curve but the overall one, which is written in both."""
    counting: bool = False
    """Analyse the paper's counting facts, in place of an input."""

    def __post_init__(self) -> None:
        require_between("lags.max_lag", self.max_lag, FITTED_LAGS, 100_000)


class _Books(Records):
    """One text file may be a whole library, far past the length that can be scored as one text."""

    def _read(self, file: Path, kind: Format, lines: Lines) -> Iterator[Record]:
        if kind is not Format.txt or file == STDIN or file.stat().st_size <= MAX_TEXT_CHARACTERS:
            return super()._read(file, kind, lines)
        try:
            return iter([Record({"id": file.name, self._column: file.read_text("utf-8-sig")}, lines.name)])
        except UnicodeDecodeError as error:
            raise UserError(f"{file} is not UTF-8 text (byte {error.start:,}). Save it again as UTF-8.") from error


def run(job: Job[Options]) -> None:
    options, seed, records = job.options, job.config.seed, _records(job)
    results = Results(job.config, "lags", records.files if records else ())
    corpus, groups = _read(records, options) if records else (counting_facts(seed=seed), [])
    figures = LagFigures(corpus, max_lag=options.max_lag, measure=options.measure, groups=groups, seed=seed)
    summary = {"input": job.config.input, "seed": seed, **figures.summary()}
    _show(figures, summary)
    results.write(figures.rows(), summary, figures.panels())


def _records(job: Job[Options]) -> Records | None:
    source, options = job.config.input, job.options
    if bool(source) == options.counting:
        raise UserError("task=lags needs either input=FILE_OR_FOLDER or lags.counting=true.")
    if not source:
        return None
    records = _Books(Path(source).expanduser(), options.column, options.format)
    if (records.size or 0) > MAX_BYTES:
        raise UserError(f"{records.name} has over {MAX_BYTES // 10**6} MB. Analyse a part of it.")
    return records


def _read(records: Records, options: Options) -> tuple[Corpus, list[str]]:
    groups: list[str] = []
    names: set[str] = set()

    def sequences() -> Iterator[Iterable[str]]:
        for record in records:
            if options.by:
                groups.append(_group(record, options.by))
                names.add(groups[-1])
                if len(names) > MAX_GROUPS:
                    raise record.error(f"'{options.by}' has over {MAX_GROUPS} values. Choose another lags.by.")
            yield _tokens(record, options)

    corpus = Corpus.of(sequences())
    if not corpus.names:
        hint = " For numbers or token ids, add lags.unit=symbols." * (options.unit is Unit.words)
        raise UserError(f"There are no {options.unit.name} in {records.name}.{hint}")
    return corpus, groups


def _tokens(record: Record, options: Options) -> Iterable[str]:
    listed = record.get(options.column)
    if not isinstance(listed, list):
        return (words if options.unit is Unit.words else symbols)(record.text(options.column))
    if not set(map(type, listed)) <= {int, str}:
        raise record.error(f"a list in '{options.column}' may hold only whole numbers and texts.")
    return map(str, listed)


def _group(record: Record, column: str) -> str:
    if record.key(column) is None:
        raise record.error(f"there is no '{column}' for lags.by. The row has: {', '.join(record.fields)[:200]}.")
    return one_line(str(record.get(column)))


def _show(figures: LagFigures, summary: dict[str, Any]) -> None:
    headings = (*(f"Lag {lag}" for lag in _SHOWN_LAGS), "Peak", "d", "d_s", "t_s", "R2")
    numbers = (Column(name, justify="right", min_width=len(name)) for name in headings)
    table = Table(summary["measure"].capitalize(), *numbers, box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1), pad_edge=False)
    table.add_row("All", *_cells(figures.overall, summary["overall"]))
    table.add_row("Shuffled", *_cells(figures.shuffled, {**summary["shuffled"], "fit": None}))
    for name, curve in figures.groups.items():
        table.add_row(Text(name[:20]), *_cells(curve, summary["groups"][name]))
    console, texts = Console(highlight=False), summary["texts"]
    console.print(f"{summary['tokens']:,} tokens, {summary['distinct']:,} distinct, in {counted(texts, 'text')}")
    console.print(table)


def _cells(curve: Floats, described: dict[str, Any]) -> list[str]:
    odds = ["-" if math.isnan(curve[lag - 1]) else f"{curve[lag - 1]:.4f}" for lag in _SHOWN_LAGS]
    names, fit = ("decay", "inhibition_decay", "inhibition_scale", "r2"), described["fit"]
    return [*odds, str(described["peak"] or "-"), *(f"{fit[name]:.2f}" if fit else "-" for name in names)]
