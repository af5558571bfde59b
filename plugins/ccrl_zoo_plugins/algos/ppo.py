"""PPO: proximal policy optimisation.

    loss_t = -min(rho A, clamp(rho, 1 - eps, 1 + eps) A) + c_v max((V - G)^2, (V_clipped - G)^2) / 2

rho is the ratio of the token's probability now to that at sampling time; A is whitened over the real tokens.

Source: Schulman et al. 2017, "Proximal Policy Optimization Algorithms", with the KL reward, whitening and value
clipping that are usual for language models.

Departures:
- An epoch is one update on the whole rollout, not a pass over minibatches.
- lam is 1 and totals are centred by default, to give the critic a fair start.
"""

from dataclasses import dataclass

from torch import Tensor

from ccrl_zoo import ops
from ccrl_zoo.batches import Needs, Outputs, Rollout, Targets
from ccrl_zoo.config import require_between
from ccrl_zoo.critics import WithCritic


@dataclass
class PPO(WithCritic):
    """Several clipped updates on each rollout, against a learned value."""

    epochs: int = 2
    clip: float = 0.2
    """eps"""
    value_clip: float = 0.2
    value_weight: float = 0.1
    """c_v"""
    whiten: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("algo.epochs", self.epochs, 1)
        require_between("algo.clip", self.clip, 0)
        require_between("algo.value_clip", self.value_clip, 0)
        require_between("algo.value_weight", self.value_weight, 0)

    def needs(self) -> Needs:
        return Needs(value_head=True, epochs=self.epochs)

    def targets(self, rollout: Rollout) -> Targets:
        return self.gae(rollout, whiten=self.whiten)

    def loss(self, rollout: Rollout, targets: Targets, now: Outputs) -> Tensor:
        actor = ops.clipped_surrogate(now.logp, rollout.old.logp, targets["advantages"], self.clip)
        critic = ops.clipped_value_loss(now.values, rollout.old.values, targets["returns"], self.value_clip)
        return actor + self.value_weight * critic
