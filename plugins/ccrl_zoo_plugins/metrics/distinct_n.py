"""distinct-n (Li et al. 2016): distinct n-grams over tokens, in a prompt's pooled texts. Higher is more diverse."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from ccrl_zoo.config import require_between
from ccrl_zoo.readability.text import tokens
from ccrl_zoo_plugins.metrics.ngrams import MAX_ORDER, mean_over_prompts, ngrams


@dataclass
class DistinctN:
    order: int = 3
    """Reports distinct_1 up to this order."""

    def __post_init__(self) -> None:
        require_between("The distinct_n metric's order", self.order, 1, MAX_ORDER)

    def measure(self, groups: Mapping[str, Sequence[str]]) -> dict[str, float | None]:
        orders = range(1, self.order + 1)
        return {f"distinct_{n}": mean_over_prompts(groups, partial(_distinct, order=n)) for n in orders}


def _distinct(texts: Sequence[str], order: int) -> float | None:
    tokenized = [tokens(text) for text in texts]
    count = sum(map(len, tokenized))
    return len({gram for text in tokenized for gram in ngrams(text, order)}) / count if count else None
