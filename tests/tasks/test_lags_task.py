import csv
import json
import random
from pathlib import Path

import pytest

from ccrl_zoo.memory import results
from ccrl_zoo.records.lines import MAX_TEXT_CHARACTERS
from ccrl_zoo.tasks import lags


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing takes most of the time."""
    monkeypatch.setattr(results, "png", lambda panels: b"")


def rows_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def write_rows(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))


def test_a_text_gives_rows_a_summary_and_a_plot(cli):
    Path("my text.txt").write_text("The cat, the DOG;\r\ndog the 猫.", encoding="utf-8-sig")
    code, printed = cli("task=lags", "input=my text.txt", "output=out/lags.jsonl")
    assert code == 0
    assert "7 tokens, 4 distinct, in 1 text" in printed
    rows = rows_of("out/lags.jsonl")
    assert [row["lag"] for row in rows] == list(range(1, 101))
    assert [row["odds"] for row in rows] == pytest.approx([1 / 6] * 3 + [0] * 97)
    assert [row["word:the"] for row in rows[:3]] == [0, 1 / 2, 1 / 2]
    assert rows[50]["hazard"] is rows[50]["fitted"] is None
    assert json.loads(Path("out/lags.summary.json").read_text())["overall"] == {"peak": 1, "fit": None}
    assert Path("out/lags.plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.filterwarnings("error")
def test_a_text_in_which_nothing_recurs_is_still_drawn(cli):
    Path("one.txt").write_text("word")
    assert cli("task=lags", "input=one.txt")[0] == 0
    assert len(list(Path("runs").glob("*_lags/lags.*"))) == 3


def test_a_text_may_be_longer_than_other_tasks_allow(cli, undrawn):
    text = "one two " + " " * MAX_TEXT_CHARACTERS + "one"
    Path("long.txt").write_text(text)
    assert cli("task=lags", "input=long.txt", "output=o.jsonl")[0] == 0
    assert rows_of("o.jsonl")[1]["odds"] == 1 / 2
    Path("long.txt").write_text(text + "é", encoding="latin-1")
    assert "not UTF-8" in cli("task=lags", "input=long.txt", "output=o.jsonl")[1]


def test_answers_are_apart_and_each_group_has_its_curve(cli, undrawn):
    answers = [(0, "a b a"), (0, "a b"), (0, ""), (30, "b b b")]
    write_rows("samples.jsonl", [{"step": step, "text": text} for step, text in answers])
    assert cli("task=lags", "input=samples.jsonl", "lags.by=step", "lags.max_lag=150", "output=o.csv")[0] == 0
    rows = list(csv.DictReader(Path("o.csv").read_text().splitlines()))
    found = [[float(row[name]) for name in ("returns", "group:0", "group:30")] for row in rows[:3]]
    assert found == [[2, 0, 2], [1, 1 / 4, 0], [0, 0, 0]]
    assert len(rows) == 150


def test_token_ids_as_a_list_or_as_text_give_the_same_rows(cli, undrawn):
    ids = random.Random(0).choices(range(10), k=20_000)
    write_rows("ids.jsonl", [{"ids": ids}])
    Path("ids.txt").write_text(" ".join(map(str, ids)))
    cli("task=lags", "input=ids.jsonl", "lags.column=ids", "lags.measure=hazard", "output=list.jsonl")
    cli("task=lags", "input=ids.txt", "lags.unit=symbols", "lags.measure=hazard", "output=text.jsonl")
    assert rows_of("list.jsonl") == rows_of("text.jsonl")
    assert [row["shuffled"] for row in rows_of("list.jsonl")[:10]] == pytest.approx([1 / 9] * 10, rel=0.12)


def test_counting_facts_need_no_input(cli, undrawn):
    assert cli("task=lags", "lags.counting=true", "run_dir=facts")[0] == 0
    summary = json.loads(Path("facts/lags.summary.json").read_text())
    assert (summary["overall"]["peak"], summary["shuffled"]["peak"]) == (7, 1)
    assert all(5 <= quintile["peak"] <= 9 for quintile in summary["quintiles"])
    *common, rarest = (rows_of("facts/lags.jsonl")[59][f"quintile_{number}"] for number in range(1, 6))
    assert rarest > 2 * max(common)  # Figure 6's flattening tail


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either input="),
        (["input=in.jsonl", "lags.counting=true"], "either input="),
        (["input=absent.txt"], "Cannot read absent.txt"),
        (["input=in.jsonl", "output=in.jsonl"], "also an input"),
        (["input=in.jsonl", "output=out.png"], "must end in"),
        (["input=in.jsonl", "lags.column=digits"], "lags.unit=symbols"),
        (["input=in.jsonl", "lags.column=nested"], "line 1: a list in 'nested'"),
        (["input=in.jsonl", "lags.by=step"], "line 1: there is no 'step'"),
        (["input=in.jsonl", "lags.by=id"], "line 25: 'id' has over 24 values"),
        (["input=in.jsonl", "lags.max_lag=5"], "lags.max_lag must be"),
        (["input=huge.txt"], "over 500 MB"),
    ],
)
def test_a_mistake_is_explained_and_nothing_is_written(cli, arguments, message):
    write_rows("in.jsonl", [{"id": row, "text": "a", "digits": "1 2", "nested": [[1]]} for row in range(30)])
    with Path("huge.txt").open("w") as sparse:
        sparse.truncate(lags.MAX_BYTES + 1)
    code, printed = cli("task=lags", *arguments)
    assert code == 1
    assert message in printed
    assert sorted(path.name for path in Path().iterdir()) == ["huge.txt", "in.jsonl"]
