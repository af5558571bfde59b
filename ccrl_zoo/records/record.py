"""One row of a user's file, which knows where it came from."""

from dataclasses import dataclass
from typing import Any

from ccrl_zoo.answers import Answer
from ccrl_zoo.errors import UserError

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": True, "none": True}


@dataclass(frozen=True)
class Record:
    fields: dict[str, Any]
    """The row as the file has it, in its order."""
    source: str
    line: int | None = None
    """Where the row starts. None when the whole file is one text."""

    @property
    def place(self) -> str:
        return self.source if self.line is None else f"{self.source}, line {self.line}"

    def key(self, column: str) -> str | None:
        """The file's own spelling of a column's name, whatever its case."""
        if column in self.fields:
            return column
        return next((key for key in self.fields if key.strip().casefold() == column.casefold()), None)

    def get(self, column: str) -> Any:
        key = self.key(column)
        return None if key is None else self.fields[key]

    def string(self, column: str) -> str | None:
        """A column that holds text; None if it is absent, null or blank."""
        value = self.get(column)
        if value is not None and not isinstance(value, str):
            raise self.error(f"'{column}' must be text, not {str(value)[:60]}.")
        return value if value and not value.isspace() else None

    def text(self, column: str = "text") -> str:
        """A column that the row must have, though it may be empty."""
        if self.key(column) is None:
            raise self.error(f"there is no '{column}'. The row has: {', '.join(self.fields)[:200] or 'nothing'}.")
        return self.string(column) or ""

    def answer(self, column: str = "text") -> Answer:
        """The row's text, prompt, concept and `finished`. Its prompt is empty if it has none."""
        finished = _TRUTH.get(str(self.get("finished")).strip().lower())
        if finished is None:
            raise self.error(f"'finished' must be true or false, not {str(self.get('finished'))[:60]}.")
        return Answer(self.string("prompt") or "", self.text(column), self.string("concept"), finished)

    def error(self, problem: str) -> UserError:
        return UserError(f"{self.place}: {problem}")
