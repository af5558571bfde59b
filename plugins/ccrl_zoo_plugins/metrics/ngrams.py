"""What the diversity metrics share."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from ccrl_zoo.judging import mean

MAX_ORDER = 10


def ngrams(tokens: Sequence[str], order: int) -> Iterator[tuple[str, ...]]:
    return zip(*(tokens[start:] for start in range(order)), strict=False)


def mean_over_prompts(
    groups: Mapping[str, Sequence[str]], figure: Callable[[Sequence[str]], float | None]
) -> float | None:
    """The mean of `figure` over the prompts for which it is defined."""
    return mean(figure(texts) for texts in groups.values())
