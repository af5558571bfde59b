"""A file or standard input as numbered lines of text."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self, TextIO

from ccrl_zoo.errors import UserError

STDIN = Path("-")
MAX_TEXT_CHARACTERS = 20_000_000  # Over three million words.
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


class Lines:
    """An iterator over lines, each with its line end as "\\n"."""

    def __init__(self, file: TextIO, name: str) -> None:
        self.name = name
        self.number = 0
        """Of the line read last."""
        self.characters = 0
        self._file = file

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        line = self._file.readline(MAX_TEXT_CHARACTERS + 1)
        if not line:
            raise StopIteration
        self.number += 1
        self.characters += len(line)
        if not line.isascii() and _NOT_UTF8.search(line):
            raise self.error(
                "this is not UTF-8 text.\n"
                'Save the file again as UTF-8: "CSV UTF-8" in Excel, "Encoding: UTF-8" in Notepad.'
            )
        if len(line) > MAX_TEXT_CHARACTERS:
            raise self._too_long()
        return line

    def whole(self) -> str:
        """The whole file as one text."""
        lines = []
        for line in self:
            if self.characters > MAX_TEXT_CHARACTERS:
                raise self._too_long()
            lines.append(line)
        return "".join(lines)

    def error(self, problem: str, number: int | None = None) -> UserError:
        return UserError(f"{self.name}, line {number or self.number}: {problem}")

    def _too_long(self) -> UserError:
        return self.error(f"one text may have at most {MAX_TEXT_CHARACTERS:,} characters. Split it.")


@contextmanager
def open_lines(path: Path) -> Iterator[Lines]:
    """The lines of a UTF-8 file, with or without a byte-order mark. `STDIN` reads standard input."""
    piped = path == STDIN
    target = sys.stdin.fileno() if piped else path
    try:
        file = open(target, encoding="utf-8-sig", errors="surrogateescape", closefd=not piped)  # noqa: SIM115
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    with file:
        yield Lines(file, "standard input" if piped else str(path))
