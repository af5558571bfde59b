import csv
import json

import pytest

from ccrl_zoo.errors import UserError
from ccrl_zoo.records.writing import ROW_SUFFIXES, check_output, write_rows


def table(path, **dialect):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, **dialect))


def test_json_lines_keep_every_value(tmp_path):
    rows = [{"text": "=1+1 \u00e9\n", "tags": ["a"], "score": None}, {"text": "half an emoji \ud83d"}]
    write_rows(tmp_path / "new/out.jsonl", rows)
    assert [json.loads(line) for line in (tmp_path / "new/out.jsonl").read_bytes().splitlines()] == rows


@pytest.mark.parametrize(("name", "separator"), [("out.csv", ","), ("out.tsv", "\t")])
def test_a_table_has_the_columns_of_all_rows(tmp_path, name, separator):
    write_rows(tmp_path / name, [{"text": "a,\nb", "score": -1.5}, {"tags": ["x"], "score": None}], last=["score"])
    expected = [["text", "tags", "score"], ["a,\nb", "", "-1.5"], ["", '["x"]', ""]]
    assert table(tmp_path / name, delimiter=separator) == expected


@pytest.mark.parametrize("text", ["=1+1", "+1+1", "-1+1", "@SUM(A1)", " =1+1", "\tx"])
def test_a_formula_stays_text_in_cells_and_headers(tmp_path, text):
    write_rows(tmp_path / "out.csv", [{text: text}])
    assert table(tmp_path / "out.csv") == [[f"'{text}"], [f"'{text}"]]


def test_negative_numbers_from_a_table_stay_numbers(tmp_path):
    write_rows(tmp_path / "out.csv", [{"rating": "-0.5"}])
    assert (tmp_path / "out.csv").read_bytes() == b"rating\r\n-0.5\r\n"


def test_a_table_with_accents_tells_excel_that_it_is_utf8(tmp_path):
    write_rows(tmp_path / "out.csv", [{"text": "\u00e9"}])
    assert (tmp_path / "out.csv").read_bytes() == b"\xef\xbb\xbftext\r\n\xc3\xa9\r\n"


@pytest.mark.parametrize("failure", [UserError, KeyboardInterrupt])
@pytest.mark.parametrize("suffix", ROW_SUFFIXES)
def test_a_failure_leaves_the_old_output_and_nothing_else(tmp_path, suffix, failure):
    def rows():
        yield {"text": "a"}
        raise failure

    output = tmp_path / f"out{suffix}"
    output.write_text("old")
    with pytest.raises(failure):
        write_rows(output, rows())
    assert {file: file.read_text() for file in tmp_path.iterdir()} == {output: "old"}


def test_an_input_is_not_overwritten_under_another_name(tmp_path):
    (tmp_path / "in.csv").write_text("text\n")
    (tmp_path / "link.csv").symlink_to("in.csv")
    with pytest.raises(UserError, match="is also an input"):
        check_output(tmp_path / "link.csv", ROW_SUFFIXES, [tmp_path / "in.csv"])


@pytest.mark.parametrize(
    ("name", "message"),
    [("out.xlsx", "must end in one of"), ("folder.csv", "it is a folder"), ("file/out.csv", "Cannot write")],
)
def test_an_impossible_output_is_refused(tmp_path, name, message):
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match=message):
        write_rows(tmp_path / name, [])
