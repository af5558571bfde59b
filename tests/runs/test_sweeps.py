import json
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from ccrl_zoo.cli.sweeps import folder_name
from support import outcome, tiny_overrides, zoo

SIX = ["ccrl", "ppo", "a2c", "scst", "actde", "apa"]


def jobs(root):
    """Each job's folder, by its algorithm and seed."""
    found = {}
    for file in Path(root).glob("*/status.json"):
        overrides = dict(each.split("=", 1) for each in json.loads(file.read_text())["overrides"])
        found[overrides["algo"], int(overrides["seed"])] = file.parent
    return found


def outcomes(root):
    return {key: outcome(folder) for key, folder in jobs(root).items()}


def test_a_sweep_its_reverse_its_parallel_form_and_each_job_alone_agree(tiny, cli, tmp_path):
    common = [*tiny_overrides(tiny), "shaper=[memory]", "metric=[]"]
    assert cli("-m", *common, f"algo={','.join(SIX)}", "seed=0,1", "hydra.sweep.dir=forward")[0] == 0
    assert cli("-m", *common, "seed=1,0", f"algo={','.join(SIX[::-1])}", "hydra.sweep.dir=reverse")[0] == 0
    launcher = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "hydra.sweep.dir=parallel"]
    parallel = zoo("-m", *common, f"algo={','.join(SIX)}", "seed=0,1", *launcher, cwd=tmp_path)
    assert parallel.returncode == 0, parallel.stderr
    alone = {}
    for algo, seed in ((algo, seed) for algo in SIX for seed in (0, 1)):
        cli(*common, f"algo={algo}", f"seed={seed}", f"run_dir={algo}{seed}")
        alone[algo, seed] = outcome(f"{algo}{seed}")
    assert outcomes("forward") == outcomes("reverse") == outcomes("parallel") == alone
    assert alone["ppo", 0] != alone["ppo", 1]
    assert {path.name for path in jobs("forward").values()} == {path.name for path in jobs("parallel").values()}
    assert (tmp_path / "forward" / "report.html").exists()
    assert not [path for path in tmp_path.rglob("*") if "=" in path.name]


MOODY = """
import os, signal
from hydra.core.hydra_config import HydraConfig
calls = []
def reward(prompts, texts):
    calls.append(1)
    job = HydraConfig.get().overrides.task
    if "seed=1" in job and os.environ.get("FAIL"):
        raise RuntimeError("out of patience")
    if "seed=2" in job and os.environ.get("STOP") and len(calls) == 2:
        os.kill(os.getpid(), signal.SIGINT)
    return [len(text) for text in texts]
"""


def test_a_sweep_with_failures_and_an_interruption_can_be_run_again(tiny, cli, monkeypatch, caplog):
    caplog.set_level("INFO", "ccrl_zoo")
    Path("moody.py").write_text(MOODY)
    sweep = ["-m", *tiny_overrides(tiny), "reward.path=moody.py:reward", "algo=ccrl", "seed=0,1,2,3"]

    def statuses():
        return [
            json.loads((folder / "status.json").read_text())["status"] for _, folder in sorted(jobs("sweep").items())
        ]

    cli(*sweep, "hydra.sweep.dir=clean")
    monkeypatch.setenv("FAIL", "1")
    monkeypatch.setenv("STOP", "1")
    code, printed = cli(*sweep, "hydra.sweep.dir=sweep")
    assert (code, statuses()) == (130, ["finished", "failed", "interrupted"])
    assert "hydra.sweep.dir=sweep to go on" in printed
    first = (jobs("sweep")["ccrl", 0] / "metrics.jsonl").stat().st_mtime_ns

    monkeypatch.delenv("STOP")
    code, printed = cli(*sweep, "hydra.sweep.dir=sweep")
    assert (code, statuses()) == (1, ["finished", "failed", "finished", "finished"])
    assert all(part in printed for part in ("1 of 4 jobs did not finish", "out of patience"))
    assert "Resuming from the checkpoint of step 1" in caplog.text
    assert "out of patience" in Path("sweep/report.html").read_text()

    monkeypatch.delenv("FAIL")
    assert cli(*sweep, "hydra.sweep.dir=sweep")[0] == 0
    assert outcomes("sweep") == outcomes("clean")
    assert (jobs("sweep")["ccrl", 0] / "metrics.jsonl").stat().st_mtime_ns == first


def test_more_steps_continue_a_sweep_unless_steps_are_what_is_swept(tiny, cli):
    common = ["-m", *(each for each in tiny_overrides(tiny) if "steps" not in each), "algo=ccrl", "seed=0"]
    for steps in (1, 3):
        cli(*common, f"train.steps={steps}", "hydra.sweep.dir=longer")
    cli(*common, "train.steps=3,1", "hydra.sweep.dir=swept")
    lengths = [
        sorted(len(file.read_text().splitlines()) for file in Path(root).glob("*/metrics.jsonl"))
        for root in ("longer", "swept")
    ]
    assert lengths == [[3], [1, 3]]


def test_a_sweep_refuses_run_dir(tiny, cli):
    code, printed = cli("-m", *tiny_overrides(tiny), "seed=0,1", "run_dir=mine")
    assert code == 1
    assert "takes hydra.sweep.dir in place of run_dir" in printed


def test_the_submitit_launcher_runs_a_sweep_locally(tiny, tmp_path):
    launcher = ["hydra/launcher=submitit_local", "hydra.sweep.dir=sweep"]
    result = zoo("-m", *tiny_overrides(tiny), "algo=ppo", "seed=0,1", *launcher, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert sorted(outcomes(tmp_path / "sweep")) == [("ppo", 0), ("ppo", 1)]


@given(st.text(max_size=120), st.text(max_size=120))
def test_folder_names_are_safe_and_differ_when_settings_do(one, other):
    names = [folder_name(f"key={text}") for text in (one, other)]
    assert (names[0] == names[1]) == (one == other)
    assert not set(names[0]) & set("=/\\ '\"$")
    assert len(names[0].encode()) < 255


def test_folder_names_are_readable():
    assert folder_name("algo=ppo,model.lora.rank=8,seed=1") == "algo-ppo_seed-1_model.lora.rank-8"
