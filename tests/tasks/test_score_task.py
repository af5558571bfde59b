import csv
import json
import subprocess
import sys
from html.parser import HTMLParser

import pytest
from explanations import EASY, HARD_SENTENCE, SENSIBLE
from gaming import FOREIGN

from ccrl_zoo.config import Config
from ccrl_zoo.editor import page, scoring
from ccrl_zoo.errors import UserError
from ccrl_zoo.plugin import Plugin, Plugins
from ccrl_zoo.readability import score
from ccrl_zoo.tasks import Job
from ccrl_zoo.tasks.score import Options, run

CONTRACT = "PCNARz PCTEMPz PCCNCz PCDCz PCREFz PCCONNz PCSYNz CNCCaus RDFRE soft hard ease"
MARKUP = '<script>alert(1)</script> <img src=x onerror="alert(1)">'


class Page(HTMLParser):
    """A page's tags, and the text that stands within each kind of tag."""

    def __init__(self, path):
        super().__init__()
        self.tags, self._open, self._texts = [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self._open.append(tag)

    def handle_endtag(self, tag):
        self._open.remove(tag)

    def handle_data(self, data):
        self._texts.append((set(self._open), data))

    def text(self, tag):
        return "".join(data for tags, data in self._texts if tag in tags)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")


def task(source=None, output=None, **options):
    plugins = Plugins(Plugin.named("algo", "rloo"), Plugin.named("reward", "soft"), [Plugin.named("shaper", "finish")])
    run(Job(Config(input=source, output=output), plugins, Options(**options)))


def save(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def rows_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_rows_keep_their_order_and_columns_and_gain_the_scores(tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "_BATCH_TEXTS", 4)
    rows = [{"grade": [place], "text": text} for place, text in enumerate(SENSIBLE.values())]
    save(tmp_path / "in.jsonl", rows)
    task("in.jsonl", "out.jsonl")
    scored = rows_of(tmp_path / "out.jsonl")
    assert scored == [row | score(row["text"]) for row in rows]
    assert list(scored[0]) == ["grade", "text", *CONTRACT.split()]


def test_rows_with_a_prompt_get_a_reward_that_is_never_null(tmp_path):
    rows = [{"text": EASY}, *({"prompt": "Why?", "text": EASY, "finished": end} for end in (True, False))]
    save(tmp_path / "in.jsonl", [*rows, {"prompt": "Why?", "text": ""}])
    task("in.jsonl", "out.jsonl")
    plain, finished, cut_off, empty = rows_of(tmp_path / "out.jsonl")
    assert "reward" not in plain
    assert finished["reward"] == pytest.approx(finished["soft"])
    assert finished["reward"] > cut_off["reward"] > empty["reward"]


def test_texts_without_scores_are_kept_and_named(tmp_path, capsys):
    save(tmp_path / "in.jsonl", [{"text": text} for text in (EASY, None, "12 34 56", FOREIGN[0])])
    task("in.jsonl", "out.jsonl")
    _, *unscorable = rows_of(tmp_path / "out.jsonl")
    assert [[row[name] for name in CONTRACT.split()] for row in unscorable] == [[None] * 12] * 3
    assert "No scores for in.jsonl, line 2; in.jsonl, line 3; in.jsonl, line 4" in capsys.readouterr().out


def test_a_windows_spreadsheet_gives_the_clean_texts_scores(tmp_path):
    text = SENSIBLE["Ohm's law"]
    saved = text.replace("'", "\u2019").replace(" in ", "\u00a0in ").replace(" the ", " the\n", 1)
    (tmp_path / "in.csv").write_text(f'Id;Text;\n7;"{saved}";\n;;\n', encoding="utf-8-sig", newline="\r\n")
    task("in.csv", "out.jsonl")
    assert rows_of(tmp_path / "out.jsonl") == [{"Id": "7", "Text": saved, **score(text)}]


def test_a_formula_stays_text_in_csv(tmp_path):
    task(output="out.csv", text="=1+1")
    with (tmp_path / "out.csv").open() as file:
        assert list(csv.DictReader(file)) == [{"text": "'=1+1", **dict.fromkeys(CONTRACT.split(), "")}]


def test_replaced_columns_are_reported(tmp_path, caplog):
    save(tmp_path / "in.jsonl", [{"text": EASY, "ease": "very"}])
    task("in.jsonl", "out.jsonl")
    assert "take the place of the input's ease" in caplog.text


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv", "out.html"])
def test_a_bad_row_leaves_no_output(tmp_path, monkeypatch, output):
    monkeypatch.setattr(scoring, "_BATCH_TEXTS", 1)
    save(tmp_path / "in.jsonl", [{"text": EASY}] * 3 + [{"body": EASY}])
    with pytest.raises(UserError, match=r"in\.jsonl, line 4"):
        task("in.jsonl", output)
    assert [file.name for file in tmp_path.iterdir()] == ["in.jsonl"]


@pytest.mark.parametrize("source", ["in.jsonl", "."])
def test_the_input_is_never_overwritten(tmp_path, source):
    save(tmp_path / "in.jsonl", [{"text": EASY}])
    with pytest.raises(UserError, match="is also an input"):
        task(source, "./in.jsonl")
    assert rows_of(tmp_path / "in.jsonl") == [{"text": EASY}]


def test_a_text_and_an_input_together_are_refused():
    with pytest.raises(UserError, match="not both"):
        task("in.txt", text=EASY)


def test_the_terminal_explains_one_text(capsys):
    task(text=f"{EASY} {HARD_SENTENCE}")
    printed = " ".join(capsys.readouterr().out.split())
    assert all(name in printed for name in CONTRACT.split())
    assert f"rare): {HARD_SENTENCE}" in printed
    assert "Readable does not mean true" in printed


def test_the_terminal_obeys_nothing_in_a_text(tmp_path, capsys):
    save(tmp_path / "in.jsonl", [{"id": "[/bold]\x1b[2J", "text": EASY}] * 25)
    task("in.jsonl")
    printed = capsys.readouterr()
    assert printed.out.count("[/bold] [2J") == 20
    assert "The first 20 of 25 texts" in printed.out
    assert "25 texts" in printed.err


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("text", [f"{EASY} {MARKUP}", f"{FOREIGN[0]} {MARKUP}"], ids=["scored", "not scored"])
def test_markup_stays_text_on_the_page(tmp_path, count, text):
    save(tmp_path / "<img>.jsonl", [{"id": MARKUP, "prompt": MARKUP, "text": text}] * count)
    task("<img>.jsonl", "out.html")
    written = Page(tmp_path / "out.html")
    assert not {"script", "img"} & set(written.tags)
    assert written.text("p").count(MARKUP) >= 2 * count


def test_the_page_marks_the_hardest_sentence_and_words(tmp_path):
    task(output="out.html", text=f"{EASY}\n\n{HARD_SENTENCE}")
    written = Page(tmp_path / "out.html")
    assert HARD_SENTENCE in written.text("mark")
    assert "The bank adds" not in written.text("mark")
    assert "usurious" in written.text("u")
    assert "money" not in written.text("u")
    assert "Readable does not mean true" in written.text("header")


def test_a_long_page_lists_every_text_and_says_which_open(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "DETAILED_TEXTS", 2)
    save(tmp_path / "in.jsonl", [{"id": f"text-{place}", "text": EASY} for place in range(4)])
    task("in.jsonl", "out.html")
    written = Page(tmp_path / "out.html")
    assert written.tags.count("details") == 2
    assert all(f"text-{place}" in written.text("b") for place in range(4))
    assert "Only the first 2 open" in written.text("p")


@pytest.mark.parametrize(
    ("arguments", "piped"),
    [([], EASY), (["input=-", "score.format=jsonl"], json.dumps({"text": EASY})), ([f"score.text={EASY}"], "")],
    ids=["piped", "piped rows", "typed"],
)
def test_the_command_line_scores_a_text_without_torch_or_spacy(tmp_path, arguments, piped):
    command = [sys.executable, "-X", "importtime", "-m", "ccrl_zoo", "task=score", "output=out.jsonl", *arguments]
    finished = subprocess.run(command, input=piped, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
    assert rows_of(tmp_path / "out.jsonl") == [{"text": EASY, **score(EASY)}]
    assert "numpy" in imported
    assert not imported & {"torch", "spacy", "transformers"}
