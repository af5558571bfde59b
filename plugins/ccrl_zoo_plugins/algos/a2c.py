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

from ccrl_zoo.batches import Needs, Outputs, Rollout, Targets
from ccrl_zoo.config import require_between
from ccrl_zoo.critics import WithCritic


@dataclass
class A2C(WithCritic):
    """Measures each token against a learned value, with one update a rollout."""

    value_weight: float = 0.5
    """c_v"""
    entropy_weight: float = 0.0
    """c_e"""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("algo.value_weight", self.value_weight, 0)
        require_between("algo.entropy_weight", self.entropy_weight, 0)

    def needs(self) -> Needs:
        return Needs(value_head=True, entropy=self.entropy_weight > 0)

    def targets(self, rollout: Rollout) -> Targets:
        return self.gae(rollout)

    def loss(self, targets: Targets, now: Outputs) -> Tensor:
        critic = (now.values - targets["returns"]).square()
        return -targets["advantages"] * now.logp + self.value_weight * critic - self.entropy_weight * now.entropy
