"""The reward memory against an entropy bonus and a KL penalty, on a tiny model that collapses without them.

    python tests/benchmarks/collapse_study.py OUT_FOLDER

The model learns a toy grammar, and A2C then rewards it for grammatical sentences of easy words. Finished runs are kept
in the folder, so a stopped study goes on where it was.
"""

import json
import sys
from itertools import combinations
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from ccrl_zoo import api
from ccrl_zoo.memory.plots import Line, Panel, png
from ccrl_zoo_plugins.algos.a2c import A2C
from ccrl_zoo_plugins.shapers.memory import Memory

SENTENCE = ("adjective", "noun", "verb", "adjective", "noun", "link", "adjective", "noun", "verb", "noun")
CHOICES = 8
EASE = {f"{kind}{number}": 1 - number / (CHOICES - 1) for kind in dict.fromkeys(SENTENCE) for number in range(CHOICES)}
PROMPTS = [f"topic{number}" for number in range(4)]
VOCABULARY = {word: number for number, word in enumerate(["<eos>", *PROMPTS, *EASE])}
SEEDS = (0, 1, 2)
STEPS = 300
STRENGTHS = {
    "none": [0],
    "memory": [0.02, 0.05, 0.1, 0.2, 0.5],
    "entropy": [0.005, 0.0075, 0.01, 0.02, 0.04],
    "KL": [0.005, 0.0075, 0.01, 0.02],
}


def ease(prompts, texts):
    """The mean ease of the sentence's words; 0 for a word of the wrong kind. Just one sentence earns 1."""
    pairs = (zip(text.split(), SENTENCE, strict=False) for text in texts)
    return [sum(EASE[word] for word, kind in some if word.startswith(kind)) / len(SENTENCE) for some in pairs]


def pretrain(folder):
    """Each topic has its own Zipfian taste in words, unrelated to their ease."""
    random = np.random.default_rng(0)
    zipf = 1 / np.arange(1, CHOICES + 1)
    tastes = {(topic, kind): random.permutation(zipf / zipf.sum()) for topic in PROMPTS for kind in SENTENCE}
    sentences = [
        [topic, *(f"{kind}{random.choice(CHOICES, p=tastes[topic, kind])}" for kind in SENTENCE)]
        for topic in PROMPTS * 1000
    ]
    rows = torch.tensor([[VOCABULARY[word] for word in sentence] for sentence in sentences])
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(VOCABULARY), eos_token_id=0, bos_token_id=None, **shape))
    optimiser = torch.optim.Adam(model.parameters(), 5e-3)
    for batch in rows.repeat(5, 1).split(50):
        optimiser.zero_grad()
        model(batch, labels=batch).loss.backward()
        optimiser.step()
    core = Tokenizer(models.WordLevel(VOCABULARY, unk_token="<eos>"))
    core.pre_tokenizer, core.decoder = pre_tokenizers.WhitespaceSplit(), decoders.WordPiece(cleanup=False)
    PreTrainedTokenizerFast(tokenizer_object=core, eos_token="<eos>").save_pretrained(folder)
    model.save_pretrained(folder)


def train(folder, method, strength, seed):
    path = folder / f"{method}-{strength}-{seed}"
    return api.train(
        A2C(entropy_weight=strength * (method == "entropy")),
        ease,
        PROMPTS,
        shapers=[Memory(weight=strength)] if method == "memory" else [],
        metrics=[],
        loggers=[],
        seed=seed,
        run_dir=path,
        resume=path if path.exists() else None,
        model={"name": str(folder / "model"), "precision": "fp32", "compile": "never"},
        train={"steps": STEPS, "lr": 3e-3, "kl": strength * (method == "KL")},
        rollout={"completions": 32, "max_new_tokens": len(SENTENCE)},
        eval={"samples": 64},
        checkpoint={"every": 0},
    )


def measured(run, step):
    """The plain reward, and two measures of diversity among one prompt's answers that count no 4-grams."""
    samples = [row for row in run.samples if row["step"] == step]
    groups = [[row["text"] for row in samples if row["prompt"] == prompt] for prompt in PROMPTS]
    bags = [[set(text.split()) for text in texts] for texts in groups]
    return {
        "reward": fmean(row["reward"] for row in samples),
        "distance": fmean(1 - len(a & b) / len(a | b) for some in bags for a, b in combinations(some, 2)),
        "distinct": fmean(len(set(texts)) / len(texts) for texts in groups),
    }


def report(folder, results):
    means = {key: {name: fmean(row[name] for row in rows) for name in rows[0]} for key, rows in results.items()}
    for (method, strength), rows in results.items():
        cells = (
            f"{name} {mean:.3f} ± {np.std([row[name] for row in rows], ddof=1):.3f}"
            for name, mean in means[method, strength].items()
        )
        print(f"{method:9} {strength:<6}", *cells)
    panels = []
    for name, label in {
        "distance": "Jaccard distance between word sets",
        "distinct": "Share of distinct answers",
    }.items():
        points = {method: [means[method, strength] for strength in some] for method, some in STRENGTHS.items()}
        lines = [
            Line(method, [row[name] for row in rows], [row["reward"] for row in rows], marked=True)
            for method, rows in points.items()
        ]
        panels.append(Panel("Reward against diversity", label, "Reward", lines, log_x=False, log_y=False))
    (folder / "collapse.png").write_bytes(png(panels))
    (folder / "collapse.json").write_text(json.dumps({f"{m} {s}": rows for (m, s), rows in results.items()}, indent=1))


def main(folder):
    if not (folder / "model" / "model.safetensors").exists():
        pretrain(folder / "model")
    settings = [(method, strength) for method, some in STRENGTHS.items() for strength in some]
    runs = {setting: [train(folder, *setting, seed) for seed in SEEDS] for setting in settings}
    results = {setting: [measured(run, STEPS) for run in some] for setting, some in runs.items()}
    report(folder, {("untrained", 0): [measured(run, 0) for run in runs["none", 0]], **results})


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
