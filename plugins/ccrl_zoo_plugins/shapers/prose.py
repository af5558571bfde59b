"""Charges an answer for tricks that raise the indices without making prose."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ccrl_zoo.answers import Answer, Scores
from ccrl_zoo.concepts import plain_words
from ccrl_zoo.config import require_between
from ccrl_zoo.readability.text import sentences
from ccrl_zoo_plugins.shapers.scale import keeping

_CAUSAL = frozenset({"make", "makes", "made", "making", "want", "wants", "so", "because", "for"})


@dataclass
class Prose:
    strength: float = 1.0
    """Multiplies every charge."""

    def __post_init__(self) -> None:
        require_between("The prose shaper's strength", self.strength, 0, 100)

    def shape(self, answers: Sequence[Answer], scores: Scores) -> Scores:
        return keeping(scores, "prose", [math.exp(-self.strength * _charge(answer)) for answer in answers])


def _charge(answer: Answer) -> float:
    said = plain_words(answer.text)
    if not said:
        return 0.0
    asked = plain_words(answer.prompt)
    runs = list(zip(said, said[1:], said[2:], said[3:], strict=False))
    new = set(runs) - set(zip(asked, asked[1:], asked[2:], asked[3:], strict=False))
    stale = 1 - len(new) / len(runs) if runs else 0.0
    causal = sum(word in _CAUSAL for word in said) / len(said)
    length = len(said) / len(sentences(answer.text))
    return 3 * max(stale - 0.08, 0) + 6 * max(causal - 0.045, 0) + 0.3 * max(7 - length, 0)
