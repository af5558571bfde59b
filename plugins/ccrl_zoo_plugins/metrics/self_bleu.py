"""SelfBLEU (Zhu et al. 2018, Texygen): each text's BLEU against the other texts of its prompt. Lower is more diverse.

Equal to NLTK's `sentence_bleu` with equal weights and smoothing method 1, in linear time. One departure: a text shorter
than an order uses the orders that it has, or a policy that collapsed to one word would look diverse.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from ccrl_zoo.config import require_between
from ccrl_zoo.readability.text import tokens
from ccrl_zoo_plugins.metrics.ngrams import MAX_ORDER, mean_over_prompts, ngrams

_SMOOTHING = 0.1


@dataclass
class SelfBleu:
    order: int = 3
    """The longest n-grams compared."""

    def __post_init__(self) -> None:
        require_between("The self_bleu metric's order", self.order, 1, MAX_ORDER)

    def measure(self, groups: Mapping[str, Sequence[str]]) -> dict[str, float | None]:
        return {"self_bleu": mean_over_prompts(groups, lambda texts: self_bleu(list(map(tokens, texts)), self.order))}


def self_bleu(texts: Sequence[Sequence[str]], order: int = 3) -> float | None:
    """From 0 to 1, for tokenized texts; None for fewer than two."""
    if len(texts) < 2:
        return None
    matches = zip(*(_matches(texts, n) for n in range(1, order + 1)), strict=True)
    lengths = sorted(map(len, texts))
    return fmean(
        _bleu(found, len(text), _closest_other(lengths, len(text))) for text, found in zip(texts, matches, strict=True)
    )


def _matches(texts: Sequence[Sequence[str]], order: int) -> list[int]:
    """How many of each text's n-grams another text covers.

    Only the text with an n-gram's highest count can exceed the others, and it does so by its lead over the second.
    """
    leaders: dict[tuple[str, ...], tuple[int, int, int]] = {}  # highest count, second highest, the leading text
    for index, text in enumerate(texts):
        for gram, count in Counter(ngrams(text, order)).items():
            first, second, leader = leaders.get(gram, (0, 0, 0))
            if count > first:
                leaders[gram] = (count, first, index)
            elif count > second:
                leaders[gram] = (first, count, leader)
    matches = [max(len(text) - order + 1, 0) for text in texts]
    for first, second, leader in leaders.values():
        matches[leader] -= first - second
    return matches


def _closest_other(lengths: Sequence[int], own: int) -> int:
    """Among the sorted lengths without one's own, the nearest; the shorter of two equally near."""
    place = bisect_left(lengths, own)
    neighbours = [lengths[index] for index in (place - 1, place + 1) if 0 <= index < len(lengths)]
    return min(neighbours, key=lambda length: abs(length - own))


def _bleu(matches: Sequence[int], length: int, reference_length: int) -> float:
    if length == 0:
        return float(reference_length == 0)  # Empty answers are copies of each other.
    if matches[0] == 0:
        return 0.0
    precisions = [(found or _SMOOTHING) / (length - n) for n, found in enumerate(matches[:length])]
    return math.exp(min(1 - reference_length / length, 0) + fmean(map(math.log, precisions)))
