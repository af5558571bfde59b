"""SCST: self-critical sequence training.

    loss = -sg(S(y) - R(greedy answer)) * sum_t log pi(y_t)

ReMax is the same estimator.

Source: Rennie et al. 2017, "Self-critical Sequence Training for Image Captioning".

Departures:
- S includes the KL penalty. The baseline does not, which spares a reference pass and adds no bias.
- A prompt that comes up several times in a step is decoded greedily once.
"""

from dataclasses import dataclass

from torch import Tensor

from ccrl_zoo.batches import Needs, Outputs, Rollout, Targets


@dataclass
class SCST:
    """Measures each answer against the model's own greedy answer."""

    def needs(self) -> Needs:
        return Needs(greedy=True)

    def targets(self, rollout: Rollout) -> Targets:
        return {"advantages": rollout.totals - rollout.greedy_scores}

    def loss(self, targets: Targets, now: Outputs) -> Tensor:
        return -targets["advantages"][:, None] * now.logp
