"""Means, deviations and correlations with Flesch of the nine indices, for `soft` and `hard`."""

import logging
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Column, Table

from ccrl_zoo.dataset.columns import has_indices, indices_of
from ccrl_zoo.errors import UserError
from ccrl_zoo.files import replacing
from ccrl_zoo.readability import INDICES, Calibration, score_many
from ccrl_zoo.records.reading import Records
from ccrl_zoo.records.writing import check_output
from ccrl_zoo.tasks import Job

log = logging.getLogger(__name__)

Indices = Mapping[str, float | None]
FEW_TEXTS = 100


@dataclass
class Options:
    column: str = "text"
    """The column or key that holds the texts."""
    cohmetrix: bool | None = None
    """Take the nine indices from the columns of their names. None does so if another tool wrote them."""


def run(job: Job[Options]) -> None:
    if not job.config.input:
        raise UserError("Nothing to calibrate on. Give input=FILE_OR_FOLDER, such as the output of task=generate.")
    source, column = Path(job.config.input).expanduser(), job.options.column
    own_columns = _brings_indices(source, column) if job.options.cohmetrix is None else job.options.cohmetrix
    records = Records(source, "RDFRE" if own_columns else column)
    output = Path(job.config.output).expanduser() if job.config.output else None
    if output:
        check_output(output, (".json",), records.files)
    texts = (record.text(column) for record in records)
    usable: Counter[bool] = Counter()
    with Console(stderr=True).status("Scoring"):
        calibration = Calibration.fit(_counted(map(indices_of, records) if own_columns else score_many(texts), usable))
    _show(calibration, f"{usable[True]:,} texts, {'by their own columns' if own_columns else 'scored here'}")
    if usable[False]:
        log.warning(f"Left out {usable[False]:,} without all nine scores: empty, too short, or not English prose.")
    if usable[True] < FEW_TEXTS:
        log.warning(f"With under {FEW_TEXTS} texts, the correlations are rough.")
    if output:
        with replacing(output) as draft:
            calibration.save(draft.name)
        log.info(f"Wrote {output}. Use it with: reward=soft {shlex.quote(f'reward.calibration={output}')}")
    else:
        log.info("To keep it, add output=FILE.json.")


def _brings_indices(path: Path, column: str) -> bool:
    """Whether the file has the nine columns from another tool."""
    try:
        first = next(iter(Records(path, "RDFRE"))) if path.is_file() else None
    except UserError:
        return False  # Reading it for its texts will say what is wrong.
    if first is None or not has_indices(first):
        return False
    return not (first.key(column) and first.key("ease"))  # Our own outputs have `ease`, perhaps of an older scorer.


def _counted(rows: Iterable[Indices], usable: Counter[bool]) -> Iterator[Indices]:
    for row in rows:
        usable[all(row[index] is not None for index in INDICES)] += 1
        yield row


def _show(calibration: Calibration, title: str) -> None:
    figures = (Column(name, justify="right") for name in ("Mean", "Deviation", "r with Flesch", "Default r"))
    table = Table("Index", *figures, title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for index, found in calibration.indices.items():
        values = (found.mean, found.std, found.correlation, Calibration.load().indices[index].correlation)
        table.add_row(index, *(f"{value:.2f}" for value in values))
    Console().print(table)
