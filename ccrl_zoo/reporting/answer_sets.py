"""Sorts a user's rows into labelled sets of answers."""

from dataclasses import dataclass, replace
from pathlib import Path

from ccrl_zoo.answers import Answer
from ccrl_zoo.errors import UserError
from ccrl_zoo.prompts import ENHANCEMENTS
from ccrl_zoo.records.reading import Records
from ccrl_zoo.records.record import Record
from ccrl_zoo.reporting.enhancements import enhancement_of
from ccrl_zoo.reporting.escaping import one_line
from ccrl_zoo.reporting.groups import grouped
from ccrl_zoo.run_folder import CONFIG

LABEL_COLUMNS = ("label", "set", "source", "system", "model")
MAX_SETS = 1_000
MAX_ANSWERS = 2_000_000
MAX_CHARACTERS = 1_000_000_000
_LONGEST_LABEL = 200


@dataclass(frozen=True)
class AnswerSet:
    origin: str
    """The label that the rows have, or their file's name."""
    answers: list[Answer]
    enhancement: str | None = None
    """Given where unlabelled answers were split by it."""

    @property
    def label(self) -> str:
        return self.origin if self.enhancement in (None, "none") else f"{self.origin} + {self.enhancement}"

    @property
    def by_prompt(self) -> dict[str, list[Answer]]:
        """Answers without a prompt go by their concept."""
        return grouped(self.answers, lambda answer: answer.prompt or (answer.concept or "").casefold())


def read_sets(records: Records, column: str, label_column: str | None) -> list[AnswerSet]:
    """In the order of the rows. A run's steps, and a dataset's enhancement prompts, are sets of their own."""
    spellings: dict[str, str] = {}
    labelled: set[str] = set()
    found: dict[str, dict[str, list[Answer]]] = {}
    characters = 0
    for count, record in enumerate(records, 1):
        given = _given_label(record, label_column)
        label = given or _file_label(record, records)
        label = spellings.setdefault(label.casefold(), label)
        labelled.update([label] if given else [])
        answer = _tidy(record.answer(column))
        found.setdefault(label, {}).setdefault(_step(record), []).append(answer)
        characters += len(answer.text) + len(answer.prompt)
        if count > MAX_ANSWERS or characters > MAX_CHARACTERS:
            raise record.error(f"at most {MAX_ANSWERS:,} answers and {MAX_CHARACTERS:,} characters. Take a sample.")
        _require_few(max(len(found), len(found[label])))
    sets = [
        part
        for label, steps in found.items()
        for step, answers in steps.items()
        for part in _split(f"{label}, step {step}" if len(steps) > 1 else label, answers, whole=label in labelled)
    ]
    _require_few(len(sets))
    return sets


def _given_label(record: Record, label_column: str | None) -> str | None:
    # A fraction is a score, such as a reward's part named `model`
    usual = (name for name in LABEL_COLUMNS if record.key(name) and not isinstance(record.get(name), float))
    column = next(usual, "") if label_column is None else label_column
    if not column:
        return None
    if record.key(column) is None:
        raise record.error(f"there is no '{column}' to label the row. It has: {', '.join(record.fields)[:200]}.")
    value = record.get(column)
    label = one_line(str(value))[:_LONGEST_LABEL] if isinstance(value, str | int | float) else ""
    if not label:
        raise record.error(f"'{column}' must name the row's set.\nFill it in, or give another evaluate.label=COLUMN.")
    return label


def _file_label(record: Record, records: Records) -> str:
    """A table's name; the folder of a text file or of a run's samples."""
    file = Path(record.source)
    if file.name == "samples.jsonl" and file.with_name(CONFIG).exists():
        return file.resolve().parent.name
    if file == records.path or not file.is_relative_to(records.path):
        return file.stem
    inside = file.relative_to(records.path)
    name = inside.with_suffix("") if record.line else inside.parent
    return name.as_posix() if name.parts else records.name


def _step(record: Record) -> str:
    step = record.get("step")
    return "" if step is None else one_line(str(step))[:_LONGEST_LABEL]


def _tidy(answer: Answer) -> Answer:
    """Stray spaces must not make one prompt into two."""
    return replace(answer, prompt=one_line(answer.prompt), concept=answer.concept and one_line(answer.concept))


def _split(origin: str, answers: list[Answer], *, whole: bool) -> list[AnswerSet]:
    found = grouped(answers, lambda answer: enhancement_of(answer.prompt))
    if whole or len(found) == 1 or None in found:
        return [AnswerSet(origin, answers)]
    return [AnswerSet(origin, found[name], name) for name in ENHANCEMENTS if name in found]


def _require_few(sets: int) -> None:
    if sets > MAX_SETS:
        raise UserError(
            f"The rows fall into more than {MAX_SETS:,} sets.\n"
            "Give evaluate.label=COLUMN, or evaluate.label='' for one set. To score each text, use task=score."
        )
