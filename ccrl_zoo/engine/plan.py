"""Everything that can be checked and decided before any weights load."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from ccrl_zoo.answers import Prompt
from ccrl_zoo.batches import Needs
from ccrl_zoo.config import Config
from ccrl_zoo.engine import hardware
from ccrl_zoo.engine.budget import Budget, Estimate, Shape
from ccrl_zoo.engine.encoding import Codec
from ccrl_zoo.engine.packing import Ids
from ccrl_zoo.engine.team import Team


@dataclass(frozen=True)
class Plan:
    codec: Codec
    prompts: Sequence[tuple[Prompt, Ids]]
    dtype: torch.dtype
    budget: Budget
    parameters: int

    @classmethod
    def make(cls, config: Config, prompts: Sequence[Prompt], team: Team, needs: Needs | None) -> "Plan":
        """`needs` is None when nothing is trained."""
        codec = Codec(config.model.name)
        encoded = codec.encode(prompts, config.rollout.max_new_tokens)
        shape = Shape.of(codec.config, config.model.name)
        dtype = hardware.compute_dtype(config.model.precision, team.device)
        memory = hardware.total_memory(team.device) / (team.neighbours if team.device.type == "cpu" else 1)
        length = max(map(len, encoded)) + config.rollout.max_new_tokens
        estimate = Estimate(shape, team.device, dtype, memory, length, team.size if config.train.fsdp else 1)
        budget = estimate.plan(config, training=needs is not None, q_head=needs is not None and needs.q_head)
        return cls(codec, list(zip(prompts, encoded, strict=True)), dtype, budget, shape.parameters)
