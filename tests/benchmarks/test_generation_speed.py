"""256 answers from our sampler and from one batched `model.generate` in bf16, which is not charged for loading."""

import time

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from ccrl_zoo.config import Config, PromptsConfig
from ccrl_zoo.engine.generation import generate
from ccrl_zoo.prompts import load_prompts

SAMPLES = 32


def test_generation_beside_transformers(benchmark):
    config, prompts = Config(), load_prompts(PromptsConfig(paper_only=True))
    model = AutoModelForCausalLM.from_pretrained(config.model.name, dtype=torch.bfloat16)
    tokenizer = AutoTokenizer.from_pretrained(config.model.name, padding_side="left")
    chats = [[{"role": "user", "content": prompt.text}] for prompt in prompts for _ in range(SAMPLES)]
    inputs = tokenizer.apply_chat_template(chats, add_generation_prompt=True, padding=True, return_tensors="pt")
    start = time.perf_counter()
    model.generate(**inputs, do_sample=True, top_k=0, max_new_tokens=config.rollout.max_new_tokens)
    theirs = time.perf_counter() - start

    answers = generate(
        config, prompts, [(prompt, sample) for prompt in range(len(prompts)) for sample in range(SAMPLES)]
    )
    benchmark.pedantic(list, (answers,), rounds=1)
    ours = benchmark.stats["mean"]
    benchmark.extra_info.update(generate_seconds=theirs, ratio=theirs / ours)
    print(f"\ngeneration: {theirs / ours:.2f} times model.generate ({ours:.1f} s against {theirs:.1f} s)")
