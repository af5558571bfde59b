"""What each process of the two-process tests runs. Results go to the folder in argv."""

import sys
from pathlib import Path

import torch
from torch.distributed.tensor import DTensor

sys.path.insert(0, str(Path(__file__).parents[1]))

from ccrl_zoo.engine.team import Team
from ccrl_zoo.errors import UserError
from support import ALGOS, experience_and_gradient, goodness, stepper_for, train_tiny

# Three groups make uneven shares; one group leaves a process with nothing
GROUP = {"ccrl": 2, "rloo": 4, "grpo": 4}
CASES = [
    *((algo, 3 if algo in GROUP else 7, False, 0) for algo in ALGOS),
    ("rloo", 1, False, 0),
    ("actde", 7, True, 0),
    ("rloo", 1, True, 0),
    ("ccrl", 3, True, 2),
]
RESUMED = [*((algo, False, 0) for algo in ALGOS), ("ppo", False, 2), ("actde", True, 0), ("ccrl", True, 2)]


def lengths(prompts, texts):
    return [len(text) / 10 for text in texts]


def gradient_of(model, algo, groups, fsdp, rank):
    settings = {"rollout": {"completions": groups * GROUP.get(algo, 1)}, "model": {"lora": {"rank": rank}}}
    stepper = stepper_for(
        model, algo, lengths, shapers=["memory"], train={"fsdp": fsdp, "micro_batch_tokens": 20}, **settings
    )
    first = stepper.step(1)  # so that critics, the reference and the shaper's memory all matter in the second
    gradient = experience_and_gradient(stepper, 2)[1]
    whole = {name: each.full_tensor() if isinstance(each, DTensor) else each for name, each in gradient.items()}
    return whole, {key: first[key] for key in ("reward", "loss", "grad_norm", "generated_tokens", "entropy")}


def resumable(model, algo, fsdp, rank, steps, **where):
    settings = {"train": {"steps": steps, "fsdp": fsdp}, "rollout": {"completions": 12}, "shapers": ["memory"]}
    return train_tiny({"name": model, "lora": {"rank": rank}}, algo=algo, reward=lengths, **settings, **where)


def main(model, silent_model, out):
    team = Team()
    torch.save([gradient_of(model, *case) for case in CASES], out / f"gradients{team.rank}.pt")
    for number, case in enumerate(RESUMED):
        resumable(model, *case, 3, run_dir=out / f"whole{number}")
        resumable(model, *case, 1, run_dir=out / f"halves{number}")
        resumable(model, *case, 3, resume=out / f"halves{number}")
    prompts = ["cat", "dog"]  # after "dog" the silent model stops at once, and that prompt is the second process's
    train_tiny(silent_model, out / "empty", "rloo", prompts=prompts)

    def raises_in_one(prompts, texts):
        return goodness(prompts, texts) if team.is_main else 1 / 0

    try:
        train_tiny(model, out / "raises", reward=raises_in_one)
    except UserError as error:
        (out / f"error{team.rank}.txt").write_text(str(error))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
