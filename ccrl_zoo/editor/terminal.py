"""Scores as tables in a terminal, and a progress bar while they are computed."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Column, Table
from rich.text import Text

from ccrl_zoo.display import inert
from ccrl_zoo.editor.marking import Marking
from ccrl_zoo.editor.meanings import CAUTION, FEW_WORDS, REFERENCE, REWARDS, figure, readings, verdict
from ccrl_zoo.editor.overview import Overview
from ccrl_zoo.editor.scoring import COLUMNS, Scored
from ccrl_zoo.records.reading import Records

_NARROW_COLUMNS = ("ease", "RDFRE", "soft", "hard", "reward")
_WIDE = 150  # A terminal that has room for all nine indices.
_LONGEST_QUOTE = 300


def with_progress(texts: Iterable[Scored], records: Records) -> Iterator[Scored]:
    """A bar on standard error, from the second text on."""
    texts = iter(texts)
    first = list(islice(texts, 2))
    yield from first
    if len(first) < 2:
        return
    columns = (BarColumn(), TaskProgressColumn(), TextColumn("{task.fields[count]:,} texts"), TimeRemainingColumn())
    with Progress("Scoring", *columns, console=Console(stderr=True), redirect_stdout=False) as progress:
        count = len(first)
        task = progress.add_task("", total=records.size, count=count)
        for count, text in enumerate(texts, len(first) + 1):
            progress.update(task, completed=records.position, count=count)
            yield text
        progress.update(task, total=1, completed=1)


def show(overview: Overview, console: Console) -> None:
    if overview.count == 1:
        _show_one(overview.first[0], console)
    else:
        _show_many(overview, console)
    if overview.unscorable:
        console.print(_one_line(overview.unscorable, console), style="yellow", soft_wrap=True)
    if "ease" in overview.means:
        console.print(CAUTION, style="dim")


def _show_one(text: Scored, console: Console) -> None:
    _show_scores(text.scores, console)
    if text.scores["ease"] is None:
        return
    marking = Marking(text.text)
    for marked in marking.hardest_sentences:
        quote = _one_line(marked.sentence.text, console, _LONGEST_QUOTE)
        console.print(Text.assemble(("Hard sentence ", "bold"), f"({marked.why}): ", quote))
    if marking.hardest_words:
        console.print(Text.assemble(("Rare words: ", "bold"), _one_line(", ".join(marking.hardest_words), console)))
    if marking.words < FEW_WORDS:
        console.print(f"With only {marking.words} words, the scores are rough.", style="dim")


def _show_many(overview: Overview, console: Console) -> None:
    names = [name for name in (COLUMNS if console.width >= _WIDE else _NARROW_COLUMNS) if name in overview.means]
    figures = (Column(name, justify="right", no_wrap=True) for name in names)
    label = Column("Text", no_wrap=True, ratio=1, overflow="crop" if console.options.ascii_only else "ellipsis")
    table = Table(label, Column("Reads as", no_wrap=True), *figures, box=box.SIMPLE_HEAD, expand=True, pad_edge=False)
    for text in overview.first:
        start = _one_line(text.opening, console)
        start.stylize("dim")
        band = next((reading.words for reading in readings(text.scores)), "no scores")
        cells = (figure(name, text.scores.get(name)) for name in names)
        table.add_row(Text.assemble(_one_line(text.name, console, _LONGEST_QUOTE), " ", start), band, *cells)
    console.print(table)
    if overview.count > len(overview.first):
        console.print(f"The first {len(overview.first)} of {overview.count:,} texts. An output= file holds them all.\n")
    if overview.means:
        console.print("Their mean", style="bold")
        _show_scores(overview.means, console)


def _show_scores(scores: Mapping[str, float | None], console: Console) -> None:
    if found := readings(scores):
        console.print(verdict(found[0]), style="bold")
        numbers = (Column(title, justify="right") for title in ("Score", "Rank"))
        table = Table("Measure", "Column", *numbers, "In plain words", box=box.SIMPLE_HEAD, pad_edge=False)
        for reading in found:
            table.add_row(reading.meaning.title, reading.name, reading.figure, f"{reading.percentile}%", reading.words)
        console.print(table)
        console.print(f"Rank: the share of {REFERENCE} that score lower.", style="dim")
    if rewards := [f"{name} {figure(name, scores[name])}" for name in REWARDS if scores.get(name) is not None]:
        console.print(f"Training rewards: {', '.join(rewards)}\n", style="dim")


def _one_line(text: str, console: Console, longest: int | None = None) -> Text:
    cut = "..." if longest and len(text) > longest else ""
    return Text(" ".join(inert(text[:longest], console).plain.split()) + cut)
