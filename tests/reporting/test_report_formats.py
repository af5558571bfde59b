import csv
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from reporting.made_up_runs import make_job, make_run

from ccrl_zoo.reporting import escaping
from ccrl_zoo.reporting.formats import write_folder
from ccrl_zoo.reporting.report import report_of, write_report

SCRIPT = "<script>alert(1)</script>"
HOSTILE = rf"=1+1 {SCRIPT} $\frac$ 5% & a_b | *c* [d](e) \input{{f}}"
MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Every format of a sweep in which an algorithm, a metric, a prompt, an answer and a cause are hostile."""
    root = tmp_path_factory.mktemp("sweep")
    for algo, gain in ((HOSTILE, 1), ("ccrl", 20)):
        for seed in range(3):
            evaluations = [{"RDFRE": 50 + seed, HOSTILE: 1}, {"RDFRE": 50 + 2 * seed + gain, HOSTILE: 2}]
            make_run(root, algo, seed, evaluations=evaluations, samples=[[{"prompt": HOSTILE, "text": HOSTILE}]] * 2)
    make_job(root / "failed", [f"algo={HOSTILE}", "seed=3"], cause=HOSTILE)
    write_folder(report_of(root), root / "report")
    return root / "report"


def test_the_page_keeps_text_as_text_and_fetches_nothing(written):
    page = Page((written / "report.html").read_text())
    assert "script" not in page.tags
    assert page.text.count(HOSTILE) >= 6
    assert {address.partition(";")[0] for address in page.addresses} == {"#flags", "data:image/svg+xml"}


def test_markdown_renders_to_tables_with_the_same_text(written):
    html = MARKDOWN.render((written / "report.md").read_text())
    page = Page(html)
    assert not {"script", "a", "code"} & set(page.tags)
    assert '<td style="text-align:right"><strong>72.00</strong> ± 4.97</td>' in html
    assert "+21.00 ± 2.48*" in page.text
    assert f"+ {HOSTILE} †" in page.text
    assert all((written / address).exists() for address in page.addresses)


def test_latex_escapes_specials_and_marks_the_winner(written):
    table = (written / "table5.tex").read_text()
    assert r"+ CCRL$^\dagger$ & 3 & $\mathbf{72.00}{\scriptstyle\,\pm4.97}$ \\" in table
    assert r"\$\textbackslash{}frac\$ 5\% \& a\_b \textbar{}" in table
    assert r"\input" not in (written / "report.tex").read_text()
    assert table.isascii()


def test_csv_holds_numbers_and_no_formulas(written):
    header, *rows = csv.reader((written / "report.csv").open(encoding="utf-8-sig"))
    assert not [cell for row in (header, *rows) for cell in row if cell.startswith("=")]
    assert {row[0]: float(row[header.index("RDFRE")]) for row in rows} == {
        "Tiny-Chat": 51,
        f"'{HOSTILE}": 53,
        "CCRL": 72,
    }


def test_figures_come_in_three_formats_with_their_legend(written):
    assert (written / "figure1.png").read_bytes().startswith(b"\x89PNG")
    assert (written / "figure1.pdf").read_bytes().startswith(b"%PDF")
    drawing = (written / "figure1.svg").read_text()
    assert "CCRL" in drawing
    assert SCRIPT not in drawing


def test_the_same_runs_give_the_same_page(tmp_path):
    run = make_run(tmp_path, evaluations=[])
    assert write_report(run).read_bytes() == write_report(run).read_bytes()


@given(st.text(r"ab1 _*`[]()<>&;#!|~$\:/", min_size=1).filter(str.strip))
def test_any_text_survives_a_markdown_table(text):
    page = Page(MARKDOWN.render(f"| {escaping.markdown(text)} |\n|--|"))
    assert (page.tags, page.text.strip()) == (["table", "thead", "tr", "th"], " ".join(text.split()))


@given(st.text(r"ab \{}$&#^_~%<>"))
def test_no_special_reaches_latex_bare(text):
    assert set(re.sub(r"\\text[a-z]+\{\}|\\[{}$&#_%]", "", escaping.latex(text))) <= set("ab ")
