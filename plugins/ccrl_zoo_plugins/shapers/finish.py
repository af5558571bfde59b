"""Charges an answer for being cut off at the token limit."""

from collections.abc import Sequence
from dataclasses import dataclass

from ccrl_zoo.answers import Answer, Scores
from ccrl_zoo.config import require_between
from ccrl_zoo_plugins.shapers.scale import keeping


@dataclass
class Finish:
    cost: float = 0.5
    """The share of its reward that a cut-off answer loses."""

    def __post_init__(self) -> None:
        require_between("The finish shaper's cost", self.cost, 0, 1)

    def shape(self, answers: Sequence[Answer], scores: Scores) -> Scores:
        return keeping(scores, "finish", [1.0 if answer.finished else 1 - self.cost for answer in answers])
