"""Charges an answer for coming close to the token limit.

The other guards favour long answers. With only `finish` against them, the best length lies just below the limit, and
many answers overshoot it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ccrl_zoo.answers import Answer, Scores
from ccrl_zoo.config import require_between
from ccrl_zoo_plugins.shapers.scale import keeping


@dataclass
class Headroom:
    margin: float = 0.35
    """The last share of the token limit, across which the charge rises in a straight line."""
    cost: float = 0.3
    """The share of its reward that an answer loses at the limit."""

    def __post_init__(self) -> None:
        require_between("The headroom shaper's margin", self.margin, 0.01, 1)
        require_between("The headroom shaper's cost", self.cost, 0, 1)

    def shape(self, answers: Sequence[Answer], scores: Scores, training: bool) -> Scores:
        rooms = [answer.room for answer in answers if answer.room is not None]
        if not training or len(rooms) < len(answers):
            return scores  # so that a text's score outside training does not depend on a limit
        return keeping(scores, "headroom", [1 - self.cost * max(1 - room / self.margin, 0.0) for room in rooms])
