"""The settings that every algorithm shares. These dataclasses are Hydra's schema and hold the only defaults."""

import math
from dataclasses import dataclass, field
from enum import Enum

from ccrl_zoo.errors import UserError

DEFAULT_ALGO = "ccrl"
DEFAULT_REWARD = "soft"
DEFAULT_METRICS = ("readability", "recognition", "dist_sent", "distinct_n", "self_bleu")
DEFAULT_LOGGERS = ("console",)

MAX_SEED = 2**32 - 1
MAX_STEPS = 10_000_000
MAX_COMPLETIONS = 65_536
MAX_NEW_TOKENS = 131_072


def require_between(key: str, value: float, low: float, high: float = math.inf) -> None:
    if not (math.isfinite(value) and low <= value <= high):
        limits = f"at least {low:,}" if high == math.inf else f"between {low:,} and {high:,}"
        raise UserError(f"{key} must be {limits}, not {value}.")


class Precision(Enum):
    auto = "bf16 where the hardware has it, else fp32"
    bf16 = "bf16"
    fp32 = "fp32"


class Switch(Enum):
    auto = "when it pays"
    always = "always"
    never = "never"


@dataclass
class LoraConfig:
    rank: int = 0
    """0 trains every weight."""
    alpha: int = 32
    targets: list[str] = field(default_factory=list)
    """Names of the modules to adapt. Empty means every linear layer but the output."""

    def __post_init__(self) -> None:
        require_between("model.lora.rank", self.rank, 0, 4096)
        require_between("model.lora.alpha", self.alpha, 1)


@dataclass
class ModelConfig:
    name: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    """A hub id or a folder."""
    precision: Precision = Precision.auto
    """What is computed in. Master weights and optimiser state are always fp32."""
    compile: Switch = Switch.auto
    lora: LoraConfig = field(default_factory=LoraConfig)


@dataclass
class PromptsConfig:
    file: str | None = None
    """The user's own prompts. It takes the place of the other keys."""
    concepts: list[str] = field(default_factory=list)
    """Empty means the built-in twenty: the paper's eight, and twelve from other fields."""
    held_out: list[str] = field(default_factory=list)
    """Concepts to evaluate on and never train on. Empty means twelve built-in ones if `concepts` is empty too, and
    otherwise that the training prompts are evaluated."""
    paper_only: bool = False
    """The built-in concepts are the paper's eight, and none is held out."""
    enhancements: list[str] = field(default_factory=lambda: ["PCSYNz"])
    """Which sentence follows the basic prompt: names of indices, `none`, or `all`."""


@dataclass
class DecayConfig:
    """The learning rate falls in a straight line, so that the policy settles. At the full rate it keeps swinging."""

    start: int = 24
    """The last step at the full rate."""
    steps: int = 10
    to: float = 0.25
    """The share of the rate that is left from then on. 1 keeps the rate constant."""

    def __post_init__(self) -> None:
        require_between("train.decay.start", self.start, 0)
        require_between("train.decay.steps", self.steps, 1)
        require_between("train.decay.to", self.to, 0, 1)

    def share(self, step: int) -> float:
        return 1 - (1 - self.to) * min(max(step - self.start, 0) / self.steps, 1)


@dataclass
class TrainConfig:
    steps: int = 34
    lr: float = 6e-5
    head_lr: float = 0.05
    """For value and Q heads: about how far, in units of reward, one update can move a prediction."""
    warmup: int = 0
    """Steps over which the learning rate rises."""
    decay: DecayConfig = field(default_factory=DecayConfig)
    kl: float = 0.01
    """beta: the weight of the KL divergence from the start policy."""
    max_grad_norm: float = 1.0
    micro_batch_tokens: int | None = None
    """Tokens in one forward pass. None fits it to the device. It does not change the gradient."""
    activation_checkpointing: bool = False
    fsdp: bool = False
    """Shard the weights over the processes, for a model that outgrows one device."""

    def __post_init__(self) -> None:
        require_between("train.steps", self.steps, 0, MAX_STEPS)
        require_between("train.lr", self.lr, 0, 1)
        require_between("train.head_lr", self.head_lr, 0, 1)
        require_between("train.warmup", self.warmup, 0)
        require_between("train.kl", self.kl, 0)
        require_between("train.max_grad_norm", self.max_grad_norm, 1e-6)
        if self.micro_batch_tokens is not None:
            require_between("train.micro_batch_tokens", self.micro_batch_tokens, 1)


@dataclass
class RolloutConfig:
    completions: int = 32
    """Sampled per step, opponents included: the budget that makes algorithms comparable."""
    max_new_tokens: int = 128
    temperature: float = 1.0

    def __post_init__(self) -> None:
        require_between("rollout.completions", self.completions, 1, MAX_COMPLETIONS)
        require_between("rollout.max_new_tokens", self.max_new_tokens, 1, MAX_NEW_TOKENS)
        require_between("rollout.temperature", self.temperature, 0, 100)


@dataclass
class EvalConfig:
    samples: int = 8
    """Answers to each prompt. 0 turns evaluation off."""
    every: int = 0
    """Steps between evaluations. The first and the last step are always evaluated."""
    prompts: int = 128
    """At most this many of the prompts are evaluated."""

    def __post_init__(self) -> None:
        require_between("eval.samples", self.samples, 0, MAX_COMPLETIONS)
        require_between("eval.every", self.every, 0)
        require_between("eval.prompts", self.prompts, 1)


@dataclass
class GenerateConfig:
    samples: int = 8
    """Answers to each prompt. The paper's dataset has 300."""

    def __post_init__(self) -> None:
        require_between("generate.samples", self.samples, 1, MAX_COMPLETIONS)


@dataclass
class CheckpointConfig:
    every: int = 10
    """Steps between checkpoints. The last step is always saved. 0 turns checkpoints off."""
    keep: int = 1

    def __post_init__(self) -> None:
        require_between("checkpoint.every", self.every, 0)
        require_between("checkpoint.keep", self.keep, 1)


@dataclass
class Config:
    seed: int = 0
    run_dir: str | None = None
    """None makes a new folder under runs/."""
    resume: str | None = None
    input: str | None = None
    output: str | None = None
    model: ModelConfig = field(default_factory=ModelConfig)
    prompts: PromptsConfig = field(default_factory=PromptsConfig)
    train: TrainConfig = field(default_factory=TrainConfig)
    rollout: RolloutConfig = field(default_factory=RolloutConfig)
    eval: EvalConfig = field(default_factory=EvalConfig)
    generate: GenerateConfig = field(default_factory=GenerateConfig)
    checkpoint: CheckpointConfig = field(default_factory=CheckpointConfig)

    def __post_init__(self) -> None:
        require_between("seed", self.seed, 0, MAX_SEED)
