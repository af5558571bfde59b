"""Streams the records of a file, a folder or standard input."""

import logging
from collections.abc import Iterator, Sequence
from enum import Enum
from pathlib import Path

from ccrl_zoo.errors import UserError
from ccrl_zoo.records.json_lines import read_json_lines
from ccrl_zoo.records.lines import STDIN, Lines, open_lines
from ccrl_zoo.records.record import Record
from ccrl_zoo.records.tables import read_table


class Format(Enum):
    txt = "plain text or Markdown"
    jsonl = "JSON Lines"
    csv = "comma- or semicolon-separated values"
    tsv = "tab-separated values"


FORMATS = {
    **dict.fromkeys((".txt", ".text", ".md", ".markdown"), Format.txt),
    **dict.fromkeys((".jsonl", ".ndjson"), Format.jsonl),
    ".csv": Format.csv,
    ".tsv": Format.tsv,
}
_log = logging.getLogger(__name__)
_NAMED_IN_NOTICE = 5


def format_of(path: Path) -> Format:
    """By the file's extension. A file without one is text."""
    suffix = path.suffix.lower() or ".txt"
    if suffix not in FORMATS:
        raise UserError(
            f"Cannot read {path}: {suffix} files are not supported.\nSave it as one of: {' '.join(FORMATS)}"
        )
    return FORMATS[suffix]


def read_rows(lines: Lines, kind: Format, wanted: Sequence[str]) -> Iterator[Record]:
    """The rows of JSON Lines, or of a table whose header names one of the `wanted` columns."""
    return read_json_lines(lines) if kind is Format.jsonl else read_table(lines, wanted)


class Records:
    """The rows of tables and JSON Lines files, and one record for each text file, with its name as `id`.

    A folder is read with its subfolders, in the order of the names; its rows also get their `file`.
    """

    def __init__(self, path: Path, column: str = "text", kind: Format | None = None) -> None:
        self.path, self._column = path, column
        try:
            self._is_folder = path != STDIN and path.is_dir()
            self.files = _files_in(path) if self._is_folder else [path]
            self.size = None if path == STDIN else sum(file.stat().st_size for file in self.files)
            """In bytes; None for standard input."""
        except OSError as error:
            raise UserError(f"Cannot read {str(error.filename)[:200]}: {error.strerror}.") from error
        self.name = "standard input" if path == STDIN else path.resolve().name
        self._kinds = [kind or format_of(file) for file in self.files]
        self.position = 0
        """About how much of `size` has been read."""

    def __iter__(self) -> Iterator[Record]:
        self.position = count = 0
        for file, kind in zip(self.files, self._kinds, strict=True):
            before = self.position
            with open_lines(file) as lines:
                for record in self._read(file, kind, lines):
                    self.position = before + lines.characters
                    count += 1
                    yield record
        if not count:
            raise UserError(f"There are no texts in {self.name}.")

    def _read(self, file: Path, kind: Format, lines: Lines) -> Iterator[Record]:
        name = file.relative_to(self.path).as_posix() if self._is_folder else file.name
        if kind is Format.txt:
            text = lines.whole()
            if file != STDIN:
                yield Record({"id": name, self._column: text}, lines.name)
            elif text:
                yield Record({self._column: text}, lines.name)
            return
        for record in read_rows(lines, kind, [self._column]):
            if self._is_folder:
                record.fields.setdefault("file", name)
            yield record


def _files_in(folder: Path) -> list[Path]:
    visible = sorted(_visible_files(folder))
    if others := [str(file.relative_to(folder)) for file in visible if file.suffix.lower() not in FORMATS]:
        more = f" and {len(others) - _NAMED_IN_NOTICE:,} more" if len(others) > _NAMED_IN_NOTICE else ""
        _log.warning(f"{folder}: skipped {', '.join(others[:_NAMED_IN_NOTICE])}{more}. Supported: {' '.join(FORMATS)}")
    return [file for file in visible if file.suffix.lower() in FORMATS]


def _visible_files(folder: Path) -> Iterator[Path]:
    for entry in folder.iterdir():
        if entry.name.startswith((".", "~$")):  # Office keeps lock files beside open documents.
            continue
        if not entry.is_dir():
            yield entry
        elif entry.is_symlink():
            _log.warning(f"{entry}: skipped, as it is a link to a folder.")
        else:
            yield from _visible_files(entry)
