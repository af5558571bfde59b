import json
import re
import shlex
from pathlib import Path

import pytest
from tiny_classifier import save_classifier

from ccrl_zoo.readability import Calibration, score
from ccrl_zoo_plugins.rewards.model import Model
from support import save_tiny

MANUAL = Path(__file__).parents[2] / "docs" / "pipeline.md"


def documented_commands():
    blocks = re.findall(r"```sh\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    return [shlex.split(line)[1:] for block in blocks for line in block.replace("\\\n", "").splitlines()]


def read(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_the_manuals_commands_run_in_miniature_and_each_stage_uses_the_one_before(cli, tmp_path):
    policy = save_tiny(tmp_path / "policy")
    vocabulary = Path(policy, "tokenizer.json")
    vocabulary.write_text(vocabulary.read_text().replace('"sea"', '"because"'))  # Or CNCCaus could not vary.
    sampling = [f"model.name={policy}", "prompts.concepts=[inflation,glycolysis]", "rollout.max_new_tokens=16"]
    miniature = {
        "generate": [*sampling, "prompts.enhancements=[none,PCSYNz]", "shaper=[]"],
        "train_reward": [f"model.name={save_classifier(tmp_path / 'encoder', labels=())}"],
        "train": [*sampling, "rollout.completions=8"],
    }
    tasks = []
    for command in documented_commands():
        tasks.append(dict(argument.split("=", 1) for argument in command).get("task", "train"))
        keys = tuple(f"{argument.partition('=')[0]}=" for argument in command)
        code, printed = cli(*command, *(extra for extra in miniature.get(tasks[-1], ()) if not extra.startswith(keys)))
        assert code == 0, printed
    assert tasks == ["generate", "calibrate", "train_reward", "train", "evaluate", "report", "generate"]
    assert "The best of 16" in printed

    answers, calibration = read("analogies.jsonl"), Calibration.load("calibration.json")
    flesch = [row["RDFRE"] for row in answers if row["RDFRE"] is not None]
    assert len(answers) == 4 * 40
    assert calibration.indices["RDFRE"].mean == pytest.approx(sum(flesch) / len(flesch))
    best = max(read("reward_model/predictions.jsonl"), key=lambda row: row["score"])
    assert best["score"] == pytest.approx(score(best["text"], calibration)["soft"], abs=1e-4)
    samples = read("runs/learned/samples.jsonl")
    rewards = Model("reward_model").score([row["prompt"] for row in samples], [row["text"] for row in samples])
    assert [row["reward"] for row in samples] == pytest.approx(rewards.values)
    assert {row["step"] for row in samples} == {0, 8}
    assert "<table" in Path("runs/learned/report.html").read_text()
