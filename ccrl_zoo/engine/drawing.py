"""Draws tokens from logits. An answer's random numbers are fixed beforehand, so batching never changes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ccrl_zoo.engine.packing import Ids

BLOCK = 256
CPU_LOGITS = 2**21
"""Drawn from at a time on a CPU, so that their probabilities stay in its cache."""


class Stream(IntEnum):
    """Independent sources of randomness under one seed."""

    PROMPT_ORDER = 0
    TRAINING = 1
    EVALUATION = 2
    GENERATION = 3


@dataclass(frozen=True)
class Request:
    prompt: Ids
    seed: tuple[int, ...] | None
    """Names this answer's random numbers. None decodes greedily."""

    def uniforms(self, count: int) -> Tensor:
        """[count, 2] numbers in [0, 1), or -1 for greedy decoding."""
        if self.seed is None:
            return torch.full((count, 2), -1.0)
        return torch.from_numpy(np.random.default_rng(self.seed).random((count, 2), dtype=np.float32))


@dataclass(frozen=True)
class Sampling:
    max_new_tokens: int
    temperature: float
    stop_ids: tuple[int, ...]
    decoders: Sequence[Callable[[Tensor, Tensor], Tensor]] = ()
    """Each maps the left-padded context and the logits to new logits."""


@dataclass(frozen=True)
class Completion:
    tokens: Ids
    finished: bool
    figures: NDArray[np.float32]
    """[tokens, 3] The log-probability, V and Q of each token, as the sampler saw them."""

    @classmethod
    def trimmed(cls, tokens: Sequence[int], figures: Tensor, sampling: Sampling) -> "Completion":
        """Cuts a row after its first stop token, or at the limit."""
        tokens = tokens[: sampling.max_new_tokens]
        length = next((index + 1 for index, token in enumerate(tokens) if token in sampling.stop_ids), len(tokens))
        return cls(tuple(tokens[:length]), tokens[length - 1] in sampling.stop_ids, figures[:length].numpy().copy())


def draw(context: Tensor, logits: Tensor, uniforms: Tensor, sampling: Sampling) -> tuple[Tensor, Tensor]:
    """A token for each row, and its log-probability. Rows whose uniforms are negative take the likeliest token."""
    for adjust in sampling.decoders:
        logits = adjust(context, logits.float())
    rows = max(1, CPU_LOGITS // logits.shape[1]) if logits.is_cpu else len(logits)
    parts = map(partial(_draw, temperature=sampling.temperature), logits.split(rows), uniforms.split(rows))
    tokens, logp = map(torch.cat, zip(*parts, strict=True))
    return tokens, logp


def _draw(logits: Tensor, uniforms: Tensor, temperature: float) -> tuple[Tensor, Tensor]:
    # A block of the vocabulary, then a token in it: exact, and far cheaper than one wide multinomial
    scaled = logits if temperature in (0, 1) else logits.float() / temperature
    probabilities = scaled.softmax(-1, dtype=torch.float32)
    if spare := -logits.shape[1] % BLOCK:
        probabilities = torch.nn.functional.pad(probabilities, (0, spare))
    blocks = probabilities.view(len(logits), -1, BLOCK)
    greedy = uniforms[:, 0] < 0
    block = _inverse_cdf(blocks.sum(-1), uniforms[:, 0])
    if not logits.is_cpu or greedy.any():  # asking would make a GPU wait
        block = torch.where(greedy, blocks.amax(-1).argmax(-1), block)
    within = blocks[torch.arange(len(block), device=block.device), block]
    offset = torch.where(greedy, within.argmax(-1), _inverse_cdf(within, uniforms[:, 1]))
    return block * BLOCK + offset, within.gather(1, offset[:, None])[:, 0].log()


def _inverse_cdf(weights: Tensor, uniforms: Tensor) -> Tensor:
    cumulative = weights.cumsum(-1)
    # The last share is exactly 1, so no rounding can choose an entry of zero weight
    return (cumulative / cumulative[:, -1:] <= uniforms[:, None]).sum(-1)


def entropy(completions: Sequence[Completion]) -> float:
    """Nats a token. The mean surprise of sampled tokens estimates it without bias, and costs nothing."""
    return -float(np.concatenate([completion.figures[:, 0] for completion in completions]).mean(dtype=np.float64))
