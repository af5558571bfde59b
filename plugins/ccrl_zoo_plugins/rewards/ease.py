"""How easy teachers would find the text: a score fitted to the ratings of the CLEAR corpus, as a z-score.

CLEAR is by Crossley et al., under CC BY-NC-SA 4.0: this reward is for non-commercial use.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from ccrl_zoo.answers import Scores
from ccrl_zoo.readability import score_many
from ccrl_zoo_plugins.rewards.weighted_indices import GUARDS, weighted

# Of the teachers' ratings.
_MEAN = -0.96
_DEVIATION = 1.03


@dataclass
class Ease:
    shapers: ClassVar[tuple[str, ...]] = GUARDS

    def score(self, texts: Sequence[str]) -> Scores:
        rows = list(score_many(texts))
        terms = [{"z_ease": None if row["ease"] is None else (row["ease"] - _MEAN) / _DEVIATION} for row in rows]
        return weighted(rows, terms, {"z_ease": 1.0})
