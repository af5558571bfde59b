"""Two real CPU processes, started by `accelerate launch`."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import yaml
from team_worker import CASES, RESUMED, gradient_of
from transformers import AutoModelForCausalLM

from ccrl_zoo.run_folder import read_log
from support import EOS, WORDS, outcome, save_tiny, tiny_model, tiny_overrides

HERE = Path(__file__).parent
pytestmark = pytest.mark.xdist_group("processes")


def launch(*arguments, cwd):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    config = HERE.parents[1] / "docs" / "accelerate" / "one-machine.yaml"
    command = [sys.executable, "-m", "accelerate.commands.launch", "--config_file", config, "--main_process_port", port]
    environment = os.environ | {
        "OMP_NUM_THREADS": "1",
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
    }
    return subprocess.run(
        [*map(str, (*command, *arguments))], cwd=cwd, env=environment, capture_output=True, text=True, timeout=240
    )


@pytest.fixture(scope="module")
def results(tiny, tmp_path_factory):
    out = tmp_path_factory.mktemp("team")
    silent = tiny_model(initializer_range=0.02)
    with torch.no_grad():
        dog = silent.model.embed_tokens.weight[WORDS.index("dog")]
        dog *= 100
        silent.lm_head.weight[EOS] = dog / dog.norm() * 4
    result = launch(HERE / "team_worker.py", tiny, save_tiny(out / "silent", silent), out, cwd=out)
    assert result.returncode == 0, result.stderr[-5000:]
    return out


@pytest.mark.parametrize(("number", "case"), list(enumerate(CASES)), ids=str)
def test_two_processes_give_the_gradient_of_one(number, case, results, tiny):
    algo, groups, _, rank = case
    gradient, figures = gradient_of(tiny, algo, groups, False, rank)
    assert figures["grad_norm"] > 0
    for process in (0, 1):
        theirs, their_figures = torch.load(results / f"gradients{process}.pt")[number]
        assert their_figures == pytest.approx(figures, rel=1e-4, abs=1e-5)
        scale = max(float(each.abs().max()) for each in gradient.values())
        torch.testing.assert_close(theirs, gradient, atol=1e-4 * scale, rtol=0)


@pytest.mark.parametrize(("number", "case"), list(enumerate(RESUMED)), ids=str)
def test_two_processes_resume_exactly(number, case, results, tiny):
    whole = outcome(results / f"whole{number}")
    assert outcome(results / f"halves{number}") == whole
    assert [step["step"] for step in whole["metrics"]] == [1, 2, 3]
    start, trained = (
        AutoModelForCausalLM.from_pretrained(each) for each in (tiny, results / f"whole{number}" / "model")
    )
    assert 0 < (trained.model.layers[0].mlp.up_proj.weight - start.model.layers[0].mlp.up_proj.weight).abs().max() < 0.1


def test_a_process_with_only_empty_answers_does_not_hang_the_other(results):
    texts = {sample["prompt"]: sample["text"] for sample in read_log(results / "empty", "samples")}
    assert (bool(texts["cat"]), texts["dog"]) == (True, "")
    assert len(read_log(results / "empty", "metrics")) == 2


def test_a_reward_that_raises_in_one_process_ends_both(results):
    assert all("ZeroDivisionError" in (results / f"error{process}.txt").read_text() for process in (0, 1))


def test_the_command_line_makes_one_run_folder_with_one_writer(tiny, tmp_path):
    result = launch("-m", "ccrl_zoo", *tiny_overrides(tiny), cwd=tmp_path)
    assert result.returncode == 0, result.stderr[-5000:]
    (run,) = (tmp_path / "runs").iterdir()
    assert [step["completions"] for step in read_log(run, "metrics")] == [8, 8]
    assert yaml.safe_load((run / "config.yaml").read_text())["hardware"]["processes"] == 2
    assert result.stdout.count("step 2/2") == 1
