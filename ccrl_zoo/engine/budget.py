"""Estimates a run's memory from the model's shape, sizes its batches to fit, and refuses what cannot fit."""

from dataclasses import dataclass

import torch
from transformers import AutoModelForCausalLM, PreTrainedConfig

from ccrl_zoo.config import Config
from ccrl_zoo.errors import UserError

GB = 10**9
RUNTIME = 0.5 * GB
"""Python, torch and a device's context."""
CPU_WORKSPACE = 0.55 * GB
"""For activations or the cache. A CPU's matrix products are no faster for larger batches."""
CPU_BATCH_TOKENS = 640
"""A larger model gets the workspace for this many tokens, as products of fewer rows are slow."""
CPU_ANSWER_TOKENS = 512
"""Room beside the longest prompt, or each of its answers would read it again."""
MOST_BATCH_TOKENS = 32_768
MOST_ROWS, MOST_CPU_ROWS = 1024, 256


@dataclass(frozen=True)
class Shape:
    parameters: int
    matrix_sides: int
    """The sum of the input and output widths of every matrix inside the layers."""
    layers: int
    width: int
    heads: int
    cache_width: int
    vocabulary: int

    @classmethod
    def of(cls, config: PreTrainedConfig, name: str) -> "Shape":
        try:
            with torch.device("meta"):
                model = AutoModelForCausalLM.from_config(config, trust_remote_code=False)
        except ValueError as error:
            raise UserError(f"model.name={name} is a '{config.model_type}', not a causal language model.") from error
        text = config.get_text_config()
        vocabulary, width = model.get_output_embeddings().weight.shape
        heads = getattr(text, "num_attention_heads", 1)
        head_width = getattr(text, "head_dim", None) or width // heads
        matrices = [weight for weight in model.parameters() if weight.ndim > 1 and len(weight) != vocabulary]
        return cls(
            parameters=model.num_parameters(),
            matrix_sides=sum(sum(weight.shape[-2:]) for weight in matrices),
            layers=text.num_hidden_layers,
            width=width,
            heads=heads,
            cache_width=2 * (getattr(text, "num_key_value_heads", None) or heads) * head_width,
            vocabulary=vocabulary,
        )


@dataclass(frozen=True)
class Budget:
    batch_tokens: int
    rows: int
    """Answers decoded at once."""
    peak_bytes: float


@dataclass(frozen=True)
class Estimate:
    """`memory` is one process's share of the device; `length` is the longest prompt plus its answer."""

    shape: Shape
    device: torch.device
    dtype: torch.dtype
    memory: float
    length: int
    shards: int = 1

    def plan(self, config: Config, *, training: bool, q_head: bool = False) -> Budget:
        rank, checkpointing = config.model.lora.rank, config.train.activation_checkpointing
        fixed = self._fixed(rank, training) + 16 * q_head * self.shape.vocabulary * self.shape.width
        per_token = self._per_token(checkpointing or not training)
        least = fixed + max(self.length * per_token, self._per_row)
        if least > self.memory:
            raise UserError(
                f"{config.model.name} needs about {least / GB:,.1f} GB with these settings, "
                f"and the {self.device.type} has {self.memory / GB:,.1f} GB for it.\n{self._mend(config, training)}"
            )
        workspace = 0.6 * (self.memory - fixed)
        if self.device.type == "cpu":
            wanted = max(CPU_BATCH_TOKENS, self.length - config.rollout.max_new_tokens + CPU_ANSWER_TOKENS)
            workspace = min(workspace, max(CPU_WORKSPACE, wanted * self._per_token(False)))
        tokens = config.train.micro_batch_tokens or min(int(workspace / per_token), MOST_BATCH_TOKENS)
        # Activations do not exist while sampling, so the cache has their room; without training there is more
        room = workspace if training else min(0.6 * (self.memory - fixed), 2.5 * workspace)
        rows = min(max(int(room / self._per_row), 1), MOST_CPU_ROWS if self.device.type == "cpu" else MOST_ROWS)
        return Budget(tokens, rows, max(least, fixed + tokens * per_token))

    def _fixed(self, rank: int, training: bool) -> float:
        size = self.dtype.itemsize
        with_prepacked = size * (1 + (self.device.type == "cpu"))
        if not training:
            return RUNTIME + self.shape.parameters * with_prepacked
        trained = 16 + 2 * size * (size < 4)  # master, two moments and gradient, and a working copy with its own
        if rank:
            frozen = with_prepacked if self.shards == 1 else 4 + size  # sharded, the reference is a copy of its own
            return RUNTIME + (self.shape.parameters * frozen + rank * self.shape.matrix_sides * trained) / self.shards
        return RUNTIME + self.shape.parameters * (trained + size) / self.shards

    def _per_token(self, one_layer: bool) -> float:
        """Bytes that a training pass keeps for each token."""
        shape = self.shape
        layer = 1.15 * shape.matrix_sides / shape.layers + (self.device.type == "cpu") * shape.heads * min(
            self.length, 2048
        )
        kept = 2 * layer + shape.layers * shape.width if one_layer else shape.layers * layer
        return self.dtype.itemsize * (kept + shape.vocabulary)

    @property
    def _per_row(self) -> float:
        return (
            self.dtype.itemsize * self.shape.layers * self.shape.cache_width * self.length + 12 * self.shape.vocabulary
        )

    def _mend(self, config: Config, training: bool) -> str:
        rank = config.model.lora.rank
        options = {
            "train.activation_checkpointing=true": (rank, True),
            "model.lora.rank=16": (16, False),
            "model.lora.rank=16 train.activation_checkpointing=true": (16, True),
        }
        for setting, (other_rank, checkpointing) in options.items() if training else ():
            need = self._fixed(other_rank, True) + max(self.length * self._per_token(checkpointing), self._per_row)
            if need <= self.memory:
                return f"It would fit with {setting} (about {need / GB:,.1f} GB)."
        largest = (self.memory - RUNTIME) / (2 * self.dtype.itemsize) / 1e9
        return (
            f"Use a model of at most about {max(largest, 0):,.1f} billion parameters with model.lora.rank=16, "
            "fewer tokens, or several devices with train.fsdp=true."
        )
