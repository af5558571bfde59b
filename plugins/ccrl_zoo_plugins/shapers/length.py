"""Charges an answer for being too short to explain anything. Short texts also have the wildest indices."""

from collections.abc import Sequence
from dataclasses import dataclass

from ccrl_zoo.answers import Answer, Scores
from ccrl_zoo.config import require_between
from ccrl_zoo.readability.text import words
from ccrl_zoo_plugins.shapers.scale import keeping


@dataclass
class Length:
    min_words: int = 65
    """The loss is the square of the shortfall: half as many words lose a quarter of the reward."""

    def __post_init__(self) -> None:
        require_between("The length shaper's min_words", self.min_words, 1)

    def shape(self, answers: Sequence[Answer], scores: Scores) -> Scores:
        shortfalls = [max(1 - len(words(answer.text)) / self.min_words, 0.0) for answer in answers]
        return keeping(scores, "length", [1 - shortfall**2 for shortfall in shortfalls])
