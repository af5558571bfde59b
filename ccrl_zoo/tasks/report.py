"""Tables and plots for a run or a sweep: a page, Markdown, LaTeX, CSV and images."""

import logging
import os
from pathlib import Path

from ccrl_zoo.errors import UserError
from ccrl_zoo.run_folder import LOGS
from ccrl_zoo.tasks import Job

log = logging.getLogger(__name__)


def run(job: Job[None]) -> None:
    from ccrl_zoo.reporting import formats, terminal
    from ccrl_zoo.reporting.report import PAGE, report_of

    if not job.config.input:
        raise UserError("Nothing to report on. Give input=RUN_OR_SWEEP, the folder that training printed.")
    folder = Path(job.config.input).expanduser()
    if os.path.isfile(folder):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise UserError(f"{folder} is a file. Give a run's or a sweep's folder.\nFor answers, use task=evaluate.")
    output = Path(job.config.output).expanduser() if job.config.output else folder / "report"
    formats.check(output, (file for name in LOGS for file in folder.rglob(f"{name}.jsonl")))
    document = report_of(folder)
    formats.write(document, output)
    if not job.config.output:
        formats.write_file(document, folder / PAGE)
    terminal.show(document, [table for table in document.tables if table.number or table.name == "training"])
    log.info(f"Wrote {formats.written(output)}")
