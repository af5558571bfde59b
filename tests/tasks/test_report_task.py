import json
from pathlib import Path

import pytest
from reporting.made_up_runs import make_run
from tiny_classifier import save_classifier

from ccrl_zoo.prompts import load_prompts
from ccrl_zoo.tasks import train

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LLAMA = "meta-llama/Llama-2-7b-chat-hf"


@pytest.fixture
def sweep(tmp_path):
    for seed, flesch in enumerate((61, 63)):
        make_run(tmp_path / "my sweep", seed=seed, steps=[{}], evaluations=[{"RDFRE": 50}, {"RDFRE": flesch}])
    return tmp_path / "my sweep"


@pytest.fixture
def jobs(monkeypatch):
    """What a preset would train."""
    seen = []
    monkeypatch.setattr(train, "run", seen.append)
    return seen


def test_every_format_goes_into_the_sweep_by_default(cli, sweep):
    code, printed = cli("task=report", f"input={sweep}")
    assert code == 0
    assert "62.00 ±12.71" in printed
    assert (sweep / "report.html").exists()
    names = {file.name for file in (sweep / "report").iterdir()}
    assert names == {"report.html", "report.md", "report.tex", "report.csv", "table5.csv", "table5.tex"}


@pytest.mark.parametrize(("output", "file"), [("v1.2", "v1.2/report.md"), ("a.html", "a.html"), ("a/b.tex", "a/b.tex")])
def test_an_output_leaves_the_input_untouched(cli, sweep, output, file):
    before = set(sweep.rglob("*"))
    assert cli("task=report", f"input={sweep}", f"output={output}")[0] == 0
    assert "62.00" in Path(file).read_text()
    assert set(sweep.rglob("*")) == before


def test_json_lines_hold_unrounded_rows(cli, sweep):
    cli("task=report", f"input={sweep}", "output=rows.jsonl")
    _, trained = map(json.loads, Path("rows.jsonl").read_text().splitlines())
    assert (trained["label"], trained["RDFRE_high"]) == ("CCRL", pytest.approx(62 + 12.7062, abs=1e-4))


@pytest.mark.parametrize(
    ("arguments", "mend"),
    [
        ([], "Give input="),
        (["input=absent"], "There is no folder"),
        (["input=my sweep/job000/samples.jsonl"], "task=evaluate"),
        (["input=my sweep", "output=report.docx"], ".html .md .tex"),
        (["input=my sweep", "output=my sweep/job000/metrics.jsonl"], "also an input"),
        (["input=my sweep", "output=my sweep/job000/config.yaml/below"], "Cannot write"),
    ],
)
def test_a_mistake_names_its_mend(cli, sweep, arguments, mend):
    code, printed = cli("task=report", *arguments)
    assert code == 1
    assert mend in printed


def test_the_papers_preset_has_llama_the_learned_reward_and_no_guards(cli):
    code, printed = cli("experiment=paper", "--cfg", "job")
    assert code == 0
    assert f"name: {LLAMA}" in printed
    assert "name: reward_model" in printed
    assert "shaper" not in printed
    assert f"name: {SMALL}" in cli("experiment=paper", "model=smollm2-135m", "--cfg", "job")[1]


def test_table_3s_preset_evaluates_all_80_prompts_untrained(cli, jobs):
    cli("experiment=table3", "model=smollm2-135m")
    (config,) = (job.config for job in jobs)
    assert (config.model.name, config.model.lora.rank, config.train.steps) == (SMALL, 0, 0)
    assert len(load_prompts(config.prompts)) == config.eval.prompts == 80


def test_table_4s_preset_sweeps_the_papers_eight_rewards(cli, jobs):
    assert cli("experiment=table4", "seed=0")[0] == 0
    rewards = {job.plugins.reward.options.get("index", job.plugins.reward.name) for job in jobs}
    assert rewards == {"PCNARz", "PCTEMPz", "PCDCz", "PCSYNz", "CNCCaus", "RDFRE", "soft", "hard"}
    assert {(job.config.model.name, len(job.plugins.shapers)) for job in jobs} == {(LLAMA, 0)}


def test_the_study_varies_only_the_algorithm_at_one_budget(cli, jobs):
    assert cli("experiment=study")[0] == 0
    variants = {
        (job.plugins.algo.name, job.plugins.algo.options.get("symmetric"), job.plugins.shapers[-1].name) for job in jobs
    }
    assert (len(jobs), len(variants)) == (24, 8)
    assert {job.config.train.steps * job.config.rollout.completions for job in jobs} == {640}


def test_the_reward_study_guards_every_reward(cli, jobs, tmp_path):
    save_classifier(tmp_path / "reward_model")
    assert cli("experiment=study_rewards")[0] == 0
    assert {job.plugins.reward.name for job in jobs} == {"soft", "hard", "single", "ease", "model"}
    assert [{"relevance", "finish"} <= {shaper.name for shaper in job.plugins.shapers} for job in jobs] == [True] * 10


def test_table_5s_preset_sweeps_algorithms_and_table_7s_seeds_too(cli, jobs):
    cli("-m", "experiment=table5", "model=smollm2-135m", "seed=4")
    assert {job.plugins.algo.name for job in jobs} == {"ccrl", "scst", "a2c", "ppo", "actde", "apa"}
    assert {(job.config.model.name, job.config.seed) for job in jobs} == {(SMALL, 4)}
    jobs.clear()
    cli("experiment=table7", "algo=ppo")
    assert [job.config.seed for job in jobs] == [0, 1, 2]
