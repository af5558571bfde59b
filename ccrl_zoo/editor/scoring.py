"""Scores a stream of records in small batches, so that memory stays flat."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ccrl_zoo.judging import judge
from ccrl_zoo.plugin import Plugins
from ccrl_zoo.readability import SCORES, Calibration, score_many
from ccrl_zoo.readability.text import clean
from ccrl_zoo.records.record import Record

COLUMNS = (*SCORES, "reward")
_BATCH_TEXTS = 256
_BATCH_CHARACTERS = 200_000
_OPENING = 160  # Characters.
_NAMING_COLUMNS = ("title", "name", "id")


@dataclass(frozen=True)
class Scored:
    record: Record
    text: str
    scores: dict[str, float | None]
    """`reward` is among them if the record has a prompt."""

    @property
    def row(self) -> dict[str, Any]:
        return {**self.record.fields, **self.scores}

    @property
    def opening(self) -> str:
        return clean(self.text[: 2 * _OPENING])[:_OPENING]

    @property
    def name(self) -> str:
        """What the user would call this text; empty if it has no name and no line."""
        for value in map(self.record.get, _NAMING_COLUMNS):
            if value not in (None, ""):
                return str(value)
        return "" if self.record.line is None else f"line {self.record.line}"


def score_records(records: Iterable[Record], column: str, plugins: Plugins) -> Iterator[Scored]:
    """In the order given. `soft` and `hard` use the reward's calibration, if it has one."""
    calibration = Calibration.load(plugins.reward.options.get("calibration"))
    for batch in _batches(records, column):
        texts = [record.text(column) for record in batch]
        rows = score_many(texts, calibration)
        for record, text, scores, reward in zip(batch, texts, rows, _rewards(batch, column, plugins), strict=True):
            yield Scored(record, text, scores | reward)


def _batches(records: Iterable[Record], column: str) -> Iterator[list[Record]]:
    batch: list[Record] = []
    characters = 0
    for record in records:
        batch.append(record)
        characters += len(record.text(column))
        if len(batch) == _BATCH_TEXTS or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _rewards(batch: Sequence[Record], column: str, plugins: Plugins) -> list[dict[str, float]]:
    answers = {place: record.answer(column) for place, record in enumerate(batch) if record.string("prompt")}
    values = judge(plugins.reward, plugins.shapers, list(answers.values())).values if answers else []
    rewards = dict(zip(answers, values, strict=True))
    return [{"reward": rewards[place]} if place in rewards else {} for place in range(len(batch))]
