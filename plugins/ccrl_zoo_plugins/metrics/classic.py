"""textstat's classic formulas. They use their own splitter and syllables: a cross-check that training never sees."""

from collections.abc import Sequence
from dataclasses import dataclass

import textstat

from ccrl_zoo.answers import Answer
from ccrl_zoo.judging import mean
from ccrl_zoo.readability.text import clean

FORMULAS = (
    "flesch_reading_ease",
    "flesch_kincaid_grade",
    "gunning_fog",
    "smog_index",
    "coleman_liau_index",
    "automated_readability_index",
    "dale_chall_readability_score",
)


@dataclass
class ClassicFormulas:
    def measure(self, answers: Sequence[Answer]) -> dict[str, float | None]:
        """Means over the answers that have any letters."""
        texts = [text for answer in answers if any(map(str.isalpha, text := clean(answer.text)))]
        figures = [{name: getattr(textstat, name)(text) for name in FORMULAS} for text in texts]
        return {name: mean(row[name] for row in figures) for name in FORMULAS}
