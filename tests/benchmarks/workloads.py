"""The training workloads that are timed, described once for both contenders."""

import random
from dataclasses import dataclass, field

from ccrl_zoo.config import PromptsConfig
from ccrl_zoo.prompts import PAPER_CONCEPTS, load_prompts

SAMPLES, KL, LEARNING_RATE = 4, 0.05, 1e-6
WITHOUT_BF16 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}


@dataclass(frozen=True)
class Workload:
    algo: str = "rloo"
    peer: str | None = "rloo"
    """TRL's trainer for the algorithm, if it has one."""
    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    lora: int = 0
    completions: int = 32
    new_tokens: int = 128
    prompts: str = "paper"
    steps: int = 1
    """Timed, after a first step that is not."""
    environment: dict = field(default_factory=dict)

    def prompt_texts(self):
        if self.prompts == "paper":
            return [prompt.text for prompt in load_prompts(PromptsConfig(paper_only=True))]
        if self.prompts == "numbered":  # as long as the paper's in a chat template, and sharing as much
            return [" ".join(f"w{n}" for n in (*range(10, 37), *range(k, k + 29))) for k in range(100, 900, 100)]
        # Made-up notes, so that no two prompts share more than the chat template
        chance, words = random.Random(0), " ".join(PAPER_CONCEPTS).lower().split()
        length = {"different": 20, "long": 860}[self.prompts]
        notes = (" ".join(chance.choices(words, k=chance.randint(length - 10, length + 10))) for _ in range(256))
        return [f"{note}. Explain one of these ideas with an analogy." for note in notes]


WORKLOADS = {
    "headline": Workload(steps=2),
    "grpo": Workload(algo="grpo", peer="grpo"),
    **{algo: Workload(algo=algo, peer=None) for algo in ("ccrl", "scst", "a2c", "ppo", "apa", "actde")},
    "lora": Workload(lora=16),
    "360m": Workload(model="HuggingFaceTB/SmolLM2-360M-Instruct", completions=16),
    "gpt2": Workload(model="openai-community/gpt2"),
    "long-prompts": Workload(prompts="long", completions=8),
    "512-tokens": Workload(new_tokens=512, completions=8),
    "8-completions": Workload(completions=8),
    "256-completions": Workload(completions=256, new_tokens=32),
    "different-prompts": Workload(prompts="different"),
    "no-bf16": Workload(completions=16, environment=WITHOUT_BF16),
}
