"""Kills runs with SIGKILL and resumes them. `python tests/runs/killing.py 50` does it fifty times."""

import multiprocessing
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support import ALGOS, outcome, save_tiny, train_tiny

# Children fork from a server that has imported the libraries but never computed with them
CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(
    [
        "ccrl_zoo.engine.trainer",
        "ccrl_zoo.engine.lora",
        "ccrl_zoo.testing",
        "matplotlib.figure",
        "transformers.models.llama.modeling_llama",
    ]
)


def train(model, algo, rank, **where):
    settings = {"train": {"steps": 12}, "eval": {"every": 5}, "checkpoint": {"every": 3}, "shapers": ["memory"]}
    return train_tiny({"name": model, "lora": {"rank": rank}}, algo=algo, **settings, **where)


def kill_and_resume(model, algo, rank, folder, wait_for, delay):
    """Kills a run `delay` seconds after a file matching `wait_for` appears. Returns its files, and both outcomes."""
    killed = folder / "killed"
    child = CONTEXT.Process(target=train, args=(model, algo, rank), kwargs={"run_dir": killed})
    child.start()
    while child.is_alive() and not any(killed.glob(wait_for)):
        time.sleep(0.0002)
    time.sleep(delay)
    child.kill()
    child.join()
    left = {str(path.relative_to(killed)) for path in (*killed.glob("*"), *killed.glob("checkpoints/*"))}
    whole = train(model, algo, rank, run_dir=folder / "whole")
    return left, outcome(train(model, algo, rank, resume=killed).path), outcome(whole.path)


def moment(left):
    if any(name.endswith(".partial") for name in left):
        return "during a save"
    if "summary.json" in left:
        return "after the end"
    return "after a checkpoint" if any(name.startswith("checkpoints/") for name in left) else "before any checkpoint"


def main(count):
    chance, moments = random.Random(0), Counter()
    with tempfile.TemporaryDirectory() as temporary:
        model = save_tiny(Path(temporary, "model"))
        for number in range(count):
            algo, rank = ALGOS[number % 8], 2 * (number // 8 % 2)
            when = ("config.yaml", chance.uniform(0, 0.35))
            if number % 3 == 0:
                when = (f"checkpoints/step-{chance.choice([3, 6, 9]):08}.partial", chance.uniform(0, 0.002))
            left, resumed, whole = kill_and_resume(model, algo, rank, Path(temporary, str(number)), *when)
            moments[moment(left), "identical" if resumed == whole else "DIFFERENT"] += 1
    print(dict(moments))


if __name__ == "__main__":
    main(int(sys.argv[1]))
