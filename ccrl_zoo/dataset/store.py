"""A JSON Lines file of answers that grows a batch at a time, and survives a kill at any moment."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from ccrl_zoo.errors import UserError
from ccrl_zoo.files import replacing
from ccrl_zoo.records.writing import Row
from ccrl_zoo.run_folder import require_format

FORMAT = 1
Slot = tuple[int, int]
"""A prompt's number and a sample's number, both from 0."""

_ID = re.compile(r"p(\d{1,9})s(\d{1,9})")
_MISSING = -1
_ELSEWHERE = "Give another output, or delete that file to start again."


def id_of(slot: Slot) -> str:
    return "p{}s{}".format(*slot)


class Store:
    def __init__(self, path: Path, recipe: Mapping[str, Any], prompts: int, samples: int) -> None:
        self.path, self._recipe = path, recipe
        self.recipe_path = path.with_name(f".{path.name}.settings.json")
        self._starts = np.full((prompts, samples), _MISSING)
        """Where in the file each slot's row begins."""
        self._size = 0

    @property
    def count(self) -> int:
        return int((self._starts != _MISSING).sum())

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Holds the file for this process, and takes stock of the rows that are there."""
        lock = FileLock(self.path.with_name(f".{self.path.name}.lock"), blocking=False)
        try:
            with self._writing():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                try:
                    lock.acquire()
                except Timeout as error:
                    raise UserError(f"Another process is writing {self.path}.\nWait for it, or stop it.") from error
                if self.path.exists() and self.path.stat().st_size:
                    self._require_same_recipe()
                    self._take_stock()
            yield
        finally:
            if lock.is_locked:
                lock.release()
                Path(lock.lock_file).unlink(missing_ok=True)

    def missing(self, most: int) -> list[Slot]:
        return [(prompt, sample) for prompt, sample in np.argwhere(self._starts == _MISSING)[:most].tolist()]

    def append(self, rows: Sequence[Row]) -> None:
        if not self._size:  # Only now, so that a command that fails to start leaves nothing behind.
            with replacing(self.recipe_path) as text:
                json.dump({"format": FORMAT, "settings": self._recipe}, text, indent=2)
        with self._writing(), self.path.open("ab") as file:
            for row in rows:
                line = (json.dumps(row, ensure_ascii=False) + "\n").encode(errors="backslashreplace")
                file.write(line)
                self._note(slot_of(row), line)

    def sort(self) -> None:
        """Puts the complete file in the order of prompts and samples: answers end in any order."""
        starts = self._starts.ravel()
        if (np.diff(starts) > 0).all():
            return
        with self.path.open("rb") as source, replacing(self.path) as target:
            for start in starts:
                source.seek(start)
                target.write(source.readline().decode("utf-8-sig"))

    def _note(self, slot: Slot, line: bytes) -> None:
        self._starts[slot] = self._size
        self._size += len(line)

    def _require_same_recipe(self) -> None:
        try:
            saved = json.loads(self.recipe_path.read_bytes())
            require_format(saved["format"], FORMAT, self.recipe_path)
            was = dict(saved["settings"])
        except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
            raise UserError(
                f"{self.path} exists, and there is no readable {self.recipe_path.name} beside it to say how it was "
                f"made.\n{_ELSEWHERE}"
            ) from error
        now = json.loads(json.dumps(self._recipe))
        if changes := [f"{key} was {was[key]}, now {now[key]}" for key in was if key in now and was[key] != now[key]]:
            raise UserError(
                f"{self.path} holds answers made with other settings: {'; '.join(changes)}.\n"
                f"To add to it, change only generate.samples. {_ELSEWHERE}"
            )

    def _take_stock(self) -> None:
        with self.path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n") and b'{"id": "p'.startswith(line[:9]):
                    os.truncate(self.path, self._size)  # A kill cut this row short.
                elif line.isspace():
                    self._size += len(line)
                else:
                    self._note(self._checked_slot(line, number), line)

    def _checked_slot(self, line: bytes, number: int) -> Slot:
        foreign = UserError(f"{self.path}, line {number}: task=generate did not write this row.\n{_ELSEWHERE}")
        try:
            slot = slot_of(json.loads(line))
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise foreign from error
        prompts, samples = self._starts.shape
        if slot[0] >= prompts or not line.endswith(b"\n"):
            raise foreign
        if slot[1] >= samples:
            raise UserError(
                f"{self.path} was made with more answers to each prompt than generate.samples={samples}.\n"
                f"Ask for as many as before, or more. {_ELSEWHERE}"
            )
        if self._starts[slot] != _MISSING:
            raise UserError(f"{self.path}, line {number}: a second row has the id {id_of(slot)}.\nDelete one of them.")
        return slot

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            after = "\nThe rows so far are kept: mend that, and run the same command again." if self._size else ""
            raise UserError(f"Cannot write {self.path}: {error.strerror}.{after}") from error


def slot_of(row: Row) -> Slot:
    match = _ID.fullmatch(row["id"])
    if match is None:
        raise ValueError(row["id"])
    return int(match[1]), int(match[2])
