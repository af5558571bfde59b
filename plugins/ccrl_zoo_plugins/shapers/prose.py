"""Charges an answer for tricks that raise the indices without making prose.

Each measure has a range from `fine`, where ordinary explanations lie, to `bad`. The charge is 0 up to `fine`, grows
with the square to 1 at `bad`, and goes on in a straight line. The answer keeps exp(-charges) of its reward.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ccrl_zoo.answers import Answer, Scores
from ccrl_zoo.config import require_between
from ccrl_zoo.readability import score_many
from ccrl_zoo_plugins.shapers.faults import measure_prose
from ccrl_zoo_plugins.shapers.scale import keeping

_RANGES = {  # measure: (fine, bad)
    "repeats": (0.04, 0.2),
    "fragments": (0.0, 0.33),
    "sentence_words": (6.5, 3.5),
    "run_ons": (18.0, 40.0),
    "fluency": (0.62, 0.1),
    "odd_stops": (0.02, 0.14),
    "pronouns": (0.11, 0.22),
    "pronoun_burst": (0.3, 0.55),
    "pronoun_pairs": (0.015, 0.08),
    "asides": (0.0, 0.25),
    "vague_words": (0.015, 0.08),
    "unknown_words": (0.08, 0.35),
    "causal_words": (45.0, 120.0),
}
_MOST = 10.0  # Charged in all, so that the worst prose still lies above unscorable text.


@dataclass
class Prose:
    strength: float = 1.0
    """Multiplies every charge."""

    def __post_init__(self) -> None:
        require_between("The prose shaper's strength", self.strength, 0, 100)

    def shape(self, answers: Sequence[Answer], scores: Scores) -> Scores:
        rows = score_many([answer.text for answer in answers])
        charges = [_charges(answer, row["CNCCaus"]) for answer, row in zip(answers, rows, strict=True)]
        totals = [min(self.strength * sum(each.values()), _MOST) if each else _MOST for each in charges]
        parts = {f"prose_{name}": [each.get(name) for each in charges] for name in _RANGES}
        shares = [math.exp(-total) for total in totals]
        return keeping(replace(scores, parts={**scores.parts, **parts}), "prose", shares)


def _charges(answer: Answer, causal_words: float | None) -> dict[str, float]:
    """Empty for a text that cannot be scored."""
    if causal_words is None:
        return {}
    measures = {**measure_prose(answer), "causal_words": causal_words}
    excesses = {name: max((measures[name] - fine) / (bad - fine), 0.0) for name, (fine, bad) in _RANGES.items()}
    return {name: min(excess**2, excess) for name, excess in excesses.items()}
