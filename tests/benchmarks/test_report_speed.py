"""A report's whole command, imports included. The limit for 100 runs is 20 s."""

import subprocess
import sys

import pytest
from reporting.made_up_runs import make_learning_run, make_run

from ccrl_zoo.reporting.report import write_report

ALGOS = ("ccrl", "rloo", "scst", "a2c", "ppo")


@pytest.mark.parametrize("seeds", [5, 1])
def test_every_format_for_100_runs(benchmark, tmp_path, seeds):
    """Five seeds make 20 groups. One makes 100, and intervals that need every run's answers."""
    for number in range(100):
        group, seed = divmod(number, seeds)
        make_learning_run(tmp_path, ALGOS[group % 5], seed, 0.5 + group / 100, train__lr=(1 + group // 5) / 1e5)
    command = [sys.executable, "-m", "ccrl_zoo", "task=report", f"input={tmp_path}"]
    benchmark.pedantic(subprocess.run, [command], {"check": True, "capture_output": True})
    assert "100 of 100 runs finished" in (tmp_path / "report.html").read_text()


def test_the_page_that_ends_a_run(benchmark, tmp_path):
    page = benchmark.pedantic(write_report, [make_run(tmp_path)], rounds=5, warmup_rounds=1)
    assert "<img" in page.read_text()
