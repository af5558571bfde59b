"""The scale that the readability rewards and the guards share.

A reward that is a weighted sum of z-scores has a floor, which is what unscorable text gets. A guard takes away a share
of what an answer has above that floor. So a guard weighs the same under every such reward, no index can buy off a
failed guard, and no stack of guards pushes an answer below unscorable text.
"""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

from ccrl_zoo.answers import Scores

DEPTH = 4.0
"""The floor lies this many of the reward's deviations below average, taking its terms as independent. Were it deeper,
the guards' charges would drown the reward in noise."""
_NEAR_FLOOR = 0.99


def floor(weights: Mapping[str, float]) -> float:
    return -DEPTH * math.hypot(*weights.values())


def above_floor(weights: Mapping[str, float], value: float) -> float:
    return max(value, _NEAR_FLOOR * floor(weights))


def total(weights: Mapping[str, float], terms: Mapping[str, float | None]) -> float:
    """The weighted sum of one text's terms, kept above the floor; the floor itself if a term is missing."""
    products = [weight * term for name, weight in weights.items() if (term := terms[name]) is not None]
    if len(products) < len(weights):
        return floor(weights)
    return above_floor(weights, sum(products))


def keeping(scores: Scores, name: str, shares: Sequence[float]) -> Scores:
    """The scores with only these shares of their height above the floor. Without a floor, the height is DEPTH."""
    lowest = floor(scores.weights)
    heights = [max(value - lowest, 0.0) if scores.weights else DEPTH for value in scores.values]
    return scores.adjusted(name, [height * share - height for height, share in zip(heights, shares, strict=True)])


def sharing(scores: Scores, name: str, weights: Sequence[float]) -> Scores:
    """Moves reward between a step's answers: their shares follow `weights`, and average 1."""
    mean = fmean(weights)
    return keeping(scores, name, [weight / mean for weight in weights])
