"""RLOO: REINFORCE with a leave-one-out baseline.

    loss = -sg(S_i - mean of the other S_j) * sum_t log pi(y_t)

It is the control for CCRL: the same expected update, with every sampled answer trained on.

Source: Kool et al. 2019, "Buy 4 REINFORCE Samples, Get a Baseline for Free!"; for language models,
Ahmadian et al. 2024, "Back to Basics".

Departures: none.
"""

from dataclasses import dataclass

from torch import Tensor

from ccrl_zoo import ops
from ccrl_zoo.batches import Needs, Outputs, Rollout, Targets
from ccrl_zoo.config import require_between


@dataclass
class RLOO:
    """Measures each answer against the mean of the other answers to its prompt."""

    samples: int = 4
    """k: answers to each prompt."""

    def __post_init__(self) -> None:
        require_between("algo.samples", self.samples, 2)

    def needs(self) -> Needs:
        return Needs(samples=self.samples)

    def targets(self, rollout: Rollout) -> Targets:
        return {"advantages": rollout.totals - ops.mean_of_others(rollout.totals, self.samples)}

    def loss(self, targets: Targets, now: Outputs) -> Tensor:
        return -targets["advantages"][:, None] * now.logp
