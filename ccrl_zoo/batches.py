"""The tensor side of the plugin contract: what an algorithm asks for, and what it is given.

Axes: N trained answers (a group's are adjacent), T answer tokens, K opponents. Tensors are zero past an answer's end.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum
from typing import TYPE_CHECKING, Self, TypeAlias

if TYPE_CHECKING:
    from torch import Tensor

Targets: TypeAlias = "Mapping[str, Tensor]"
"""What an algorithm fixes once per rollout. Every tensor starts with the N axis."""


class Anchor(Enum):
    """How the frozen start policy enters an algorithm. It is not run when nothing reads it."""

    REWARD = "as a KL penalty in the token rewards, weighted by train.kl"
    LOSS = "as a term of the algorithm's own loss, weighted by train.kl"
    ALWAYS = "in the loss, whatever train.kl is"
    NEVER = "not at all"


@dataclass(frozen=True)
class Needs:
    samples: int = 1
    """Answers to one prompt that are trained on."""
    opponents: int = 0
    """Further answers to it that are only scored."""
    greedy: bool = False
    """Score one greedy decode of each distinct prompt."""
    value_head: bool = False
    q_head: bool = False
    entropy: bool = False
    """Give `loss` each position's exact entropy, with its gradient."""
    epochs: int = 1
    """Optimiser steps on each rollout."""
    reference: Anchor = Anchor.REWARD

    @property
    def group(self) -> int:
        """Completions that one prompt takes from the step's budget."""
        return self.samples + self.opponents

    def reads_reference(self, kl: float) -> bool:
        return self.reference is Anchor.ALWAYS or (self.reference is not Anchor.NEVER and kl > 0)


@dataclass(frozen=True)
class Outputs:
    """What the policy says about each sampled token, [N, T]. What was not asked for is zero."""

    logp: Tensor
    values: Tensor
    """V of the state before the token."""
    q_values: Tensor
    """Q of that state and the token."""
    entropy: Tensor

    def __getitem__(self, rows: Tensor | slice) -> Outputs:
        return Outputs(self.logp[rows], self.values[rows], self.q_values[rows], self.entropy[rows])


@dataclass(frozen=True)
class Rollout:
    """One step's trained answers. Nothing in it carries a gradient."""

    mask: Tensor
    """[N, T] True on real tokens, the stop token included."""
    scores: Tensor
    """[N] R: the reward after every shaper."""
    rewards: Tensor
    """[N, T] r_t: the KL penalty, if any, plus R on the last real token."""
    old: Outputs
    """The policy when it sampled."""
    reference_logp: Tensor
    """[N, T] l_0. Equal to `old.logp` when the reference is not run."""
    opponent_totals: Tensor
    """[N, K] S of each opponent in the answer's group."""
    greedy_scores: Tensor
    """[N] R of the greedy answer to the same prompt."""
    kl: float
    """beta: the value of `train.kl`."""

    @property
    def totals(self) -> Tensor:
        """[N] S: the sum of an answer's token rewards."""
        return self.rewards.sum(-1)

    def __getitem__(self, rows: Tensor | slice) -> Self:
        return replace(self, **{name: value[rows] for name, value in vars(self).items() if name != "kl"})
