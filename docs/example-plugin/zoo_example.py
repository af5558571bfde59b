"""An algorithm, a reward and a metric for ccrl_zoo, in a package of their own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from torch import Tensor

from ccrl_zoo.batches import Needs, Outputs, Rollout, Targets


@dataclass
class Reinforce:
    """REINFORCE with a moving baseline b: loss = -sg(S - b) * sum_t log pi(y_t)."""

    decay: float = 0.9
    """How much of the baseline each step keeps."""

    def __post_init__(self) -> None:
        self.baseline = 0.0

    def needs(self) -> Needs:
        return Needs(samples=1)

    def targets(self, rollout: Rollout) -> Targets:
        advantages = rollout.totals - self.baseline  # from earlier steps only, so it adds no bias
        self.baseline += (1 - self.decay) * float(advantages.mean())
        return {"advantages": advantages}

    def loss(self, targets: Targets, now: Outputs) -> Tensor:
        return -targets["advantages"][:, None] * now.logp

    def state_dict(self) -> dict[str, float]:
        return {"baseline": self.baseline}

    def load_state_dict(self, state: Mapping[str, float]) -> None:
        self.baseline = state["baseline"]


@dataclass
class ShortWords:
    """The share of an answer's words that are short."""

    letters: int = 4

    def score(self, texts: Sequence[str]) -> list[float]:
        return [fmean([len(word) <= self.letters for word in text.split()] or [0]) for text in texts]


@dataclass
class Openings:
    """The share of a prompt's answers that open with a different word."""

    def measure(self, groups: Mapping[str, Sequence[str]]) -> dict[str, float]:
        shares = [len({tuple(text.split()[:1]) for text in texts}) / len(texts) for texts in groups.values()]
        return {"openings": fmean(shares)}
