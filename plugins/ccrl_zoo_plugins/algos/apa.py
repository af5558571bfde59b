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

from ccrl_zoo.batches import Anchor, Needs, Outputs, Rollout, Targets
from ccrl_zoo.config import require_between
from ccrl_zoo.critics import WithCritic


@dataclass
class APA(WithCritic):
    """Regresses the policy on the start policy tilted by the advantage."""

    epochs: int = 2
    anchor: float = 0.1
    """lambda: the larger, the closer the policy stays to the start."""
    value_weight: float = 1.0
    """c_v"""
    whiten: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("algo.epochs", self.epochs, 1)
        require_between("algo.anchor", self.anchor, 1e-6)
        require_between("algo.value_weight", self.value_weight, 0)

    def needs(self) -> Needs:
        return Needs(value_head=True, epochs=self.epochs, reference=Anchor.ALWAYS)

    def targets(self, rollout: Rollout) -> Targets:
        return self.gae(rollout, whiten=self.whiten)

    def loss(self, rollout: Rollout, targets: Targets, now: Outputs) -> Tensor:
        actor = (now.logp - rollout.reference_logp - targets["advantages"] / self.anchor).square()
        return actor + self.value_weight * (now.values - targets["returns"]).square() / 2
