"""ACTDE: action-conditioned TD error.

    A^Q_t  = sum_j (gamma lam)^j (r + gamma V_next - Q(s, y))_{t+j}
    loss_t = PPO's clipped surrogate on A^Q + c_v PPO's value loss + (Q - G)^2

A token is reinforced only by as much as its reward still surprises Q, so updates stop once Q has learned it.
There is no whitening and no KL term, so train.kl is ignored.

Source: Turner and Einhorn 2023, "Mode collapse in RL may be fueled by the update equation".

Departures:
- Q is the normalised hidden state dotted with the sampled token's row of a matrix that starts at zero.
- lam is 1 and totals are centred by default: the result depends on the offset of the scores.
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

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("algo.epochs", self.epochs, 1)
        require_between("algo.clip", self.clip, 0)
        require_between("algo.value_clip", self.value_clip, 0)
        require_between("algo.value_weight", self.value_weight, 0)

    def needs(self) -> Needs:
        return Needs(value_head=True, q_head=True, epochs=self.epochs, reference=Anchor.NEVER)

    def targets(self, rollout: Rollout) -> Targets:
        surprise = self.token_rewards(rollout) + self.gamma * ops.following(rollout.old.values) - rollout.old.q_values
        return self.gae(rollout) | {"advantages": ops.discounted_sums(surprise, self.gamma * self.lam)}

    def loss(self, rollout: Rollout, targets: Targets, now: Outputs) -> Tensor:
        actor = ops.clipped_surrogate(now.logp, rollout.old.logp, targets["advantages"], self.clip)
        critic = ops.clipped_value_loss(now.values, rollout.old.values, targets["returns"], self.value_clip)
        return actor + self.value_weight * critic + (now.q_values - targets["returns"]).square()
