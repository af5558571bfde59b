"""APA: advantage-induced policy alignment.

    loss_t = (log pi(y_t) - log pi_0(y_t) - sg(A_t) / lambda)^2 + c_v (V_t - G_t)^2 / 2

The policy regresses on the frozen start policy tilted by the advantage. There is no ratio and no KL reward, so
train.kl is ignored: lambda plays its part.

Source: Zhu et al. 2023, "Fine-Tuning Language Models with Advantage-Induced Policy Alignment", as in the authors' code.

Departures:
- Whitening, which the authors' code always does, is an option: it removes the pull back to the start policy.
- lam is 1 and totals are centred by default, to give the critic a fair start.
"""

from dataclasses import dataclass

from torch import Tensor

from ccrl_zoo import ops
from ccrl_zoo.batches import Anchor, Needs, Outputs, Rollout, Targets
from ccrl_zoo.config import require_between


@dataclass
class APA:
    """Regresses the policy on the start policy tilted by the advantage."""

    epochs: int = 2
    anchor: float = 0.1
    """lambda: the larger, the closer the policy stays to the start."""
    value_weight: float = 1.0
    """c_v"""
    whiten: bool = True
    gamma: float = 1.0
    lam: float = 1.0
    """Below 1, a fresh critic keeps the score from reaching the first tokens."""
    centre: bool = True
    """Subtract the mean total of the step, so that a critic that starts at zero is a fair baseline."""

    def __post_init__(self) -> None:
        require_between("algo.epochs", self.epochs, 1)
        require_between("algo.anchor", self.anchor, 1e-6)
        require_between("algo.gamma", self.gamma, 0, 1)
        require_between("algo.lam", self.lam, 0, 1)
        require_between("algo.value_weight", self.value_weight, 0)

    def needs(self) -> Needs:
        return Needs(value_head=True, epochs=self.epochs, reference=Anchor.ALWAYS)

    def targets(self, rollout: Rollout) -> Targets:
        rewards = ops.centred(rollout.rewards, rollout.mask) if self.centre else rollout.rewards
        advantages, returns = ops.gae(rewards, rollout.old.values, self.gamma, self.lam)
        return {"advantages": ops.whiten(advantages, rollout.mask) if self.whiten else advantages, "returns": returns}

    def loss(self, rollout: Rollout, targets: Targets, now: Outputs) -> Tensor:
        actor = (now.logp - rollout.reference_logp - targets["advantages"] / self.anchor).square()
        return actor + self.value_weight * (now.values - targets["returns"]).square() / 2
