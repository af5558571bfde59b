"""The reward memory: charges an answer for phrases that recent answers have used, to any prompt.

    r' = r - weight * mean ln(1 + time_scale / t)

t is the number of answers since a run of four words was last seen; a new run costs nothing. This is the inhibition
term of Lebiere and Best (2009) with d_s = 1. Their reinforcement term is left to the policy gradient.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ccrl_zoo.answers import Answer, Scores
from ccrl_zoo.concepts import plain_words
from ccrl_zoo.config import require_between
from ccrl_zoo.errors import UserError
from ccrl_zoo.memory import inhibition
from ccrl_zoo_plugins.metrics.ngrams import ngrams

_RUN = 4
_HORIZON = 20  # time scales. A phrase is forgotten when its cost has fallen to 0.05.
_FORMAT = 1


@dataclass
class Memory:
    weight: float = 0.2
    """In units of reward. At the default time scale, a copy of the last answer loses 4.6 times this."""
    time_scale: float = 100.0
    """In answers. A phrase last seen this long ago costs ln 2."""
    phrases: int = 32
    """The mean is over this many of an answer's costliest phrases, so that padding a long answer cannot dilute it."""

    def __post_init__(self) -> None:
        require_between("The memory shaper's weight", self.weight, 0)
        require_between("The memory shaper's time_scale", self.time_scale, 1, 10_000)
        require_between("The memory shaper's phrases", self.phrases, 1)
        self._clock = 0
        self._last_seen: dict[str, int] = {}

    def shape(self, answers: Sequence[Answer], scores: Scores, training: bool) -> Scores:
        if not training:
            return scores  # so that evaluations compare with each other, and with runs without the memory
        changes = [0.0] * len(answers)
        # Whichever of two like answers comes second pays, so no place in the batch may always come first
        for row in np.random.default_rng(self._clock).permutation(len(answers)):
            changes[row] -= self.weight * self._meet(_phrases(answers[row]))
        oldest = self._clock - _HORIZON * self.time_scale
        self._last_seen = {phrase: time for phrase, time in self._last_seen.items() if time > oldest}
        return scores.adjusted("memory", changes)

    def state_dict(self) -> dict[str, Any]:
        return {"format": _FORMAT, "clock": self._clock, "last_seen": dict(self._last_seen)}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if state["format"] != _FORMAT:
            raise UserError("Another version of ccrl-zoo saved this reward memory. Resume with that version.")
        self._clock, self._last_seen = state["clock"], dict(state["last_seen"])

    def _meet(self, phrases: Sequence[str]) -> float:
        """How inhibited the next answer's phrases are. It then records them."""
        self._clock += 1
        ages = sorted(self._clock - self._last_seen.get(phrase, -np.inf) for phrase in phrases)
        self._last_seen.update(dict.fromkeys(phrases, self._clock))
        return float(inhibition(ages[: self.phrases], self.time_scale).mean())


def _phrases(answer: Answer) -> list[str]:
    """The answer's distinct runs of words that are not in its prompt. An answer without any is one phrase itself."""
    words, given = plain_words(answer.text), set(ngrams(plain_words(answer.prompt), _RUN))
    own = dict.fromkeys(" ".join(run) for run in ngrams(words, _RUN) if run not in given)
    return list(own) or [" ".join(words)]
