"""GRPO: group relative policy optimisation.

    A      = (R - mean of the group) / (its deviation + 1e-4)
    loss_t = -min(rho A, clamp(rho, 1 - eps, 1 + eps) A) + beta (e^u - u - 1),   u = log pi_0(y_t) - log pi(y_t)

Source: Shao et al. 2024, "DeepSeekMath". Dr. GRPO (Liu et al. 2025) drops the division by the deviation.

Departures:
- Tokens are summed, as in Dr. GRPO and everywhere in this zoo. The paper divides by each answer's length, which
  favours short answers.
"""

from dataclasses import dataclass

from torch import Tensor

from ccrl_zoo import ops
from ccrl_zoo.batches import Anchor, Needs, Outputs, Rollout, Targets
from ccrl_zoo.config import require_between


@dataclass
class GRPO:
    """Standardises the scores of a prompt's answers, and keeps the KL penalty in the loss."""

    samples: int = 4
    """Answers to each prompt."""
    dr: bool = False
    """Dr. GRPO: do not divide by the group's deviation."""
    epochs: int = 1
    clip: float = 0.2
    """eps"""

    def __post_init__(self) -> None:
        require_between("algo.samples", self.samples, 2)
        require_between("algo.epochs", self.epochs, 1)
        require_between("algo.clip", self.clip, 0)

    def needs(self) -> Needs:
        return Needs(samples=self.samples, epochs=self.epochs, reference=Anchor.LOSS)

    def targets(self, rollout: Rollout) -> Targets:
        scores = rollout.scores.view(-1, self.samples)
        advantages = scores - scores.mean(1, keepdim=True)
        if not self.dr:
            advantages = advantages / (scores.std(1, keepdim=True) + 1e-4)
        return {"advantages": advantages.view(-1, 1)}

    def loss(self, rollout: Rollout, targets: Targets, now: Outputs) -> Tensor:
        surrogate = ops.clipped_surrogate(now.logp, rollout.old.logp, targets["advantages"], self.clip)
        return surrogate + rollout.kl * ops.kl_estimate(now.logp, rollout.reference_logp)
