"""Writes results. A file appears whole or not at all, and never takes the place of an input."""

import csv
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TextIO

from ccrl_zoo.errors import UserError
from ccrl_zoo.files import replacing

ROW_SUFFIXES = (".jsonl", ".csv", ".tsv")
Row = Mapping[str, Any]

_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?")
_LONGEST_NUMBER = 40


def check_output(path: Path, suffixes: Sequence[str], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, an output of an unknown kind or one that would replace an input."""
    if path.suffix.lower() not in suffixes:
        raise UserError(f"Cannot write {path}: the name must end in one of {' '.join(suffixes)}")
    if os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises on a name that is too long.)
        raise UserError(f"Cannot write {path}: it is a folder.")
    if os.path.exists(path) and any(file.exists() and path.samefile(file) for file in inputs):  # noqa: PTH110
        raise UserError(
            f"The output {path} is also an input, and would be overwritten.\n"
            "Choose an output that is neither the input file nor in the input folder."
        )


def write_rows(path: Path, rows: Iterable[Row], last: Sequence[str] = ()) -> None:
    """Stream rows to JSON Lines, CSV or TSV, by the path's extension. In a table the `last` columns stand last."""
    check_output(path, ROW_SUFFIXES)
    suffix = path.suffix.lower()
    with replacing(path) as file:
        if suffix == ".jsonl":
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        else:
            _write_table(file, rows, "\t" if suffix == ".tsv" else ",", last)


def _write_table(file: TextIO, rows: Iterable[Row], separator: str, last: Sequence[str]) -> None:
    """The header needs every row's columns, so the rows wait on disk until the last has been seen."""
    seen: dict[str, None] = {}
    is_ascii = True
    with TemporaryFile("w+", encoding="utf-8", errors="surrogatepass", newline="\n") as waiting:
        for row in rows:
            seen.update(dict.fromkeys(row))
            line = json.dumps(row, ensure_ascii=False)
            is_ascii &= line.isascii()
            waiting.write(line + "\n")
        columns = [name for name in seen if name not in last] + [name for name in last if name in seen]
        if not is_ascii:
            file.write("\ufeff")  # Without it Excel takes UTF-8 for its local code page.
        table = csv.writer(file, delimiter=separator)
        table.writerow(map(_cell, columns))
        waiting.seek(0)
        table.writerows([_cell(row.get(name)) for name in columns] for row in map(json.loads, waiting))


def _cell(value: Any) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if value is None:
        return ""
    if not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    is_number = len(value) <= _LONGEST_NUMBER and _NUMBER.fullmatch(value)
    return f"'{value}" if _FORMULA.match(value) and not is_number else value
