"""ACTDE: action-conditioned TD error.

    A^Q_t  = G_t - Q(s, y)_t + sum_{j>0} (gamma q_lam)^j (V - Q(s, y))_{t+j}
    loss_t = PPO's clipped surrogate on A^Q + c_v PPO's value loss + (Q - G)^2

A token is reinforced only by as much as its reward still surprises Q, so updates stop once Q has learned it.
There is no whitening and no KL term, so train.kl is ignored.

Source: Turner and Einhorn 2023, "Mode collapse in RL may be fueled by the update equation".

Departures:
- Q is the normalised hidden state dotted with the sampled token's row of a matrix that starts at zero.
- lam is 1 and totals are centred by default: the result depends on the offset of the scores.
- q_lam is 0. With q_lam = lam, A^Q is the source's discounted sum of r + gamma V_next - Q. The later terms average
  zero for exact heads, but V learns faster than Q, and over a hundred tokens their gap outweighs the reward.
"""

from dataclasses import dataclass

from torch import Tensor

from ccrl_zoo import ops
from ccrl_zoo.batches import Anchor, Needs, Outputs, Rollout, Targets
from ccrl_zoo.config import require_between
from ccrl_zoo.critics import WithCritic


@dataclass
class ACTDE(WithCritic):
    """PPO with each token measured against its own learned Q value."""

    epochs: int = 2
    clip: float = 0.2
    value_clip: float = 0.2
    value_weight: float = 0.5
    """c_v"""
    q_lam: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("algo.epochs", self.epochs, 1)
        require_between("algo.clip", self.clip, 0)
        require_between("algo.value_clip", self.value_clip, 0)
        require_between("algo.value_weight", self.value_weight, 0)
        require_between("algo.q_lam", self.q_lam, 0, 1)

    def needs(self) -> Needs:
        return Needs(value_head=True, q_head=True, epochs=self.epochs, reference=Anchor.NEVER)

    def targets(self, rollout: Rollout) -> Targets:
        ordinary = self.gae(rollout)
        gaps = ops.discounted_sums(rollout.old.values - rollout.old.q_values, self.gamma * self.q_lam)
        return ordinary | {"advantages": ordinary["advantages"] + gaps}

    def loss(self, rollout: Rollout, targets: Targets, now: Outputs) -> Tensor:
        actor = ops.clipped_surrogate(now.logp, rollout.old.logp, targets["advantages"], self.clip)
        critic = ops.clipped_value_loss(now.values, rollout.old.values, targets["returns"], self.value_clip)
        return actor + self.value_weight * critic + (now.q_values - targets["returns"]).square()
