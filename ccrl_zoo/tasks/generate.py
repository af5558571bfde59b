"""Sample scored answers from a base or trained model: a dataset, or the best of n."""

import logging
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from ccrl_zoo.answers import Prompt
from ccrl_zoo.dataset.best import best_of, show_best
from ccrl_zoo.errors import Interrupted, UserError
from ccrl_zoo.prompts import load_prompts
from ccrl_zoo.readability import Calibration
from ccrl_zoo.records.reading import Records
from ccrl_zoo.records.writing import ROW_SUFFIXES, check_output
from ccrl_zoo.tasks import Job

log = logging.getLogger(__name__)

MAX_ANSWERS = 10_000_000
MAX_UNSAVED = 10_000


def run(job: Job[None]) -> None:
    config = job.config
    if config.input is not None:
        raise UserError("task=generate takes no input. Give your own prompts as prompts.file=FILE.")
    prompts = load_prompts(config.prompts)
    total, limit = len(prompts) * config.generate.samples, MAX_ANSWERS if config.output else MAX_UNSAVED
    if total > limit:
        mend = "Ask for fewer." if config.output else "Ask for fewer, or keep them all with output=FILE.jsonl."
        raise UserError(f"That is {total:,} answers, and the limit is {limit:,}.\n{mend}")
    if config.rollout.temperature == 0 and config.generate.samples > 1:
        log.warning("At temperature 0 a prompt's answers are all the same: generate.samples=1 is enough.")
    if config.output:
        _save(Path(config.output).expanduser(), job, prompts)
    else:
        _show(job, prompts)


def _save(output: Path, job: Job[None], prompts: Sequence[Prompt]) -> None:
    source = job.config.prompts.file
    check_output(output, ROW_SUFFIXES, [Path(source)] if source else [])
    try:
        _build(output, job, prompts)
    except KeyboardInterrupt as error:
        raise Interrupted("Stopped. The answers so far are kept: run the same command to go on.") from error
    log.info(f"{output} holds {len(prompts) * job.config.generate.samples:,} scored answers.")


def _show(job: Job[None], prompts: Sequence[Prompt]) -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder, "answers.jsonl")
        _build(path, job, prompts)
        if path.exists():  # Of several processes, one writes.
            best = best_of(record.fields for record in Records(path))
            calibration = Calibration.load(job.plugins.reward.options.get("calibration"))
            show_best(best, job.config.generate.samples, calibration)


def _build(output: Path, job: Job[None], prompts: Sequence[Prompt]) -> None:
    from ccrl_zoo.dataset.building import build

    build(output, job.config, job.plugins, prompts)
