import logging

import pytest
from killing import kill_and_resume


@pytest.mark.parametrize(
    ("algo", "rank", "wait_for", "delay", "start"),
    [
        ("ccrl", 0, "config.yaml", 0, "step 0: no checkpoint was saved"),
        ("actde", 2, "checkpoints/step-00000006.partial", 0, "the checkpoint of step"),
        ("ppo", 0, "checkpoints/step-00000003", 0.02, "the checkpoint of step"),
    ],
)
def test_a_killed_run_resumes_bit_for_bit(algo, rank, wait_for, delay, start, tiny, tmp_path, caplog):
    with caplog.at_level(logging.INFO, "ccrl_zoo"):
        _, resumed, whole = kill_and_resume(tiny, algo, rank, tmp_path, wait_for, delay)
    assert resumed == whole
    assert f"Resuming from {start}" in caplog.text
    assert not list(tmp_path.rglob("*.partial"))
