"""Tiny models made on the spot, and short ways to train them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from ccrl_zoo import api

ALGOS = ("ccrl", "rloo", "scst", "a2c", "ppo", "apa", "actde", "grpo")
WORDS = [
    "<eos>",
    "<bos>",
    "<unk>",
    "good",
    "bad",
    "the",
    "cat",
    "dog",
    "runs",
    "sleeps",
    "a",
    "and",
    "red",
    "sun",
    "sea",
    ".",
]
EOS, BOS = 0, 1
PROMPTS = ["the cat", "a dog runs and the cat sleeps", "the red sun"]

LLAMA_LIKE = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
}
ARCHITECTURES = {
    "llama": LLAMA_LIKE,
    "qwen2": LLAMA_LIKE,
    "qwen3": {**LLAMA_LIKE, "head_dim": 16},
    "mistral": {**LLAMA_LIKE, "sliding_window": 5},
    "gemma2": {
        **LLAMA_LIKE,
        "head_dim": 8,
        "sliding_window": 5,
        "attn_logit_softcapping": 0.5,
        "final_logit_softcapping": 2.0,
    },
    "gemma3_text": {
        **LLAMA_LIKE,
        "head_dim": 8,
        "sliding_window": 5,
        "layer_types": ["sliding_attention", "full_attention"],
    },
    "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 4},
    "bloom": {"hidden_size": 32, "n_layer": 2, "n_head": 4},
    "mamba": {"hidden_size": 32, "num_hidden_layers": 2, "state_size": 4},
    "granite": {**LLAMA_LIKE, "logits_scaling": 4.0},
}


def tiny_model(architecture="llama", seed=0, **changes):
    """Weights are large enough for attention and positions to matter."""
    shared = {"vocab_size": len(WORDS), "max_position_embeddings": 512, "initializer_range": 0.15}
    ids = {"eos_token_id": EOS, "bos_token_id": BOS, "pad_token_id": None}
    config = AutoConfig.for_model(architecture, **{**shared, **ids, **ARCHITECTURES[architecture], **changes})
    torch.manual_seed(seed)
    return AutoModelForCausalLM.from_config(config, attn_implementation="eager").eval()


def tiny_tokenizer(adds_bos=False, **options):
    core = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS)}, unk_token="<unk>"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    core.decoder = decoders.WordPiece(cleanup=False)
    if adds_bos:
        core.post_processor = processors.TemplateProcessing(single="<bos> $A", special_tokens=[("<bos>", BOS)])
    return PreTrainedTokenizerFast(tokenizer_object=core, eos_token="<eos>", bos_token="<bos>", **options)


def save_tiny(folder, model=None, tokenizer=None):
    (model or tiny_model(initializer_range=0.05)).save_pretrained(folder)
    (tokenizer or tiny_tokenizer()).save_pretrained(folder)
    return str(folder)


def goodness(prompts, texts):
    """The toy reward: how often an answer says "good"."""
    return [float(text.split().count("good")) for text in texts]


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
