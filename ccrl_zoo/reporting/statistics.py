"""95% intervals by Student's t, which holds with as few as two values."""

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from scipy.special import stdtrit

Sample = Mapping[Hashable, float]
"""One score's independent values, each under what it was measured on: a seed, a prompt or an answer."""

_UPPER_TAIL = 0.975


@dataclass(frozen=True)
class Estimate:
    mean: float
    margin: float | None
    """Half the interval's width. One value gives none."""

    @property
    def bounds(self) -> tuple[float, float] | tuple[None, None]:
        return (None, None) if self.margin is None else (self.mean - self.margin, self.mean + self.margin)

    @property
    def sign(self) -> int:
        """1 or -1 if the whole interval lies on that side of zero, else 0."""
        if self.margin is None or abs(self.mean) <= self.margin:
            return 0
        return 1 if self.mean > 0 else -1


def estimate(values: Collection[float]) -> Estimate:
    return Estimate(fmean(values), _quantile(len(values) - 1) * _standard_error(values) if len(values) > 1 else None)


def difference(first: Sample, second: Sample) -> Estimate:
    """`first` minus `second`: paired if both were measured on the same things, else by Welch's method."""
    if first.keys() == second.keys():
        return estimate([value - second[key] for key, value in first.items()])
    gap = fmean(first.values()) - fmean(second.values())
    if min(len(first), len(second)) < 2:
        return Estimate(gap, None)
    errors = [(_standard_error(sample.values()), len(sample)) for sample in (first, second)]
    total = math.hypot(*(error for error, _ in errors))
    if not total:
        return Estimate(gap, 0.0)
    freedom = 1 / sum((error / total) ** 4 / (count - 1) for error, count in errors)
    return Estimate(gap, _quantile(freedom) * total)


def winner(samples: Sequence[Sample], direction: int) -> int | None:
    """The place of the best sample, if its lead over each of the others has an interval that excludes zero."""
    known = [place for place, sample in enumerate(samples) if sample]
    if not direction or len(known) < 2:
        return None
    best = max(known, key=lambda place: direction * fmean(samples[place].values()))
    leads = (difference(samples[best], samples[place]) for place in known if place != best)
    return best if all(lead.sign == direction for lead in leads) else None


def numbers(row: Mapping[str, object]) -> dict[str, float]:
    """A row's finite numbers. True and false count as 1 and 0."""
    return {key: float(value) for key, value in row.items() if isinstance(value, int | float) and math.isfinite(value)}


def samples_of(rows: Mapping[Hashable, Mapping[str, object]]) -> dict[str, Sample]:
    """Each score's sample, from each unit's row of scores."""
    found: dict[str, dict[Hashable, float]] = {}
    for unit, row in rows.items():
        for name, value in numbers(row).items():
            found.setdefault(name, {})[unit] = value
    return dict(found)


def _standard_error(values: Collection[float]) -> float:
    centre, count = fmean(values), len(values)
    return math.hypot(*(value - centre for value in values)) / math.sqrt(count * (count - 1))


def _quantile(freedom: float) -> float:
    return float(stdtrit(freedom, _UPPER_TAIL))
