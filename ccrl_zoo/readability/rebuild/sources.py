"""Reads the corpora that the scorer is built from."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ccrl_zoo.errors import UserError
from ccrl_zoo.readability.calibration import INDICES
from ccrl_zoo.readability.text import sentences

Row = dict[str, Any]

# The component weights pool these pairs of Coh-Metrix's columns.
POOLED_COLUMNS = {"PRP1": ("WRDPRP1s", "WRDPRP1p"), "PRP3": ("WRDPRP3s", "WRDPRP3p")}
_LONGEST_SENTENCE = 500  # Characters. Longer ones are tables, or streams of consciousness.


@dataclass(frozen=True)
class Sources:
    cohmetrix: list[Row]
    school: list[Row]
    clear: list[Row]
    recipes: Row  # By component, its weights on Coh-Metrix's sub-indices.
    books: list[str]
    answers: list[str]

    @classmethod
    def read(cls, folder: Path, answers: Path) -> "Sources":
        recipes = _parsed(_contents(folder / "component_weights.json"), str(folder / "component_weights.json"))
        parts = [column for name in recipes[INDICES[0]]["weights"] for column in POOLED_COLUMNS.get(name, (name,))]
        school = folder / "cohmetrix_school.jsonl"
        return cls(
            cohmetrix=_scored_rows(folder / "cohmetrix_fit.jsonl", *INDICES, *parts),
            school=_scored_rows(school, *INDICES) if school.exists() else [],
            clear=_scored_rows(folder / "clear.jsonl", "BT_easiness"),
            recipes=recipes,
            books=[book.read_text("utf-8-sig") for book in sorted(folder.glob("*.txt"))],
            answers=[row["text"] for _, row in _rows(answers)],
        )

    @property
    def prose(self) -> list[str]:
        """The sentences that the tagger learns from."""
        texts = [*(row["text"] for row in self.cohmetrix + self.clear), *self.books]
        return [sentence for text in texts for sentence in sentences(text) if len(sentence) <= _LONGEST_SENTENCE]


def _contents(path: Path) -> bytes:
    if not path.is_file():
        raise UserError(f"There is no file {path}.\ndocs/readability.md lists what a rebuild needs.")
    return path.read_bytes()


def _parsed(content: bytes, place: str) -> Row:
    try:
        row = json.loads(content)
    except ValueError as error:
        raise UserError(f"{place} is not JSON: {error}.") from error
    if not isinstance(row, dict):
        raise UserError(f"{place} must be a JSON object.")
    return row


def _rows(path: Path) -> list[tuple[str, Row]]:
    lines = {f"{path}, line {number}": line for number, line in enumerate(_contents(path).splitlines(), 1)}
    rows = [(place, _parsed(line, place)) for place, line in lines.items() if line.strip()]
    for place, row in rows:
        if not isinstance(row.get("text"), str):
            raise UserError(f"{place} has no `text`.")
    return rows


def _scored_rows(path: Path, *columns: str) -> list[Row]:
    rows = _rows(path)
    for place, row in rows:
        if missing := [column for column in columns if not isinstance(row.get(column), int | float)]:
            raise UserError(f"{place} has no number for {', '.join(missing)}.")
        if not sentences(row["text"]):
            raise UserError(f"{place} has no words in its `text`. Remove the row.")
    return [row for _, row in rows]
