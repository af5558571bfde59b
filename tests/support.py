"""Tiny models made on the spot, and short ways to train them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file

from ccrl_zoo import api, registry
from ccrl_zoo.answers import Prompt
from ccrl_zoo.config import Config
from ccrl_zoo.engine.answering import Answerer, Stopwatch
from ccrl_zoo.engine.assembly import targets_of
from ccrl_zoo.engine.learner import Learner
from ccrl_zoo.engine.plan import Plan
from ccrl_zoo.engine.stepping import Stepper
from ccrl_zoo.engine.team import Team
from ccrl_zoo.plugin import Plugins
from ccrl_zoo.testing import tiny
from ccrl_zoo.testing.tiny import PROMPTS, WORDS, goodness, tiny_tokenizer

__all__ = ["PROMPTS", "WORDS", "goodness", "tiny_tokenizer"]

ALGOS = ("ccrl", "rloo", "scst", "a2c", "ppo", "apa", "actde", "grpo")
EOS, BOS = 0, 1
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")

TUNED = {
    "llama": {},
    "qwen2": {},
    "qwen3": {"head_dim": 16},
    "mistral": {"sliding_window": 5},
    "gemma2": {"head_dim": 8, "sliding_window": 5, "attn_logit_softcapping": 0.5, "final_logit_softcapping": 2.0},
    "gemma3_text": {"head_dim": 8, "sliding_window": 5, "layer_types": ["sliding_attention", "full_attention"]},
    "gpt2": {},
}
PLAIN = {"bloom": {}, "mamba": {"state_size": 4}, "granite": {"logits_scaling": 4.0}}


def tiny_model(architecture="llama", **changes):
    """With transformers' eager attention, and weights large enough for attention and positions to matter."""
    model = tiny.tiny_model(architecture, **{"initializer_range": 0.15, **(TUNED | PLAIN)[architecture], **changes})
    model.set_attn_implementation("eager")
    return model.to(DEVICE)


def save_tiny(folder, model=None, tokenizer=None):
    (model or tiny.tiny_model()).save_pretrained(folder)
    (tokenizer or tiny_tokenizer()).save_pretrained(folder)
    return str(folder)


def train_tiny(model, run_dir=None, algo="ccrl", reward=goodness, prompts=PROMPTS, **settings):
    """A short run through the real engine. Each section of `settings` is laid over the small defaults."""
    sections = {
        "model": {"name": str(model)} if not isinstance(model, dict) else model,
        "train": {"steps": 2, "lr": 3e-3},
        "rollout": {"completions": 8, "max_new_tokens": 6},
        "eval": {"samples": 2},
    }
    merged = {key: {**section, **settings.pop(key, {})} for key, section in sections.items()}
    return api.train(algo, reward, prompts, run_dir=run_dir, **{"metrics": [], "loggers": [], **merged, **settings})


def tiny_overrides(model):
    return [
        f"model.name={model}",
        "reward=function",
        "reward.path=ccrl_zoo_plugins.rewards.toy:brevity",
        "train.steps=2",
        "train.lr=3e-3",
        "rollout.completions=8",
        "rollout.max_new_tokens=6",
        "eval.samples=2",
        "prompts.concepts=[cat,dog]",
        "metric=[readability,dist_sent,distinct_n,self_bleu]",
    ]


def zoo(*arguments, cwd, env=None, **options):
    """The command line in a process of its own."""
    command = [sys.executable, "-m", "ccrl_zoo", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True, **options)


def outcome(run_dir):
    """Everything that a run produced, timings aside, in a form that `==` compares bit for bit."""
    run_dir = Path(run_dir)
    weights = load_file(run_dir / "model" / "model.safetensors")
    found = {"weights": {name: tensor.numpy().tobytes() for name, tensor in weights.items()}}
    for name in ("metrics", "evaluations", "samples"):
        rows = map(json.loads, (run_dir / f"{name}.jsonl").read_text().splitlines())
        found[name] = [{key: value for key, value in row.items() if not key.startswith("seconds")} for row in rows]
    return found


def stepper_for(folder, algo="rloo", reward=goodness, prompts=PROMPTS, shapers=(), **sections):
    """The engine's parts for one run, in fp32, without a run folder."""
    small = {"model": {"name": str(folder), "precision": "fp32"}, "rollout": {"completions": 8, "max_new_tokens": 10}}
    merged = {key: {**small.get(key, {}), **sections.get(key, {})} for key in {*small, *sections}}
    config, team = registry.instantiate(Config, merged, "the test"), Team()
    plugins = Plugins(api._plugin("algo", algo), api._plugin("reward", reward), api._plugins("shaper", shapers))
    needs = plugins.algo.hook.needs()
    plan = Plan.make(config, [Prompt(text) for text in prompts], team, needs)
    learner = Learner(config, needs, plan, team, compiled=config.model.compile.name == "always")
    return Stepper(config, needs, plan.prompts, learner, Answerer(learner.policy, plan.codec, plugins, team))


def experience_and_gradient(stepper, step=1):
    """One step's answers, and the gradient that its first update would use."""
    experience = stepper.experience(step, Stopwatch())
    stepper.backward(experience, targets_of(stepper.answerer.plugins.algo, experience.rollout), first=True)
    return experience, stepper.learner.weights.gradients()


def plain_logp(model, examples, temperature=1.0):
    """The yardstick: one right-padded transformers forward pass. A tensor of log-probabilities for each answer."""
    rows = [torch.tensor(example.prompt + example.answer, device=model.device) for example in examples]
    ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
    mask = torch.nn.utils.rnn.pad_sequence([torch.ones_like(row) for row in rows], batch_first=True)
    logits = model(input_ids=ids, attention_mask=mask, use_cache=False).logits[:, :-1].float() / temperature
    logp = logits.log_softmax(-1).gather(2, ids[:, 1:, None])[..., 0]
    return [row[len(example.prompt) - 1 :][: len(example.answer)] for row, example in zip(logp, examples, strict=True)]
