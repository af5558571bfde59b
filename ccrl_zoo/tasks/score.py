"""Readability of your own texts: one text, standard input, a file or a folder."""

import logging
import sys
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from ccrl_zoo.display import counted
from ccrl_zoo.editor import terminal
from ccrl_zoo.editor.overview import Overview
from ccrl_zoo.editor.scoring import COLUMNS, Scored, score_records
from ccrl_zoo.errors import UserError
from ccrl_zoo.records.lines import STDIN
from ccrl_zoo.records.reading import Format, Records
from ccrl_zoo.records.record import Record
from ccrl_zoo.records.writing import ROW_SUFFIXES, check_output, write_rows
from ccrl_zoo.tasks import Job

_log = logging.getLogger(__name__)


@dataclass
class Options:
    text: str | None = None
    """A text to score, in place of `input`."""
    column: str = "text"
    """The column or key that holds the texts."""
    format: Format | None = None
    """None goes by the file's extension, and takes standard input as one text."""


def run(job: Job[Options]) -> None:
    records, column = _records(job), job.options.column
    output = Path(job.config.output).expanduser() if job.config.output else None
    if output:
        check_output(output, (*ROW_SUFFIXES, ".html"), records.files if records else ())
    if records:
        texts = terminal.with_progress(score_records(records, column, job.plugins), records)
    else:
        texts = score_records([Record({column: job.options.text}, "the text")], column, job.plugins)
    overview = Overview()
    _write(output, overview.watching(texts), overview, records.name if records else "your text")
    terminal.show(overview, Console(highlight=False))
    if output:
        _log.info(f"Wrote {counted(overview.count, 'text')} to {output}")


def _records(job: Job[Options]) -> Records | None:
    """None when the text is on the command line."""
    source, options = job.config.input, job.options
    if options.text is not None:
        if source is not None:
            raise UserError("Give input or score.text, not both.")
        return None
    if source == "" or (source is None and (sys.stdin is None or sys.stdin.isatty())):
        raise UserError('Nothing to score. Give input=FILE_OR_FOLDER or score.text="...", or pipe a text in.')
    return Records(STDIN if source is None else Path(source).expanduser(), options.column, options.format)


def _write(output: Path | None, texts: Iterable[Scored], overview: Overview, title: str) -> None:
    if output is None:
        deque(texts, maxlen=0)
    elif output.suffix.lower() == ".html":
        from ccrl_zoo.editor.page import write_page

        write_page(output, texts, overview, title)
    else:
        write_rows(output, (text.row for text in texts), last=COLUMNS)
        if overview.replaced:
            _log.warning(
                f"In the output, new scores take the place of the input's {', '.join(sorted(overview.replaced))}."
            )
