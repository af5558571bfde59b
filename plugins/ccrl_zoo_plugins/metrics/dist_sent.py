"""DIST-sent: the percentage of distinct sentences among a prompt's pooled sentences. Higher is more diverse.

The paper gives no formula. Here two sentences are the same if their words are, whatever their case and punctuation.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ccrl_zoo.readability.text import sentences, words
from ccrl_zoo_plugins.metrics.ngrams import mean_over_prompts


@dataclass
class DistSent:
    def measure(self, groups: Mapping[str, Sequence[str]]) -> dict[str, float | None]:
        return {"dist_sent": mean_over_prompts(groups, _percent_distinct)}


def _percent_distinct(texts: Sequence[str]) -> float | None:
    normalised = (tuple(words(sentence.casefold())) for text in texts for sentence in sentences(text))
    pooled = [sentence for sentence in normalised if sentence]
    return 100 * len(set(pooled)) / len(pooled) if pooled else None
