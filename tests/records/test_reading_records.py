import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccrl_zoo.answers import Answer
from ccrl_zoo.errors import UserError
from ccrl_zoo.records import lines
from ccrl_zoo.records.reading import Format, Records

TEXTS = ["Cats sleep, a lot; don\u2019t they?", 'Dogs say "woof".']
CSV = 'id,text\n1,"Cats sleep, a lot; don\u2019t they?"\n2,"Dogs say ""woof""."\n'
TSV = 'id\ttext\n1\tCats sleep, a lot; don\u2019t they?\n2\tDogs say "woof".\n'
JSONL = "".join(json.dumps({"id": place, "text": text}, ensure_ascii=False) + "\n" for place, text in enumerate(TEXTS))


def read(folder, name, content, **options):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(Records(path, **options))


def texts(records):
    return [record.answer().text for record in records]


@pytest.mark.parametrize(("name", "content"), [("a.csv", CSV), ("a.TSV", TSV), ("a.jsonl", JSONL)])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.rstrip(),
        lambda text: text.replace("\n", "\n  \n"),
        lambda text: text.replace("text", "Text "),
    ],
    ids=["windows", "old mac", "no last line end", "blank lines", "column's case"],
)
def test_ways_of_saving_give_the_clean_texts(tmp_path, name, content, save):
    assert texts(read(tmp_path, name, save(content))) == TEXTS


@pytest.mark.parametrize(
    "content",
    [
        'id;text\n1;"Cats sleep, a lot; don\u2019t they?"\n2;"Dogs say ""woof""."\n',
        TSV,
        "sep=,\n" + CSV,
        f"```csv\n{CSV}```\n",
        "Readings, week 3\n,\n" + CSV,
        CSV.replace("\n", ",,\n") + ",,,\n",
        CSV.replace(',"', ', "'),
        CSV.replace("id,", ","),
        'text\nCats sleep, a lot; don\u2019t they?\n"Dogs say ""woof""."\n',
    ],
    ids=["semicolons", "tabs", "sep line", "fence", "title", "spare cells", "spaces", "unnamed column", "one column"],
)
def test_spreadsheet_habits_give_the_clean_texts(tmp_path, content):
    assert texts(read(tmp_path, "a.csv", content)) == TEXTS


@given(
    st.lists(st.text('ab ,;\t"\n\u00e9\u2028').map(lambda text: f"x{text}"), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_a_csv_writer_writes_is_read_back(tmp_path_factory, written, separator, quoting):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, quoting=quoting).writerows([("id", "text"), *enumerate(written)])
    assert texts(read(tmp_path_factory.mktemp("table"), "a.csv", file.getvalue())) == written


def test_a_tsv_without_quoting_keeps_its_quotation_marks(tmp_path):
    assert texts(read(tmp_path, "a.tsv", 'id\ttext\n1\t"Hello," she said.\n')) == ['"Hello," she said.']


def test_a_cell_may_hold_a_book(tmp_path):
    assert texts(read(tmp_path, "a.csv", "id,text\n1," + "word " * 100_000)) == ["word " * 100_000]


def test_rows_know_the_line_on_which_they_start(tmp_path):
    records = read(tmp_path, "a.csv", 'id,text\n1,"two\nlines"\n\n2,one\n')
    assert [record.line for record in records] == [2, 5]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,text\n1,fine\n2,one, two\n", "a.csv, line 3: the row has 3 cells and the header has 2"),
        ("a.csv", "id,text\n1,broken\nin two\n", "a.csv, line 3: the row has 1 cell and"),
        ("a.csv", 'id,text\n1,"open\n2,swallowed\n', "a.csv, line 2: a quoted cell is not closed"),
        ("a.tsv", 'id\ttext\n1\t"open\n2\t"swallowed" too\n', "a.tsv, line 2: a quoted cell is not closed"),
        ("a.csv", "text,Text\na,b\n", "a.csv, line 1: 2 columns are named 'text'"),
        ("a.csv", "id,body\n1,hello\n", "no column named 'text'. Its first line is: id,body"),
        ("a.csv", "id,text\n1,a\n2,caf\u00e9\n".encode("cp1252"), "a.csv, line 3: this is not UTF-8"),
        ("a.txt", "hello".encode("utf-16"), "a.txt, line 1: this is not UTF-8"),
        ("a.csv", "", "a.csv is empty"),
        ("a.csv", "id,text\n", "There are no texts in"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": "b"\n', "a.jsonl, line 3: this is not valid JSON"),
        ("a.jsonl", '[{"text": "a"}]\n', "a.jsonl, line 1: this is an array"),
        ("a.jsonl", "[" * 100_000, "a.jsonl, line 1: this JSON is nested too deeply"),
        ("a.jsonl", '{"text": "a"}\n{"body": "b"}\n', "a.jsonl, line 2: there is no 'text'. The row has: body"),
        ("a.jsonl", '{"text": ["a"]}\n', "a.jsonl, line 1: 'text' must be text"),
        ("a.jsonl", '{"text": "a", "finished": "maybe"}\n', "a.jsonl, line 1: 'finished' must be true or false"),
        ("a.xlsx", "", ".xlsx files are not supported"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else None,
)
def test_a_bad_file_is_named_with_its_line(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        texts(read(tmp_path, name, content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"nowhere\.csv: No such file"):
        Records(tmp_path / "nowhere.csv")


@pytest.mark.parametrize("content", ["x" * 101, "short line\n" * 10])
def test_a_text_past_the_limit_is_refused(tmp_path, monkeypatch, content):
    monkeypatch.setattr(lines, "MAX_TEXT_CHARACTERS", 100)
    with pytest.raises(UserError, match="at most 100 characters"):
        read(tmp_path, "a.txt", content)


def test_skipped_lines_are_reported(tmp_path, caplog):
    read(tmp_path, "a.csv", "A title\n" + CSV + ",\n")
    notices = caplog.text
    assert "the header is on line 2" in notices
    assert "skipped 1 empty row" in notices


def test_a_row_becomes_an_answer(tmp_path):
    records = read(tmp_path, "a.csv", "Prompt,text,concept,finished\nWhy?,So.,rain,FALSE\n,,,TRUE\n")
    assert [record.answer() for record in records] == [Answer("Why?", "So.", "rain", False), Answer("", "")]


def test_a_format_and_a_column_can_be_named(tmp_path):
    (record,) = read(tmp_path, "a.dat", "id,body\n1,hello\n", column="body", kind=Format.csv)
    assert record.fields == {"id": "1", "body": "hello"}


def test_a_folder_is_read_in_order_and_reports_what_it_cannot_read(tmp_path, caplog):
    (tmp_path / "sub").mkdir()
    files = {"b.md": "B", "a.txt": "A", "sub/c.csv": "text\nC\n", ".hidden.txt": "H", "notes.docx": ""}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert [record.fields for record in Records(tmp_path)] == [
        {"id": "a.txt", "text": "A"},
        {"id": "b.md", "text": "B"},
        {"text": "C", "file": "sub/c.csv"},
    ]
    assert "skipped notes.docx" in caplog.text
