"""Run folders with chosen numbers in them, in the stored format. test_real_runs.py holds the engine to that format."""

import json
from random import Random

import yaml

from ccrl_zoo.prompts import PAPER_CONCEPTS, analogy_prompt

PROMPTS = [analogy_prompt(concept, "PCSYNz") for concept in PAPER_CONCEPTS]
START = {
    "reward": 0.2,
    "kl": 0.0,
    "entropy": 1.9,
    "start_logp": -1.9,
    "finished": 0.7,
    "tokens": 104.0,
    "PCNARz": 0.1,
    "PCTEMPz": 0.5,
    "PCCNCz": 0.3,
    "PCDCz": 0.2,
    "PCREFz": 0.8,
    "PCCONNz": -1.2,
    "PCSYNz": -0.4,
    "CNCCaus": 26.0,
    "RDFRE": 55.0,
    "soft": 0.3,
    "hard": 0.4,
    "ease": -0.9,
    "words": 84.0,
    "dist_sent": 92.0,
    "distinct_1": 0.41,
    "distinct_2": 0.78,
    "distinct_3": 0.88,
    "self_bleu": 0.22,
}
TEXT = "Think of a busy kitchen. The cook takes each order, and so the food comes out fast. " * 4


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def make_job(folder, overrides, status="failed", cause="Out of memory.\nUse a smaller model."):
    folder.mkdir(parents=True, exist_ok=True)
    job = {"format": 1, "status": status, "cause": cause if status == "failed" else None, "overrides": overrides}
    (folder / "status.json").write_text(json.dumps({**job, "sweep": "now"}))
    return folder


def make_run(root, algo="ccrl", seed=0, *, evaluations=None, steps=None, samples=None, finished=True, **changes):
    """`changes` are settings, with `__` for a dot. `evaluations` are the rows' scores, from step 0 to the last."""
    steps = [{"reward": 0.1 * step, "kl": None} for step in range(3)] if steps is None else steps
    settings = {
        "format": 1,
        "choices": {"algo": algo, "reward": "soft", "shaper": [], "metric": ["readability"], "logger": []},
        "algo": {f"{algo}_option": 1},
        "reward": {"calibration": None},
        "seed": seed,
        "model": {"name": "org/Tiny-Chat"},
        "prompts": {"file": None, "concepts": [], "enhancements": ["PCSYNz"]},
        "train": {"steps": len(steps) + (not finished), "lr": 3e-5},
        "rollout": {"completions": 32},
        "eval": {"samples": 8, "prompts": 64},
        "prompts_sha256": "0" * 64,
        "versions": {"scorer": "1"},
    }
    for key, value in changes.items():
        section, name = key.split("__")
        settings.setdefault(section, {})[name] = value
    overrides = [f"algo={algo}", f"seed={seed}", *(f"{key}={value}" for key, value in changes.items())]
    number = len(list(root.iterdir())) if root.exists() else 0
    folder = make_job(root / f"job{number:03}", overrides, "finished" if finished else "interrupted")
    (folder / "config.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))
    evaluations = [START, START] if evaluations is None else evaluations
    at = [len(steps) * place // max(len(evaluations) - 1, 1) for place in range(len(evaluations))]
    if samples is None:
        samples = [[{"prompt": PROMPTS[0].text, "text": f"Answer at step {step}."}] for step in at]
    costs = {"completions": 32, "seconds": 2.0}
    write_lines(folder / "metrics.jsonl", [{"step": n, **costs, **row} for n, row in enumerate(steps, 1)])
    write_lines(folder / "evaluations.jsonl", [{"step": n, **row} for n, row in zip(at, evaluations, strict=True)])
    answers = [{"step": n, "finished": True, **row} for n, rows in zip(at, samples, strict=True) for row in rows]
    write_lines(folder / "samples.jsonl", answers)
    if finished:
        (folder / "summary.json").write_text("{}")
    return folder


def make_learning_run(root, algo, seed, pace, length=200, **changes):
    """Of a real run's size: noisy curves, five evaluations and 64 answers in each."""
    own, shared = Random(f"{algo} {seed} {changes}"), Random(seed)
    start = {name: value * shared.gauss(1, 0.02) for name, value in START.items()}
    height = pace * own.gauss(1, 0.05)

    def gain(step):
        return height * (1 - 0.1 ** (step / length))

    def evaluation(step):
        rise = {"reward": 2, "soft": 2, "hard": 2.5, "kl": 9 * gain(step), "RDFRE": 14, "PCNARz": 0.5, "PCSYNz": 0.4}
        rise |= {"ease": 0.6, "self_bleu": 0.12 * height, "dist_sent": -8 * gain(step), "entropy": -0.6}
        noise = 0.02 * bool(step)
        return {name: value * own.gauss(1, noise) + rise.get(name, 0) * gain(step) for name, value in start.items()}

    steps = [
        {"reward": 2 * gain(step) + own.gauss(0.2, 0.2), "entropy": own.gauss(1.9, 0.04) - 0.6 * gain(step)}
        | {"kl": 9 * gain(step) ** 2, "seconds": 1.5 + len(algo) / 2}
        for step in range(length)
    ]
    evaluations = [evaluation(length * place // 4) for place in range(5)]
    samples = [[{"prompt": prompt.text, "text": TEXT, **row} for prompt in PROMPTS * 8] for row in evaluations]
    return make_run(root, algo, seed, evaluations=evaluations, steps=steps, samples=samples, **changes)
