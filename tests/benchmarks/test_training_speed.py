"""Training beside TRL, each in a process of its own, one after the other. Run on an idle machine: `make bench`."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from workloads import WORKLOADS

# Not a setting of TRL's, but our engine tunes glibc's allocator, and TRL gains even more from that
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "8000000000"}


def timed(command, log, environment):
    """Tokens a second after the first step, the start-up and the peak memory of a command that logs its steps."""
    start = time.perf_counter()
    with log.parent.with_suffix(".txt").open("w") as printed:
        process = subprocess.Popen([*map(str, command)], env=os.environ | environment, stdout=printed, stderr=printed)
        while not (log.exists() and log.stat().st_size):
            assert process.poll() is None, Path(printed.name).read_text()
            time.sleep(0.2)
        first_step_done = time.perf_counter() - start
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, Path(printed.name).read_text()
    _, *steps = map(json.loads, log.read_text().splitlines())
    seconds = sum(step["seconds"] for step in steps)
    return {
        "tokens_per_second": round(sum(step["generated_tokens"] for step in steps) / seconds, 1),
        "seconds_a_step": round(seconds / len(steps), 1),
        **{key: round(steps[-1][key], 1) for key in steps[-1] if key.startswith("seconds_")},
        "seconds_to_end_of_first_step": round(first_step_done),
        "peak_gb": round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9, 2),
    }


def ours(workload, folder):
    prompts = folder.with_suffix(".prompts.txt")
    prompts.write_text("\n".join(workload.prompt_texts()))
    settings = [
        *("experiment=benchmark", f"run_dir={folder}", f"prompts.file={prompts}", f"algo={workload.algo}"),
        *(f"model.name={workload.model}", f"model.lora.rank={workload.lora}", f"train.steps={1 + workload.steps}"),
        *(f"rollout.completions={workload.completions}", f"rollout.max_new_tokens={workload.new_tokens}"),
    ]
    return timed([sys.executable, "-m", "ccrl_zoo", *settings], folder / "metrics.jsonl", workload.environment)


def theirs(name, folder, environment):
    folder.mkdir()
    log = folder / "steps.jsonl"
    return timed([sys.executable, Path(__file__).with_name("peer.py"), name, log], log, environment)


@pytest.mark.parametrize("name", WORKLOADS)
def test_training_beside_trl(benchmark, name, tmp_path):
    pytest.importorskip("trl")
    workload = WORKLOADS[name]

    peers = {"trl-with-allocator-tuning": KEEP_MEMORY} if workload.peer else {}
    if name == "headline":
        peers["trl"] = {}

    def contenders():
        found = {peer: theirs(name, tmp_path / peer, workload.environment | tuning) for peer, tuning in peers.items()}
        return found | {"ccrl_zoo": ours(workload, tmp_path / "ours")}

    results = benchmark.pedantic(contenders, rounds=1)
    for contender, figures in results.items():
        figures["our_ratio"] = round(results["ccrl_zoo"]["tokens_per_second"] / figures["tokens_per_second"], 2)
        print(f"\n{name}, {contender}: {figures}")
    benchmark.extra_info.update(results)
