"""A run that is stopped, broken or misnamed never loses work and never changes its result in silence."""

import errno
import os
import random
import signal
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from filelock import FileLock

from ccrl_zoo.engine import checkpoints
from ccrl_zoo.errors import UserError
from support import ALGOS, outcome, save_tiny, tiny_model, tiny_overrides, train_tiny


@dataclass
class Noisy:
    """A shaper with a memory, and a taste for the global random generator."""

    def __post_init__(self):
        self.seen = 0

    def shape(self, answers, scores, training):
        self.seen += training * sum(len(answer.text) for answer in answers)
        return scores.adjusted("noise", [random.random() * (self.seen % 7) for _ in answers])

    def state_dict(self):
        return {"seen": self.seen}

    def load_state_dict(self, state):
        self.seen = state["seen"]


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock"}


@pytest.mark.parametrize("rank", [0, 2])
@pytest.mark.parametrize("algo", ALGOS)
def test_three_steps_and_three_more_equal_six(algo, rank, tiny, tmp_path):
    def train(steps, **where):
        model = {"name": tiny, "lora": {"rank": rank}}
        schedule = {"warmup": 4, "decay": {"start": 2, "steps": 3}}
        settings = {"train": {"steps": steps, **schedule}, "eval": {"every": 2}, "shapers": [Noisy()]}
        return train_tiny(model, algo=algo, **settings, **where)

    whole = train(6, run_dir=tmp_path / "whole")
    train(3, run_dir=tmp_path / "halves")
    assert outcome(train(6, resume=tmp_path / "halves").path) == outcome(whole.path)
    assert [step["step"] for step in whole.metrics] == [1, 2, 3, 4, 5, 6]
    assert whole.summary["after"]["kl"] != 0


def test_a_setting_that_is_newer_than_the_run_is_named(tiny, tmp_path, caplog):
    run = train_tiny(tiny, algo="actde", train={"steps": 1}, run_dir=tmp_path / "run").path
    stored = yaml.safe_load((run / "config.yaml").read_text())
    del stored["algo"]["q_lam"]
    (run / "config.yaml").write_text(yaml.safe_dump(stored))
    train_tiny(tiny, algo="actde", train={"steps": 2}, resume=run)
    assert "began without algo.q_lam=0.0." in caplog.text


def test_resume_needs_no_other_argument(tiny, cli, tmp_path, caplog):
    caplog.set_level("INFO", "ccrl_zoo")
    chosen = [*tiny_overrides(tiny), "algo=ppo", "algo.clip=0.1", "shaper=[finish]", "metric=[]", "seed=3"]
    assert cli(*chosen, "train.steps=4", "run_dir=whole")[0] == 0
    assert cli(*chosen, "run_dir=it's (half), ${ok}")[0] == 0
    before = snapshot(tmp_path)
    code, _ = cli("resume=it's (half), ${ok}")
    assert (code, snapshot(tmp_path)) == (0, before)
    assert "has finished its 2 steps" in caplog.text
    code, _ = cli("resume=it's (half), ${ok}", "train.steps=4")
    assert (code, outcome("it's (half), ${ok}")) == (0, outcome("whole"))
    assert "Resuming from the checkpoint of step 2" in caplog.text


def test_evaluation_does_not_change_training_and_algorithms_start_equal(tiny, tmp_path):
    def train(name, algo, **evaluation):
        return outcome(
            train_tiny(tiny, tmp_path / name, algo, train={"steps": 3}, eval=evaluation, shapers=[Noisy()]).path
        )

    often, never, other = train("often", "ppo", every=1), train("never", "ppo", samples=0), train("other", "scst")
    assert (often["weights"], often["metrics"]) == (never["weights"], never["metrics"])
    assert [each["step"] for each in often["evaluations"]] == [0, 1, 2, 3]
    assert (other["evaluations"][0], other["samples"][:6]) == (often["evaluations"][0], often["samples"][:6])


@pytest.fixture
def finished(tiny, cli):
    assert cli(*tiny_overrides(tiny), "run_dir=run")[0] == 0
    return Path("run")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["resume=rnu"], "rnu holds no run: there is no such folder"),
        (["resume=run/model"], "it has no config.yaml"),
        (["resume=run", "train.lr=0.1"], "train.lr was 0.003, now 0.1"),
        (["resume=run", "algo=ppo"], "may change only train.steps"),
        (["resume=run", "experiment=benchmark"], "may change only train.steps"),
        (["resume=run", "shaper=[finish]"], "shaper was [], now ['finish']"),
        (["resume=run", "train.steps=1"], "at step 2 already"),
        (["resume=run", "run_dir=elsewhere"], "stays in its folder"),
        (["run_dir=run"], "already holds a run"),
        (["run_dir=run/summary.json/inside"], "Cannot write to run/summary.json/inside"),
    ],
)
def test_a_wrong_way_into_a_run_is_refused_and_touches_nothing(arguments, said, finished, cli, tmp_path):
    before = snapshot(tmp_path)
    code, printed = cli(*arguments)
    assert (code, snapshot(tmp_path)) == (1, before)
    assert said in printed


