import json
from pathlib import Path

import pytest


def test_it_writes_both_figures(cli):
    code, printed = cli("task=recall", "recall.retrievals=[100,30]", "recall.inhibition_scales=[0,5]", "output=r.jsonl")
    assert code == 0
    assert "no inhibition" in printed
    rows = [json.loads(line) for line in Path("r.jsonl").read_text().splitlines()]
    at_ten = [row["activation"] for row in rows if row["figure"] == 7 and row["lag"] == 10]
    assert at_ten == pytest.approx([-1.1513, -1.8444, -1.8444, -1.5568, -1.5809, -1.3081], abs=1e-4)
    assert sum(row["share"] for row in rows if row["figure"] == 8) == pytest.approx(4)
    curves = json.loads(Path("r.summary.json").read_text())["curves"]
    tops = {curve["inhibition_scale"]: curve["top_share"] for curve in curves if curve["retrievals"] == 100}
    assert tops == pytest.approx({0: 0.93, 5: 0.185}, abs=0.015)
    assert Path("r.plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("recall.chunks=1", "recall.chunks must be"),
        ("recall.retrievals=[]", "recall.retrievals must be"),
        ("recall.retrievals=[10000000]", "The product of"),
        ("recall.runs=10000000", "recall.runs must be"),
        ("recall.inhibition_scales=[5,-1]", "inhibition_scale must be"),
        ("input=book.txt", "use task=lags"),
    ],
)
def test_a_mistake_is_explained_and_nothing_is_written(cli, argument, message):
    code, printed = cli("task=recall", argument)
    assert code == 1
    assert message in printed
    assert not list(Path().iterdir())
