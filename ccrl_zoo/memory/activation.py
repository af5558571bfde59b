"""The paper's equation.

    B = ln sum_j t_j^-d - ln(1 + (t_n / t_s)^-d_s)

t_j are the ages of a chunk's references, and t_n is the age of the latest.

Departures:
- The conference paper prints the second term as ln(1 + t_n^-d_s / t_s). This is the form of ACT-R's extension, and the
  one that draws the paper's Figure 7.
- As in ACT-R, no reference is younger than 0.05, so a chunk can be retrieved at the moment that it is learnt.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ccrl_zoo.config import require_between
from ccrl_zoo.errors import UserError

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

YOUNGEST = 0.05
MAX_DECAY = 10


def inhibition(age: ArrayLike, time_scale: float, decay: float = 1.0) -> Floats:
    """ln(1 + (age / time_scale)^-decay): ln 2 at `time_scale`, and 0 at an infinite age or a time scale of 0."""
    with np.errstate(divide="ignore"):
        exponent = decay * (np.log(time_scale) - np.log(np.maximum(age, YOUNGEST)))
    strength: Floats = np.maximum(exponent, 0) + np.log1p(np.exp(-np.abs(exponent)))  # np.logaddexp is slower
    return strength


@dataclass(frozen=True)
class BaseLevel:
    """The defaults are the paper's."""

    decay: float = 0.5
    """d"""
    inhibition_scale: float = 10.0
    """t_s. 0 turns inhibition off."""
    inhibition_decay: float = 1.0
    """d_s"""

    def __post_init__(self) -> None:
        require_between("decay", self.decay, 0, MAX_DECAY)
        require_between("inhibition_scale", self.inhibition_scale, 0)
        require_between("inhibition_decay", self.inhibition_decay, 0.01, 100)

    def activation(self, ages: ArrayLike) -> Floats:
        """B of each history in [..., references] ages. Pad shorter histories with infinity."""
        histories = np.atleast_1d(np.asarray(ages, dtype=np.float64))
        if not (histories >= 0).all():
            raise UserError("An age is the time since a reference, so it cannot be negative or NaN. Pad with infinity.")
        strength = np.sum(self.trace(histories), axis=-1, where=np.isfinite(histories))
        return self.combined(strength, histories.min(axis=-1, initial=np.inf))

    def trace(self, ages: Floats) -> Floats:
        """What is left of each reference."""
        return np.maximum(ages, YOUNGEST) ** -self.decay

    def combined(self, strength: Floats, latest_age: ArrayLike) -> Floats:
        """B from the sum of a chunk's traces and the age of its latest reference."""
        with np.errstate(divide="ignore"):
            return np.log(strength) - inhibition(latest_age, self.inhibition_scale, self.inhibition_decay)
