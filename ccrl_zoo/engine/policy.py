"""A language model as the engine uses it: it samples answers, and reads answers back."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, PreTrainedModel

from ccrl_zoo import pretrained
from ccrl_zoo.batches import Outputs
from ccrl_zoo.engine import hardware, probe
from ccrl_zoo.engine.budget import Budget
from ccrl_zoo.engine.drawing import Completion, Request, Sampling
from ccrl_zoo.engine.heads import Heads
from ccrl_zoo.engine.packing import Example, micro_batches
from ccrl_zoo.engine.paths import Path
from ccrl_zoo.engine.plain import PlainPath
from ccrl_zoo.engine.projection import Projection
from ccrl_zoo.engine.tuned import TunedPath

log = logging.getLogger(__name__)

FAR_LOGITS = 32
"""From here on, bf16 rounds logits to a quarter of a nat or more."""


def load_model(name: str, dtype: torch.dtype, device: torch.device) -> PreTrainedModel:
    """In evaluation mode, where it stays: dropout would make the sampler and the trainer two distributions."""
    hardware.keep_freed_memory()
    model = pretrained.load_weights(AutoModelForCausalLM, name, "model.name", dtype=dtype)
    return cast(PreTrainedModel, model.to(device).eval())


def path_maker(
    model: PreTrainedModel, *, compile_layers: bool, checkpointing: bool
) -> Callable[[PreTrainedModel], Path]:
    """What builds the fastest correct path for this architecture."""
    if reason := probe.obstacle(model):
        log.info("Using the plain path, as the tuned one cannot serve %s: %s.", model.config.model_type, reason)
        return partial(PlainPath, checkpointing=checkpointing)
    log.info("Using the tuned path%s.", ", with compiled layers" if compile_layers else "")
    centre = probe.logit_offset(model) > FAR_LOGITS
    return partial(
        TunedPath,
        compile_layers=compile_layers,
        checkpointing=checkpointing,
        centre_logits=centre,
        projection=Projection(),
    )


@dataclass(frozen=True)
class Policy:
    path: Path
    heads: Heads
    sampling: Sampling
    budget: Budget

    @torch.no_grad()
    def stream(self, requests: Sequence[Request]) -> Iterator[tuple[int, Completion]]:
        """Each request's number and completion, as they end."""
        yield from self.path.sample(requests, self.sampling, self.heads, self.budget.rows)
        self.path.finish()

    def sample(self, requests: Sequence[Request]) -> list[Completion]:
        completions = dict(self.stream(requests))
        return [completions[index] for index in range(len(requests))]

    def read(
        self, examples: Sequence[Example], width: int, *, entropy: bool = False
    ) -> Iterator[tuple[list[int], Outputs]]:
        """Forward passes within the token budget: each one's rows, and its [rows, width] outputs."""
        for rows in micro_batches(examples, self.budget.batch_tokens, packed=self.path.packed):
            batch = [examples[row] for row in rows]
            reading = self.path.read(batch, self.sampling.temperature, entropy)
            mask = answer_mask(batch, width, reading.logp.device)
            flat = (reading.logp, *self.heads(reading.hidden, reading.tokens), reading.entropy)
            yield rows, Outputs(*(column.new_zeros(mask.shape).masked_scatter(mask, column) for column in flat))
        self.path.finish()

    @torch.no_grad()
    def logp(self, examples: Sequence[Example]) -> list[Tensor]:
        """The log-probabilities of each example's answer tokens, on the CPU."""
        found: dict[int, Tensor] = {}
        for rows, outputs in self.read(examples, max((len(example.answer) for example in examples), default=0)):
            found.update(zip(rows, outputs.logp.cpu(), strict=True))
        return [found[row][: len(example.answer)].clone() for row, example in enumerate(examples)]


def answer_mask(examples: Sequence[Example], width: int, device: torch.device) -> Tensor:
    """From lengths alone: a token's id never says whether it is padding."""
    lengths = torch.tensor([len(example.answer) for example in examples], device=device)
    return torch.arange(width, device=device) < lengths[:, None]
