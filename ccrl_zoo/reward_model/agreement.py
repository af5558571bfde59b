"""How well predicted scores agree with true ones."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import StatisticsError, correlation, fmean

from scipy.stats import rankdata

from ccrl_zoo.reward_model.pairs import Part, Rated


@dataclass(frozen=True)
class Agreement:
    """None where a figure is undefined."""

    answers: int
    pairs: int
    accuracy: float | None
    """The share of pairs in the right order. A tie is wrong."""
    pearson: float | None
    spearman: float | None
    pearson_within_prompts: float | None
    """After each prompt's mean is taken off: all that Eq. 6 teaches, and all that a policy gradient uses."""


def agreement(part: Part, predicted: Mapping[Rated, float]) -> Agreement:
    right = [predicted[good] > predicted[bad] for good, bad in part.pairs()]
    truth, guess = [rated.score for rated in part.answers], [predicted[rated] for rated in part.answers]
    prompts = [rated.answer.prompt for rated in part.answers]
    return Agreement(
        answers=len(truth),
        pairs=len(right),
        accuracy=fmean(right) if right else None,
        pearson=_pearson(truth, guess),
        spearman=_pearson(rankdata(truth).tolist(), rankdata(guess).tolist()),
        pearson_within_prompts=_pearson(_centred(truth, prompts), _centred(guess, prompts)),
    )


def _pearson(first: Sequence[float], second: Sequence[float]) -> float | None:
    try:
        return correlation(first, second)
    except StatisticsError:  # Under two values, or all the same.
        return None


def _centred(values: Sequence[float], prompts: Sequence[str]) -> list[float]:
    groups = defaultdict(list)
    for value, prompt in zip(values, prompts, strict=True):
        groups[prompt].append(value)
    means = {prompt: fmean(group) for prompt, group in groups.items()}
    return [value - means[prompt] for value, prompt in zip(values, prompts, strict=True)]
