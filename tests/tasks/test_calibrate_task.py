import json
from pathlib import Path
from statistics import correlation, fmean, stdev

import pytest
from explanations import SENSIBLE, STORIES

from ccrl_zoo.readability import INDICES, score
from ccrl_zoo.records.writing import write_rows
from ccrl_zoo_plugins.rewards.hard import Hard
from ccrl_zoo_plugins.rewards.soft import Soft

TEXTS = [*SENSIBLE.values(), *STORIES]
# Against RDFRE's deviations -15 -5 5 15, those of PCNARz (-1.5 .5 -.5 1.5) give r = 40 / 50.
COLUMNS = dict.fromkeys(INDICES, (0.4, 0.3, 0.2, 0.1)) | {"PCNARz": (1, 3, 2, 4), "RDFRE": (50, 60, 70, 80)}
ROWS = [{name: column[row] for name, column in COLUMNS.items()} for row in range(4)]


def calibrate(cli, *arguments):
    code, printed = cli("task=calibrate", "output=out/calibration.json", *arguments)
    assert code == 0, printed
    return json.loads(Path("out/calibration.json").read_text()), printed


def assert_hand_values(found):
    assert found["PCNARz"] == pytest.approx({"mean": 2.5, "std": (5 / 3) ** 0.5, "correlation": 0.8})
    assert found["RDFRE"] == pytest.approx({"mean": 65, "std": (500 / 3) ** 0.5, "correlation": 1})
    assert found["PCDCz"]["correlation"] == pytest.approx(-1)


def test_texts_are_scored_and_the_rewards_take_the_result(cli, caplog):
    write_rows(Path("texts.csv"), [{"text": text, "RDFRE": 0} for text in (*TEXTS, "12 34")])
    found, _ = calibrate(cli, "input=texts.csv")
    columns = {index: [score(text)[index] for text in TEXTS] for index in INDICES}
    for index, column in columns.items():
        wanted = {"mean": fmean(column), "std": stdev(column), "correlation": correlation(column, columns["RDFRE"])}
        assert found[index] == pytest.approx(wanted, abs=1e-6)
    assert "Left out 1 " in caplog.text
    z = {index: (column[0] - fmean(column)) / stdev(column) for index, column in columns.items()}
    r = {index: correlation(column, columns["RDFRE"]) for index, column in columns.items()}
    soft, hard = (reward("out/calibration.json").score(TEXTS[:1]).values[0] for reward in (Soft, Hard))
    assert soft == pytest.approx(sum(r[index] * z[index] for index in INDICES), abs=1e-5)
    assert hard == pytest.approx(sum(z[index] for index in INDICES if r[index] > 0), abs=1e-5)


@pytest.mark.parametrize("name", ["indices.jsonl", "indices.csv"])
def test_a_file_of_indices_alone_needs_no_option(cli, name):
    write_rows(Path(name), [*ROWS, ROWS[0] | {"PCDCz": None}])
    found, printed = calibrate(cli, f"input={name}")
    assert_hand_values(found)
    assert "0.80" in printed


def test_semicolons_and_decimal_commas_give_the_same(cli):
    lines = [["TextID", *COLUMNS], *(["a.txt", *(f"{value:.3f}" for value in row.values())] for row in ROWS)]
    Path("export.csv").write_text("".join(";".join(line).replace(".", ",") + "\r\n" for line in lines), "utf-8-sig")
    assert_hand_values(calibrate(cli, "input=export.csv")[0])


def test_another_tool_s_indices_win_over_the_texts_and_ours_do_not(cli):
    rows = [row | {"text": text} for row, text in zip(ROWS, TEXTS, strict=False)]
    write_rows(Path("theirs.jsonl"), rows)
    write_rows(Path("ours.jsonl"), [row | {"ease": 0.5} for row in rows])
    assert_hand_values(calibrate(cli, "input=theirs.jsonl")[0])
    for arguments in (["input=ours.jsonl"], ["input=theirs.jsonl", "calibrate.cohmetrix=false"]):
        found, _ = calibrate(cli, *arguments)
        assert found["RDFRE"]["mean"] == pytest.approx(fmean(score(text)["RDFRE"] for text in TEXTS[:4]))


@pytest.mark.parametrize(
    ("rows", "arguments", "message"),
    [
        (ROWS[:2], [], "at least 3 texts"),
        ([*ROWS, ROWS[0] | {"PCSYNz": "high"}], [], "line 5: 'PCSYNz' must be a plain number"),
        ([*ROWS, {"RDFRE": 3}], [], "line 5: there is no column PCNARz"),
        ([*ROWS, {"TextID": "Total", **ROWS[0]}], [], "line 5: 'Total' looks like a summary"),
        (ROWS, ["output=out.csv"], "must end in one of .json"),
        (ROWS, ["input=null"], "Give input="),
    ],
)
def test_a_mistake_is_named_and_an_earlier_calibration_stays(cli, rows, arguments, message):
    write_rows(Path("in.jsonl"), rows)
    Path("out.json").write_text("earlier")
    code, printed = cli("task=calibrate", "input=in.jsonl", "output=out.json", *arguments)
    assert (code, Path("out.json").read_text()) == (1, "earlier")
    assert message in printed
