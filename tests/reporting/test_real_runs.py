"""Reports on what the engine itself writes."""

import subprocess
import sys

import pytest

from ccrl_zoo.reporting.report import report_of, write_report
from support import train_tiny


class Shouting:
    def measure(self, answers):
        return {"shouting": 0.25, "never_defined": None}


def test_a_report_shows_the_engines_own_figures(tiny, tmp_path):
    run = train_tiny(tiny, tmp_path, "apa", metrics=["self_bleu", Shouting()])
    report = report_of(tmp_path)
    found = {table.name: list(table.records()) for table in report.tables}
    for name, figure in (("training", "reward"), ("training", "kl"), ("table7", "self_bleu")):
        expected = [run.summary[when][figure] for when in ("before", "after")]
        assert [row[figure] for row in found[name]] == pytest.approx(expected)
    assert found["other_metrics"][1]["shouting"] == 0.25
    assert [y.mean for _, y in report.charts[0].series[0].points] == [step["reward"] for step in run.metrics]
    assert report.flags == []


@pytest.mark.parametrize(
    ("steps", "samples", "has"), [(0, 2, {"<table"}), (1, 0, {"<img"}), (0, 0, set()), (1, 1, {"<table", "<img"})]
)
def test_a_run_without_steps_or_evaluations_shows_what_it_has(tiny, tmp_path, steps, samples, has):
    train_tiny(tiny, tmp_path, train={"steps": steps}, eval={"samples": samples})
    page = write_report(tmp_path).read_text()
    assert {part for part in ("<table", "<img") if part in page} == has


def test_reporting_loads_neither_torch_nor_the_engine():
    code = "import sys, ccrl_zoo.reporting.report, ccrl_zoo.reporting.evaluation; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "spacy", "matplotlib", "ccrl_zoo.engine"} & set(loaded)
