"""A run's folder: its settings, its logs and its lock. Nothing here overwrites another run or leaves half a file."""

import json
import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from ccrl_zoo import settings as saved_settings
from ccrl_zoo.errors import UserError
from ccrl_zoo.files import remove, sync, written_whole

FORMAT = 1
CONFIG, SUMMARY, STATUS, LOCK = "config.yaml", "summary.json", "status.json", ".lock"
LOGS = ("metrics", "evaluations", "samples")
RESULTS = (*(f"{name}.jsonl" for name in LOGS), SUMMARY, "checkpoints", "model", "adapter", "report.html")


def require_format(found: int, known: int, path: Path) -> None:
    if found > known:
        raise UserError(f"{path} has format {found}, and this ccrl_zoo reads up to {known}.\nUpgrade ccrl_zoo.")


def read_settings(path: Path) -> dict[str, Any]:
    """The config.yaml of the run in `path`."""
    file = path / CONFIG
    if not file.is_file():
        reason = f"it has no {CONFIG}" if path.is_dir() else "there is no such folder"
        raise UserError(f"{path} holds no run: {reason}.\nGive the folder that the run printed when it started.")
    try:
        settings: dict[str, Any] = yaml.load(
            file.read_bytes(), yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
        )
        require_format(settings["format"], FORMAT, file)
        if missing := {"choices", "train", "versions"} - settings.keys():
            raise KeyError(missing)
    except (yaml.YAMLError, KeyError, TypeError) as error:
        raise UserError(f"{file} is damaged, or is not a ccrl_zoo run's config.") from error
    return settings


def read_log(path: Path, name: str) -> list[dict[str, Any]]:
    """The whole lines of `name`.jsonl. A run that is going on, or was killed, may have half a line at the end."""
    file = path / f"{name}.jsonl"
    return [json.loads(line) for line in file.read_bytes().split(b"\n")[:-1]] if file.exists() else []


def new_path(name: str) -> Path:
    """Makes a folder under runs/ that no other run has."""
    stem = f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{name}"
    for path in (Path("runs", f"{stem}-{number}" if number else stem) for number in count()):
        try:
            path.mkdir(parents=True)
        except FileExistsError:
            continue
        except OSError as error:
            raise UserError(f"Cannot make {path}: {error.strerror}.\nGive a writable run_dir.") from error
        break
    return path


class RunFolder:
    def __init__(self, path: Path, settings: dict[str, Any], *, resumed: bool) -> None:
        self.path, self.settings, self.resumed = path, {"format": FORMAT, **settings}, resumed
        self.checkpoints = path / "checkpoints"

    @property
    def how_to_resume(self) -> str:
        return f"Go on with: ccrl-zoo {shlex.quote(f'resume={self.path}')}"

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            after = (
                f"Earlier work is whole. {self.how_to_resume}" if self._has_results() else "Give a writable run_dir."
            )
            raise UserError(f"Cannot write to {self.path}: {error.strerror or error}.\n{after}") from error

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Holds the folder for this run. If a new run fails before its first result, nothing is left behind."""
        lock = FileLock(self.path / LOCK, blocking=False)
        with self.writing():
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except Timeout as error:
                raise UserError(f"Another process is using {self.path}.\nWait for it, or stop it first.") from error
        try:
            self._admit()
            try:
                yield
            except UserError:
                if not self.resumed and not self._has_results():
                    self._abandon()
                raise
        finally:
            lock.release()

    def begin(self, sizes: Mapping[str, int], hardware: Mapping[str, Any]) -> None:
        """Takes the logs back to `sizes`, which they had at the checkpoint. Later steps will be written again."""
        files = {name: self.path / f"{name}.jsonl" for name in LOGS}
        for name, file in files.items():
            if (file.stat().st_size if file.exists() else 0) < sizes.get(name, 0):
                raise UserError(f"{file} is shorter than it was at the last checkpoint.\nRestore it to resume.")
        remove(self.path / SUMMARY)
        for leftover in (*self.path.glob("*.partial"), *self.checkpoints.glob("*.partial")):
            remove(leftover)
        for name, file in files.items():
            if file.exists():
                os.truncate(file, sizes.get(name, 0))
        self.settings["hardware"] = dict(hardware)
        self._write_settings()

    def append(self, name: str, rows: Sequence[Mapping[str, Any]]) -> None:
        with (self.path / f"{name}.jsonl").open("a", encoding="utf-8", newline="") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)

    def synced_sizes(self) -> dict[str, int]:
        """The logs' sizes, once they are safely on disk."""
        files = {name: file for name in LOGS if (file := self.path / f"{name}.jsonl").exists()}
        for file in files.values():
            sync(file)
        return {name: file.stat().st_size for name, file in files.items()}

    def finish(self) -> dict[str, Any]:
        """Writes summary.json, which marks the run as finished."""
        steps, evaluations = read_log(self.path, "metrics"), read_log(self.path, "evaluations")
        summary = {
            "format": FORMAT,
            **{kind: self.settings["choices"][kind] for kind in ("algo", "reward")},
            "seed": self.settings["seed"],
            "steps": len(steps),
            **{key: sum(step[key] for step in steps) for key in ("completions", "generated_tokens", "seconds")},
            "before": evaluations[0] if evaluations else None,
            "after": evaluations[-1] if evaluations else None,
        }
        for name in LOGS:
            (self.path / f"{name}.jsonl").touch()
        with written_whole(self.path / SUMMARY) as file:
            file.write_text(json.dumps(summary, indent=2) + "\n")
        return summary

    def summary(self) -> dict[str, Any] | None:
        """The summary, if the run has finished all the steps now asked for."""
        file = self.path / SUMMARY
        summary: dict[str, Any] | None = json.loads(file.read_text()) if file.exists() else None
        return summary if summary and summary["steps"] == self.settings["train"]["steps"] else None

    def _admit(self) -> None:
        if self.resumed:
            saved_settings.require_same(read_settings(self.path), self.settings, self.path)
            if (self.path / SUMMARY).exists() and not self.summary() and not any(self.checkpoints.glob("step-*")):
                raise UserError(f"{self.path} finished without a checkpoint, so it cannot go on.\nStart a new run.")
        elif self._has_results() or (self.path / CONFIG).exists():
            raise UserError(
                f"{self.path} already holds a run, or files of the same names.\n"
                f"Give another run_dir. Or, for that run: {self.how_to_resume}"
            )
        else:
            with self.writing():
                self._write_settings()

    def _write_settings(self) -> None:
        with written_whole(self.path / CONFIG) as file:
            file.write_text(yaml.safe_dump(self.settings, sort_keys=False, allow_unicode=True), encoding="utf-8")

    def _has_results(self) -> bool:
        return any(os.path.exists(self.path / name) for name in RESULTS)  # noqa: PTH110 (False where unreadable)

    def _abandon(self) -> None:
        for name in (CONFIG, LOCK):
            remove(self.path / name)
        if not any(self.path.iterdir()):
            self.path.rmdir()
