"""Writes a document as a page, Markdown, LaTeX, data and images."""

import os
from base64 import b64encode
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, select_autoescape

from ccrl_zoo.files import replacing
from ccrl_zoo.records.writing import ROW_SUFFIXES, check_output, write_rows
from ccrl_zoo.reporting import escaping
from ccrl_zoo.reporting.document import Chart, Document
from ccrl_zoo.reporting.tables import WINNER, Table

_SUFFIXES = (".html", ".md", ".tex", *ROW_SUFFIXES)
_FOLDER_SUFFIXES = (".html", ".md", ".tex", ".csv")


def is_folder(output: Path) -> bool:
    """Whether `output` names a folder for every format, and not one file. `v1.2` does; `report.pdf` does not."""
    return os.path.isdir(output) or not output.suffix[1:].isalpha()  # noqa: PTH112 (no error on a long name)


def check(output: Path, inputs: Iterable[Path]) -> None:
    """Refuses, before any work, an output of an unknown kind or one that would replace an input."""
    files = [output / f"report{suffix}" for suffix in _FOLDER_SUFFIXES] if is_folder(output) else [output]
    sources = list(inputs)
    for file in files:
        check_output(file, _SUFFIXES, sources)


def written(output: Path) -> str:
    return f"{output / 'report.html'}, with the other formats beside it" if is_folder(output) else str(output)


def write(document: Document, output: Path) -> None:
    (write_folder if is_folder(output) else write_file)(document, output)


def write_file(document: Document, path: Path, *, with_images: bool = False) -> None:
    suffix = path.suffix.lower()
    if suffix in ROW_SUFFIXES:
        write_rows(path, _records(document.tables))
    else:
        _render(f"report{suffix}", path, document=document, with_images=with_images)


def write_folder(document: Document, folder: Path) -> None:
    for suffix in _FOLDER_SUFFIXES:
        write_file(document, folder / f"report{suffix}", with_images=True)
    for table in document.tables:
        write_rows(folder / f"{table.name}.csv", table.records())
        _render("table.tex", folder / f"{table.name}.tex", document=document, table=table)
    for chart in document.charts:
        _write_images(chart, folder)


def _records(tables: Sequence[Table]) -> list[dict[str, Any]]:
    """One record for each row label, with its columns from all the tables."""
    merged: dict[tuple[str, str], dict[str, Any]] = {}
    for table in tables:
        for record in table.records():
            merged.setdefault((table.baseline, record["label"]), {}).update(record)
    return list(merged.values())


def _render(template: str, path: Path, **values: Any) -> None:
    text = _templates().get_template(template).render(values)
    with replacing(path) as file:
        file.write(text)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(__package__), PackageLoader("ccrl_zoo.editor")]),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(md=escaping.markdown, tex=escaping.latex, image=_image_address, look=_look)
    templates.globals.update(winner=WINNER)
    return templates


# matplotlib takes a third of a second to import, so only a report with a chart does
def _image_address(chart: Chart) -> str:
    from ccrl_zoo.reporting.drawing import page_image

    return f"data:image/svg+xml;base64,{b64encode(page_image(chart)).decode()}"


def _look(style: int) -> object:
    from ccrl_zoo.reporting.drawing import look

    return look(style)


def _write_images(chart: Chart, folder: Path) -> None:
    from ccrl_zoo.reporting.drawing import image_files

    for kind, image in image_files(chart).items():
        with replacing(folder / f"{chart.name}.{kind}") as file:
            file.buffer.write(image)
