"""Readability and diversity of any labelled sets of answers: a person's, another model's."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from ccrl_zoo.config import require_between
from ccrl_zoo.errors import UserError
from ccrl_zoo.records.reading import Records
from ccrl_zoo.run_folder import CONFIG
from ccrl_zoo.tasks import Job

log = logging.getLogger(__name__)


@dataclass
class Options:
    column: str = "text"
    """The column or key that holds the answers."""
    label: str | None = None
    """The column that names each row's set. None is label, set, source, system or model; '' is the file's name."""
    samples: int | None = None
    """Answers to each prompt on which diversity is measured. None is the most that every prompt allows."""
    baseline: str | None = None
    """The set that changes are measured from. None is the first."""

    def __post_init__(self) -> None:
        if self.samples is not None:
            require_between("evaluate.samples", self.samples, 2)


def run(job: Job[Options]) -> None:
    from ccrl_zoo.reporting import formats, terminal
    from ccrl_zoo.reporting.answer_sets import read_sets
    from ccrl_zoo.reporting.evaluation import evaluation_of

    config, options = job.config, job.options
    records = Records(_answers_path(config.input), options.column)
    output = Path(config.output).expanduser() if config.output else None
    if output:
        formats.check(output, records.files)
        if records.path.is_dir() and output.resolve().is_relative_to(records.path.resolve()):
            raise UserError(
                f"{output} is in the input folder, and would be read as answers next time.\nPut it outside."
            )
    with Console(stderr=True).status("Scoring"):
        document = evaluation_of(
            records.name,
            read_sets(records, options.column, options.label),
            job.plugins.metrics,
            samples=options.samples,
            baseline=options.baseline,
            seed=config.seed,
        )
    if output:
        formats.write(document, output)
    terminal.show(document, [table for table in document.tables if table.number or not output])
    if output:
        log.info(f"Wrote {formats.written(output)}")


def _answers_path(given: str | None) -> Path:
    """A run stands for its evaluation answers."""
    if not given:
        raise UserError("Nothing to evaluate. Give input=FILE_OR_FOLDER, with the columns label, prompt and text.")
    path = Path(given).expanduser()
    if os.path.isdir(path) and (run := next(path.glob(f"*/{CONFIG}"), None)):  # noqa: PTH112 (no error on a long name)
        raise UserError(
            f"{path} holds runs. Compare them with task=report.\n"
            f"Or copy {run.with_name('samples.jsonl')} into a folder beside your other answers."
        )
    return path / "samples.jsonl" if os.path.exists(path / CONFIG) else path  # noqa: PTH110
