"""A base for algorithms that learn a value for each token."""

from dataclasses import dataclass

from torch import Tensor

from ccrl_zoo import ops
from ccrl_zoo.batches import Rollout
from ccrl_zoo.config import require_between


@dataclass(kw_only=True)
class WithCritic:
    """Its defaults give a critic that starts at zero a fair start."""

    gamma: float = 1.0
    lam: float = 1.0
    """Below 1, a fresh critic keeps the score from reaching the first tokens."""
    centre: bool = True
    """Subtract the mean total of the step, so that a fresh critic is as good as that mean."""

    def __post_init__(self) -> None:
        require_between("algo.gamma", self.gamma, 0, 1)
        require_between("algo.lam", self.lam, 0, 1)

    def token_rewards(self, rollout: Rollout) -> Tensor:
        return ops.centred(rollout.rewards, rollout.mask) if self.centre else rollout.rewards

    def gae(self, rollout: Rollout, *, whiten: bool = False) -> dict[str, Tensor]:
        """`advantages` and `returns`, by generalised advantage estimation."""
        advantages, returns = ops.gae(self.token_rewards(rollout), rollout.old.values, self.gamma, self.lam)
        return {"advantages": ops.whiten(advantages, rollout.mask) if whiten else advantages, "returns": returns}
