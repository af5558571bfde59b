"""CCRL: cognitive conflict reinforcement learning.

    loss = -sg(S(y) - S(y')) * sum_t log pi(y_t)

An answer y is rewarded by how far it beats a clone's answer y' to the same prompt.

Source: Cai et al., "Improving the Readability of Scientific Concept Analogies with Cognitive Conflict Reinforcement
Learning", Eq. 8.

Departures:
- The clone has the policy's weights, so y' is a second sample of the same model, with its own random numbers.
- S includes the KL penalty. With train.kl=0 this is Eq. 8 as printed.
- `clones` and `symmetric` are ours. Their defaults give the paper's form.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ccrl_zoo import ops
from ccrl_zoo.batches import Needs, Outputs, Rollout, Targets
from ccrl_zoo.config import require_between

if TYPE_CHECKING:
    from torch import Tensor


@dataclass
class CCRL:
    """Rewards an answer by how far it beats a clone's answer to the same prompt."""

    clones: int = 1
    """Opponents of each answer. Their mean is its baseline."""
    symmetric: bool = False
    """Train on the clones' answers too, each against the others. This equals RLOO."""

    def __post_init__(self) -> None:
        require_between("algo.clones", self.clones, 1)

    def needs(self) -> Needs:
        return Needs(samples=1 + self.clones) if self.symmetric else Needs(opponents=self.clones)

    def targets(self, rollout: Rollout) -> Targets:
        totals = rollout.totals
        rival = ops.mean_of_others(totals, 1 + self.clones) if self.symmetric else rollout.opponent_totals.mean(1)
        return {"conflict": totals - rival}

    def loss(self, targets: Targets, now: Outputs) -> Tensor:
        return -targets["conflict"][:, None] * now.logp
