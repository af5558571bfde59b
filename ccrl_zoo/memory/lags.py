"""How likely an item is to come back after each lag (Figures 1-6).

    odds_k = e_k / (N - e_k)

e_k counts the tokens whose next occurrence is k later, and N all tokens. For the hazard, N counts only the tokens that
could still come back at k: they have not yet, and their sequence goes on that long.
"""

from dataclasses import dataclass
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from ccrl_zoo.memory.activation import Floats, Integers, inhibition
from ccrl_zoo.memory.corpus import Corpus

QUINTILES = 5
FITTED_LAGS = 100
_FEWEST_FITTED = 10


class Measure(Enum):
    odds = "against all tokens, as in the paper"
    hazard = "against the tokens that could still come back"


@dataclass(frozen=True)
class Counts:
    """Each array is [..., lags], from lag 1."""

    returns: Integers
    waiting: Integers
    tokens: Integers

    def odds(self, measure: Measure = Measure.odds) -> Floats:
        """NaN where they are not defined."""
        others = (self.tokens if measure is Measure.odds else self.waiting) - self.returns
        odds: Floats = self.returns / np.where(others > 0, others, np.nan)
        return odds


class Recurrences:
    """When each token of a corpus next occurs. Time and memory are linear in the tokens."""

    def __init__(self, corpus: Corpus, max_lag: int = 100) -> None:
        self.corpus, self.max_lag = corpus, max_lag
        following = np.repeat(corpus.lengths.cumsum() - 1, corpus.lengths) - np.arange(len(corpus.items))
        gaps = _gaps(corpus.items)
        self._returned = (gaps > 0) & (gaps <= np.minimum(following, max_lag))
        self._waits = np.where(self._returned, gaps, np.minimum(following, max_lag)).astype(np.int32)

    def overall(self) -> Counts:
        counts = self._counted(np.zeros_like(self._waits), 1)
        return Counts(counts.returns[0], counts.waiting[0], counts.tokens[0])

    def by_item(self, items: Integers) -> Counts:
        """A row for each of these items."""
        groups = np.full(len(self.corpus.names), len(items))
        groups[items] = np.arange(len(items))
        return self._counted(groups[self.corpus.items], len(items))

    def by_quintile(self) -> Counts:
        """Five rows with equal shares of the tokens, as nearly as whole items allow; the commonest items first."""
        order = by_frequency(self.corpus)
        frequencies = self.corpus.frequencies[order]
        groups = np.empty_like(order)
        groups[order] = QUINTILES * (frequencies.cumsum() - frequencies / 2) // frequencies.sum()
        return self._counted(groups[self.corpus.items], QUINTILES)

    def by_sequence(self, groups: Integers) -> Counts:
        """A row for each group, given each sequence's group as a number from 0."""
        return self._counted(np.repeat(groups, self.corpus.lengths), int(groups.max()) + 1)

    def _counted(self, groups: NDArray[np.integer], count: int) -> Counts:
        """Tokens of the group `count` are left out."""
        width = self.max_lag + 1
        cells = (groups * width + self._waits) * 2 + self._returned
        table = np.bincount(cells, minlength=(count + 1) * width * 2).reshape(-1, width, 2)[:count]
        waiting = table.sum(2)[:, ::-1].cumsum(1)[:, ::-1]
        return Counts(table[:, 1:, 1], waiting[:, 1:], waiting[:, :1])


def by_frequency(corpus: Corpus) -> Integers:
    """The items, the commonest first."""
    return np.argsort(-corpus.frequencies, kind="stable")


def _gaps(items: Integers) -> Integers:
    """The distance to each token's next occurrence, or 0."""
    # numpy's stable sort is a radix sort, and so linear, only for 16 bits at a time
    order = np.argsort(items.astype(np.uint16), kind="stable")
    if items.max(initial=0) >> 16:
        order = order[np.argsort((items >> 16).astype(np.uint16)[order], kind="stable")]
    gaps = np.zeros_like(items)
    gaps[order[:-1]] = np.diff(order) * (np.diff(items[order]) == 0)
    return gaps


@dataclass(frozen=True)
class Fit:
    """ln odds = intercept - decay ln k - ln(1 + (k / inhibition_scale)^-inhibition_decay)"""

    intercept: float
    decay: float
    inhibition_decay: float
    inhibition_scale: float
    r2: float

    def odds(self, lags: Integers) -> Floats:
        return np.exp(_log_odds(lags, self.intercept, self.decay, self.inhibition_decay, self.inhibition_scale))


def fit(odds: Floats) -> Fit | None:
    """Least squares on lags 1-100, weighted 1/k so that each decade counts alike. None if too few lags have returns."""
    from scipy.optimize import least_squares

    lags = np.flatnonzero(odds[:FITTED_LAGS] > 0) + 1
    observed, weights = np.log(odds[lags - 1]), 1 / lags
    if len(lags) < _FEWEST_FITTED or observed.min() == observed.max():
        return None

    def errors(parameters: Floats) -> Floats:
        weighted: Floats = np.sqrt(weights) * (_log_odds(lags, *parameters) - observed)
        return weighted

    bounds = ([-np.inf, -10, 0.01, 0.01], [np.inf, 10, 20, FITTED_LAGS])
    tries = (least_squares(errors, [observed.max(), 0.5, 2, scale], bounds=bounds) for scale in (1, 3, 10, 30))
    best = min(tries, key=lambda result: result.cost)
    spread = weights @ (observed - np.average(observed, weights=weights)) ** 2
    intercept, decay, inhibition_decay, scale = best.x.tolist()
    return Fit(intercept, decay, inhibition_decay, scale, r2=float(1 - 2 * best.cost / spread))


def _log_odds(lags: Integers, intercept: float, decay: float, inhibition_decay: float, scale: float) -> Floats:
    return intercept - decay * np.log(lags) - inhibition(lags, scale, inhibition_decay)
