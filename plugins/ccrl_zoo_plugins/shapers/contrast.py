"""Widens the differences between a step's rewards before the guards take their shares.

The guards' charges vary more between two answers than their readability does, so a short run would learn little but
to avoid them. This leaves the mean, and with it the size of those charges, as it is.
"""

from dataclasses import dataclass
from statistics import fmean

from ccrl_zoo.answers import Scores
from ccrl_zoo.config import require_between
from ccrl_zoo_plugins.shapers.scale import above_floor, floor


@dataclass
class Contrast:
    factor: float = 1.75
    """Multiplies each answer's distance from the step's mean. A reward without a floor is left as it is."""

    def __post_init__(self) -> None:
        require_between("The contrast shaper's factor", self.factor, 1, 100)

    def shape(self, scores: Scores, training: bool) -> Scores:
        if not training or not scores.weights:
            return scores
        mean = fmean(scores.values)
        changes = [
            above_floor(scores.weights, mean + self.factor * (value - mean)) - value
            if value > floor(scores.weights)
            else 0.0
            for value in scores.values
        ]
        return scores.adjusted("contrast", changes)
