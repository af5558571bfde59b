"""Span inhibition: holds back a token that would go on repeating something recent.

    logit[v] -= strength * max_j ln(1 + (lag_j / (time_scale * growth^m_j))^-decay)

j runs over the earlier occurrences of v, in the prompt too, and m_j is how many tokens before j match the end of the
context. With growth = 1 this is the inhibition term of Lebiere and Best (2009), which is too brief for long loops.

A match counts up to `span` tokens, and from there on by how often those tokens have occurred. So one copy of a distant
passage costs little however long it is, while a loop of any period costs more with each round.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ccrl_zoo.config import require_between

if TYPE_CHECKING:
    from torch import Tensor

_PADDING = -1


@dataclass
class Inhibition:
    strength: float = 0.5
    """alpha. 0 changes nothing."""
    time_scale: float = 2.0
    """tau, in tokens. Raise it for less repetition, lower it for more faithful copying."""
    growth: float = 4.0
    """g: each matching token multiplies the time scale by this."""
    decay: float = 3.0
    """d_s"""
    span: int = 4
    """The longest match that is counted token by token."""

    def __post_init__(self) -> None:
        require_between("The inhibition decoder's strength", self.strength, 0, 100)
        require_between("The inhibition decoder's time_scale", self.time_scale, 0.001, 1_000_000)
        require_between("The inhibition decoder's growth", self.growth, 1, 100)
        require_between("The inhibition decoder's decay", self.decay, 0.01, 100)
        require_between("The inhibition decoder's span", self.span, 1, 64)

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        """For `model.generate(logits_processor=[Inhibition()])`, which may keep the scores that it passes."""
        return self.adjust(input_ids, scores.clone())

    def adjust(self, context: Tensor, logits: Tensor) -> Tensor:
        """In place, as a copy of the logits would take longer than all the rest."""
        tokens = context.clamp(0, logits.shape[1] - 1)
        penalties = self._penalties(context) * (tokens == context)  # not for padding, nor for an image's placeholder
        return logits.scatter_reduce_(1, tokens, (logits.gather(1, tokens) - penalties).to(logits.dtype), "amin")

    def _penalties(self, context: Tensor) -> Tensor:
        """[rows, length] What it would cost to say each token of the context again."""
        import torch

        # [rows, length + 1, span] The tokens before each position, the next one included
        before = torch.nn.functional.pad(context, (self.span, 0), value=_PADDING).unfold(1, self.span, 1)
        matched = (before[:, :-1] == before[:, -1:]).flip(2).cumprod(2, dtype=torch.uint8).sum(2)
        whole = matched == self.span
        matched += whole * (whole.cumsum(1) - 1)
        lags = torch.arange(context.shape[1], 0, -1, device=context.device)
        log_scales = math.log(self.time_scale) + matched * math.log(self.growth)
        return self.strength * torch.nn.functional.softplus(self.decay * (log_scales - lags.log()))
