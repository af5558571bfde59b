"""Sweeps that can be run again: each job has a folder named after its settings, and a status in it."""

import hashlib
import json
import logging
import re
import shlex
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.conf import HydraConf
from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from ccrl_zoo.errors import Interrupted, UserError
from ccrl_zoo.files import written_whole
from ccrl_zoo.registry import literal
from ccrl_zoo.run_folder import CONFIG, FORMAT, STATUS

log = logging.getLogger(__name__)

LONGEST_NAME = 80


def folder_name(overrides: str) -> str:
    """A safe name for Hydra's sorted `key=value,...`, with the algorithm and the seed first."""
    items = sorted(str(overrides).split(","), key=lambda item: not item.startswith(("algo=", "reward=", "seed=")))
    name = "_".join(item.replace("=", "-") for item in items) or "default"
    safe = re.sub(r"[^\w.-]+", "-", name)[:LONGEST_NAME].strip(".-")
    return name if name == safe else f"{safe}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def run_job(hydra: HydraConf, composed: DictConfig, run: Callable[[], None]) -> None:
    """Runs one job in its folder, or goes on with the run that is there. A failure ends only this job."""
    if composed.run_dir or composed.resume:
        sys.exit(
            "Error: A sweep takes hydra.sweep.dir in place of run_dir or resume.\nRun it again on that folder to go on."
        )
    folder = Path(hydra.runtime.output_dir)
    composed["resume" if (folder / CONFIG).exists() else "run_dir"] = literal(str(folder))

    def record(status: str, cause: str | None = None) -> None:
        facts = {"status": status, "cause": cause, "overrides": list(hydra.overrides.task)}
        with written_whole(folder / STATUS) as file:
            file.write_text(json.dumps({"format": FORMAT, **facts, "sweep": hydra.callbacks["sweep"]["started"]}))

    log.info("\nJob %s: %s", hydra.job.num, " ".join(hydra.overrides.task))
    record("running")
    try:
        run()
    except KeyboardInterrupt as error:
        record("interrupted")
        raise Interrupted(f"The sweep was stopped.\n{how_to_resume(hydra.sweep.dir)}") from error
    except Exception as error:
        cause = str(error) if isinstance(error, UserError) else "".join(traceback.format_exception_only(error)).strip()
        log.error("Error: %s", cause, exc_info=not isinstance(error, UserError))
        record("failed", cause)
    else:
        record("finished")


@dataclass
class SweepEnd(Callback):
    """Lists this sweep's jobs, and fails if any of them did."""

    started: str

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        root = Path(config.hydra.sweep.dir)
        stored = {file.parent: json.loads(file.read_text()) for file in sorted(root.rglob(STATUS))}
        jobs = {folder: job for folder, job in stored.items() if job["sweep"] == self.started}
        print(f"\nSweep {root}:")
        for folder, job in jobs.items():
            cause = f": {job['cause'].splitlines()[0]}" if job["cause"] else ""
            print(f"  {job['status']:<9} {folder.relative_to(root)}{cause}")
        if any(root.rglob(CONFIG)):
            from ccrl_zoo.reporting.report import write_report

            print(f"Report: {write_report(root)}")
        if failed := sum(job["status"] != "finished" for job in jobs.values()):
            sys.exit(f"Error: {failed} of {len(jobs)} jobs did not finish.\n{how_to_resume(root)}")


def how_to_resume(root: Path | str) -> str:
    return f"Run the same command with {shlex.quote(f'hydra.sweep.dir={root}')} to go on; finished jobs are skipped."
