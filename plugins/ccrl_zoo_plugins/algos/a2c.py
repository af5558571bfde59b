"""A2C: advantage actor-critic.

    loss_t = -sg(A_t) log pi(y_t) + c_v (V_t - G_t)^2 - c_e H_t

One update on each rollout, with A and G from generalised advantage estimation.

Source: Mnih et al. 2016, "Asynchronous Methods for Deep Reinforcement Learning", in its synchronous form.

Departures:
- Token rewards include the KL penalty.
- Totals are centred by default, to give the critic a fair start.
"""

from dataclasses import dataclass

from torch import Tensor

from ccrl_zoo import ops
from ccrl_zoo.batches import Needs, Outputs, Rollout, Targets
from ccrl_zoo.config import require_between


@dataclass
class A2C:
    """Measures each token against a learned value, with one update a rollout."""

    value_weight: float = 0.5
    """c_v"""
    entropy_weight: float = 0.0
    """c_e"""
    gamma: float = 1.0
    lam: float = 1.0
    """Below 1, a fresh critic keeps the score from reaching the first tokens."""
    centre: bool = True
    """Subtract the mean total of the step, so that a critic that starts at zero is a fair baseline."""

    def __post_init__(self) -> None:
        require_between("algo.gamma", self.gamma, 0, 1)
        require_between("algo.lam", self.lam, 0, 1)
        require_between("algo.value_weight", self.value_weight, 0)
        require_between("algo.entropy_weight", self.entropy_weight, 0)

    def needs(self) -> Needs:
        return Needs(value_head=True, entropy=self.entropy_weight > 0)

    def targets(self, rollout: Rollout) -> Targets:
        rewards = ops.centred(rollout.rewards, rollout.mask) if self.centre else rollout.rewards
        advantages, returns = ops.gae(rewards, rollout.old.values, self.gamma, self.lam)
        return {"advantages": advantages, "returns": returns}

    def loss(self, targets: Targets, now: Outputs) -> Tensor:
        critic = (now.values - targets["returns"]).square()
        return -targets["advantages"] * now.logp + self.value_weight * critic - self.entropy_weight * now.entropy
