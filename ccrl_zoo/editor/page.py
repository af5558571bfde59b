"""The editor's page: one HTML file with no scripts and nothing to fetch."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile

from jinja2 import Environment, PackageLoader, StrictUndefined

from ccrl_zoo.editor import meanings
from ccrl_zoo.editor.marking import MARKED_CHARACTERS, Marking
from ccrl_zoo.editor.overview import Overview
from ccrl_zoo.editor.scoring import Scored
from ccrl_zoo.files import replacing
from ccrl_zoo.readability import SCORER_VERSION

DETAILED_TEXTS = 1000  # Browsers slow down beyond this; later texts get their line only.


def write_page(path: Path, texts: Iterable[Scored], overview: Overview, title: str) -> None:
    """`overview` must be watching `texts`. The top of the page needs it, so the texts' rows wait on disk."""
    templates = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    templates.globals.update(meanings=meanings, marked_characters=MARKED_CHARACTERS, detailed_texts=DETAILED_TEXTS)
    row = templates.get_template("row.html")
    with replacing(path) as file, TemporaryFile("w+", encoding="utf-8", errors="replace") as rows:
        for number, text in enumerate(texts, 1):
            rows.write(row.render(text=text, marking=Marking(text.text) if number <= DETAILED_TEXTS else None))
        rows.seek(0)
        page = templates.get_template("page.html")
        file.writelines(page.generate(title=title, overview=overview, rows=rows, mark=Marking, version=SCORER_VERSION))
