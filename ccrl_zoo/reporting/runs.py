"""Finds the runs under a folder and reads what they logged, whatever state they are in."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ccrl_zoo import run_folder
from ccrl_zoo.errors import UserError
from ccrl_zoo.reporting.statistics import numbers
from ccrl_zoo.run_folder import CONFIG, STATUS, SUMMARY
from ccrl_zoo.settings import flattened

Figures = dict[str, float]

_NOT_SETTINGS = ("format", "seed", "hardware.", "versions.", "logger.", "choices.logger")
_ALWAYS_STORED = {"choices.algo", "choices.reward", "model.name", "train.steps", "eval.samples"}
_DAMAGE = (OSError, ValueError, KeyError, TypeError, AttributeError)


@dataclass
class Run:
    """A training run, or a sweep's job that left none."""

    path: Path
    seed: int | None = None
    overrides: tuple[str, ...] | None = None
    """A job's part of the command line, without the seed."""
    problem: str = ""
    """Why it is not a finished run, as the end of a sentence."""
    stored: dict[str, Any] = field(default_factory=dict)
    """config.yaml, under dotted keys."""
    steps: list[Figures] = field(default_factory=list)
    evaluations: list[Figures] = field(default_factory=list)
    has_damaged_answers: bool = False

    @cached_property
    def settings(self) -> dict[str, str]:
        """What sets it apart from other runs, its seed aside. Values are spelt as on the command line."""
        return {
            key: spelt(value)
            for key, value in self.stored.items()
            if key == "versions.scorer" or not key.startswith(_NOT_SETTINGS)
        }

    @cached_property
    def answers(self) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """Of the first evaluation and of the last. This is the largest log, so it is read only where needed."""
        if not self.evaluations:
            return [], []
        try:
            rows = run_folder.read_log(self.path, "samples")
            first, last = ([row for row in rows if row["step"] == self.evaluations[end]["step"]] for end in (0, -1))
        except _DAMAGE:
            self.has_damaged_answers = True
            return [], []
        return first, last


def find_runs(folder: Path) -> list[Run]:
    """The run in `folder`, or all below it."""
    if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        raise UserError(f"There is no folder {folder}.\nGive the folder that a run or a sweep printed.")
    runs = [_read(path) for path in _run_folders(folder)]
    if not runs:
        raise UserError(f"{folder} holds no run and no sweep.\nGive the folder that a run or a sweep printed.")
    if runs[0].path == folder and not runs[0].stored and runs[0].overrides is None:
        raise UserError(f"{folder} {runs[0].problem}\nGive the folder that a run or a sweep printed.")
    return runs


def spelt(value: object) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(spelt, value))}]"
    return value if isinstance(value, str) else json.dumps(value, default=str)


def _run_folders(root: Path) -> Iterator[Path]:
    seen = set()
    for folder, below, files in os.walk(root, followlinks=True):
        real = os.path.realpath(folder)
        is_new, is_run = real not in seen, CONFIG in files or STATUS in files
        seen.add(real)
        below[:] = sorted(name for name in below if not name.startswith(".")) if is_new and not is_run else []
        if is_new and is_run:
            yield Path(folder)


def _read(path: Path) -> Run:
    run = Run(path)
    try:
        job = _read_job(run) if (path / STATUS).exists() else {}
        if (path / CONFIG).exists():
            _read_training(run)
        run.problem = _problem(run, job)
    except UserError as error:
        run.problem = f"cannot be read: {str(error).splitlines()[0]}"
    except _DAMAGE:
        run.problem = f"cannot be read: a file in {path.name} is damaged"
    return run


def _read_job(run: Run) -> dict[str, Any]:
    job: dict[str, Any] = json.loads((run.path / STATUS).read_bytes())
    run_folder.require_format(job["format"], run_folder.FORMAT, run.path / STATUS)
    run.overrides = tuple(sorted(item for item in job["overrides"] if not item.startswith("seed=")))
    seeds = [item.removeprefix("seed=") for item in job["overrides"] if item.startswith("seed=")]
    run.seed = next((int(seed) for seed in seeds if seed.isdecimal()), None)
    return job


def _read_training(run: Run) -> None:
    stored = dict(flattened(run_folder.read_settings(run.path)))
    if not stored.keys() >= _ALWAYS_STORED:
        raise UserError(f"{run.path / CONFIG} is not a training run's config.")
    run.seed, run.stored = int(stored["seed"]), stored
    run.steps, run.evaluations = (
        [{"step": row["step"], **numbers(row)} for row in run_folder.read_log(run.path, name)]
        for name in ("metrics", "evaluations")
    )


def _problem(run: Run, job: dict[str, Any]) -> str:
    if run.stored and (run.path / SUMMARY).exists():
        return ""
    if job.get("status") == "failed":
        return "failed: " + str(job["cause"]).partition("\n")[0]
    if run.stored:
        return f"has not finished: it is at step {len(run.steps):,} of {run.stored['train.steps']:,}"
    return "is not a training run" if job["status"] == "finished" else "has not started training"
