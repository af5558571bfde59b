"""A reward that costs nothing, for benchmarks and first tries: `reward=function reward.path=...toy:brevity`."""

from collections.abc import Sequence


def brevity(prompts: Sequence[str], texts: Sequence[str]) -> list[float]:
    """Minus one for each hundred characters."""
    return [-len(text) / 100 for text in texts]
