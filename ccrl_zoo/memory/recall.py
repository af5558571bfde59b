"""Free recall (Figure 8): equal chunks compete with no cue, and each winner gains a reference."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ccrl_zoo.memory.activation import BaseLevel, Floats, Integers

HISTORY = np.arange(10.0, 101, 10)
"""The ages of each chunk's references at the first retrieval."""
_GRID = 0.5


def free_recall(
    base_level: BaseLevel, retrievals: int, *, chunks: int = 10, runs: int = 1, noise: float = 0.25, seed: int = 0
) -> Iterator[Integers]:
    """For each time step, the chunk that each run retrieves.

    It is `DeclarativeMemory.retrieve` in a loop, but for all runs at once and in linear time.
    """
    rates, weights = _exponentials(base_level.decay, retrievals + HISTORY.max())
    fading, every_run = np.exp(-rates), np.arange(runs)
    traces = np.tile(np.exp(-np.outer(HISTORY, rates)).sum(0), (runs, chunks, 1))
    latest_age = np.full((runs, chunks), HISTORY.min())
    random = np.random.default_rng(seed)
    for _ in range(retrievals):
        activations = base_level.combined(traces @ weights, latest_age)
        winners = (activations + random.logistic(scale=noise, size=(runs, chunks))).argmax(1)
        traces[every_run, winners] += 1
        latest_age[every_run, winners] = 0
        traces *= fading
        latest_age += 1
        yield winners


def _exponentials(decay: float, oldest: float) -> tuple[Floats, Floats]:
    """Rates and weights whose sum of exponentials is t^-decay from 1 to `oldest`, to a few parts in a million.

    Exponential traces can be summed as they come, and power-law ones cannot. This is the trapezoid rule on
    Gamma(d) t^-d = integral of exp(d u - t e^u) du; the terms too slow to fade by `oldest` are one constant.
    """
    if decay == 0:
        return np.zeros(1), np.ones(1)
    spacing = _GRID / math.sqrt(max(decay, 1))
    grid = np.arange(-math.log(oldest) - 12, math.log(20 + 3 * decay), spacing)
    weights = spacing * np.exp(decay * grid) / math.gamma(decay)
    return np.append(np.exp(grid), 0), np.append(weights, weights[0] / math.expm1(decay * spacing))


@dataclass(frozen=True)
class RankCurve:
    """How unevenly the chunks were recalled, after some number of retrievals."""

    retrievals: int
    shares: Floats
    """Of each rank, from the most recalled chunk down, as a mean over the runs."""

    def fits(self) -> dict[str, float | None]:
        """Lines through ln share, against ln rank (a power law) and against rank (an exponential).

        None where a chunk was never recalled or all were recalled equally often.
        """
        ranks = np.arange(1.0, len(self.shares) + 1)
        defined = self.shares.all() and self.shares[0] > self.shares[-1]
        figures: dict[str, float | None] = {}
        for name, x in {"power": np.log(ranks), "exponential": ranks}.items():
            figures[f"{name}_slope"] = float(np.polyfit(x, np.log(self.shares), 1)[0]) if defined else None
            figures[f"{name}_r2"] = float(np.corrcoef(x, np.log(self.shares))[0, 1] ** 2) if defined else None
        return figures


def rank_curves(winners: Iterator[Integers], chunks: int, after: set[int]) -> list[RankCurve]:
    """The curves of `free_recall` after each of these numbers of retrievals."""
    curves, counts = [], np.zeros(chunks)
    for done, step in enumerate(winners, 1):
        counts = counts + (step[:, None] == np.arange(chunks))
        if done in after:
            curves.append(RankCurve(done, np.sort(counts)[:, ::-1].mean(0) / done))
    return curves