@pytest.mark.parametrize(
    ("file", "damage", "said"),
    [
        ("checkpoints/step-00000002/tensors.safetensors", lambda data: data[: len(data) // 2], "is damaged"),
        ("checkpoints/step-00000002/tensors.safetensors", lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum"),
        ("checkpoints/step-00000002/state.json", lambda data: data[:20], "is damaged"),
        ("checkpoints/step-00000002/state.json", lambda data: data.replace(b'"format": 1', b'"format": 9'), "Upgrade"),
        ("metrics.jsonl", lambda data: data[:20], "shorter than it was"),
        ("config.yaml", lambda data: b"[" + data, "is damaged"),
        ("config.yaml", lambda data: data[:30], "is damaged"),
    ],
)
def test_damage_is_named_and_never_leads_to_a_fresh_start(file, damage, said, finished, cli):
    (finished / file).write_bytes(damage((finished / file).read_bytes()))
    before = snapshot(finished)
    code, printed = cli("resume=run", "train.steps=3")
    assert (code, snapshot(finished)) == (1, before)
    assert said in printed


def test_changed_prompts_or_start_weights_are_refused(tmp_path):
    model = save_tiny(tmp_path / "model")
    run = train_tiny(model, tmp_path / "run")
    with pytest.raises(UserError, match="prompts are not the same"):
        train_tiny(model, resume=run.path, prompts=["the dog"], train={"steps": 3})
    save_tiny(tmp_path / "model", tiny_model())
    with pytest.raises(UserError, match="have changed since this run began"):
        train_tiny(model, resume=run.path, train={"steps": 3})


def test_a_second_process_is_kept_out(finished, cli):
    with FileLock(finished / ".lock"):
        code, printed = cli("resume=run", "train.steps=3")
    assert code == 1
    assert "Another process is using run" in printed


def test_only_the_newest_checkpoints_are_kept_and_none_is_a_pickle(tiny, tmp_path):
    run = train_tiny(tiny, tmp_path, train={"steps": 7}, checkpoint={"every": 2, "keep": 2})
    files = sorted(str(path.relative_to(run.path / "checkpoints")) for path in run.path.glob("checkpoints/*/*"))
    assert files == [f"step-0000000{step}/{name}" for step in (6, 7) for name in ("state.json", "tensors.safetensors")]


def test_a_full_disk_leaves_the_last_checkpoint_whole(tiny, tmp_path, monkeypatch):
    settings = {"train": {"steps": 4}, "checkpoint": {"every": 1}}
    save_file = checkpoints.save_file

    def until_full(tensors, file):
        save_file(tensors, file)
        if "3" in file.parent.name:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "save_file", until_full)
        with pytest.raises(
            UserError, match=r"No space left on device.\nEarlier work is whole. Go on with: ccrl-zoo resume="
        ):
            train_tiny(tiny, tmp_path / "run", **settings)
    assert [path.name for path in (tmp_path / "run" / "checkpoints").iterdir()] == ["step-00000002"]
    resumed = train_tiny(tiny, resume=tmp_path / "run", **settings)
    assert outcome(resumed.path) == outcome(train_tiny(tiny, tmp_path / "whole", **settings).path)


SIGNALLING = """
import os
calls = []
def reward(prompts, texts):
    calls.append(1)
    if len(calls) == 3 and os.environ.get("SIGNAL"):
        os.kill(os.getpid(), int(os.environ["SIGNAL"]))
    return [len(text) for text in texts]
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_step_and_says_how_to_go_on(number, tiny, cli, monkeypatch):
    Path("signalling.py").write_text(SIGNALLING)
    arguments = [*tiny_overrides(tiny), "reward.path=signalling.py:reward", "train.steps=5"]
    cli(*arguments, "run_dir=whole")
    monkeypatch.setenv("SIGNAL", str(int(number)))
    code, printed = cli(*arguments, "run_dir=my run")
    assert code == 130
    assert "Stopped and saved at step 2.\nGo on with: ccrl-zoo 'resume=my run'" in printed
    monkeypatch.delenv("SIGNAL")
    assert cli("resume=my run")[0] == 0
    assert outcome("my run") == outcome("whole")
