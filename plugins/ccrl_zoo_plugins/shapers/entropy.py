"""Holds the policy's entropy near what it was in the first step.

The guards favour safe words, so entropy falls and a prompt's answers grow alike. While it is too low, this moves reward
to the answers that the policy found most surprising; while it is too high, to the others.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from ccrl_zoo.answers import Answer, Scores
from ccrl_zoo.config import require_between
from ccrl_zoo_plugins.shapers.scale import sharing

_MOST_GAP = 0.4  # Nats. A harder push would drown the reward.
_MOST_SURPRISE = 1.0  # Nats from the step's mean. Beyond it lie junk and answers of a few tokens.


@dataclass
class Entropy:
    strength: float = 4.0
    """An answer's share goes with exp(strength * the entropy lost * its surprise). The step's shares average 1."""
    aim: float = 0.1
    """Nats above the first step's entropy from which the loss is counted. The push settles short of its aim."""

    def __post_init__(self) -> None:
        require_between("The entropy shaper's strength", self.strength, 0, 100)
        require_between("The entropy shaper's aim", self.aim, -10, 10)
        self._start: float | None = None

    def shape(self, answers: Sequence[Answer], scores: Scores, training: bool) -> Scores:
        surprises = [answer.surprise for answer in answers if answer.surprise is not None]
        if not training or len(surprises) < len(answers):
            return scores
        now = fmean(surprises)
        if self._start is None:
            self._start = now
        push = self.strength * _within(self._start + self.aim - now, _MOST_GAP)
        return sharing(scores, "entropy", [math.exp(push * _within(each - now, _MOST_SURPRISE)) for each in surprises])

    def state_dict(self) -> dict[str, Any]:
        return {"start": self._start}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._start = state["start"]


def _within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
