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


@dataclass
class PPO:
    """Several clipped updates on each rollout, against a learned value."""

    epochs: int = 2
    clip: float = 0.2
    """eps"""
    value_clip: float = 0.2
    value_weight: float = 0.1
    """c_v"""
    whiten: bool = True
    gamma: float = 1.0
    lam: float = 1.0
    """Below 1, a fresh critic keeps the score from reaching the first tokens."""
    centre: bool = True
    """Subtract the mean total of the step, so that a critic that starts at zero is a fair baseline."""

    def __post_init__(self) -> None:
        require_between("algo.epochs", self.epochs, 1)
        require_between("algo.clip", self.clip, 0)
        require_between("algo.value_clip", self.value_clip, 0)
        require_between("algo.gamma", self.gamma, 0, 1)
        require_between("algo.lam", self.lam, 0, 1)
        require_between("algo.value_weight", self.value_weight, 0)

    def needs(self) -> Needs:
        return Needs(value_head=True, epochs=self.epochs)

    def targets(self, rollout: Rollout) -> Targets:
        rewards = ops.centred(rollout.rewards, rollout.mask) if self.centre else rollout.rewards
        advantages, returns = ops.gae(rewards, rollout.old.values, self.gamma, self.lam)
        return {"advantages": ops.whiten(advantages, rollout.mask) if self.whiten else advantages, "returns": returns}

    def loss(self, rollout: Rollout, targets: Targets, now: Outputs) -> Tensor:
        actor = ops.clipped_surrogate(now.logp, rollout.old.logp, targets["advantages"], self.clip)
        critic = ops.clipped_value_loss(now.values, rollout.old.values, targets["returns"], self.value_clip)
        return actor + self.value_weight * critic
