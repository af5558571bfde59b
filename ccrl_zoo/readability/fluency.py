"""How grammatical a sequence of words is, from a small table of what follows what in English."""

import numpy as np

from ccrl_zoo.readability.analysis import shipped_analyzer
from ccrl_zoo.readability.store import Array
from ccrl_zoo.readability.text import sentences


def fluency(text: str) -> float:
    """The mean of `token_fluency`: 0.6 to 1.1 for prose, below 0 for shuffled words, 0 for no words."""
    values = token_fluency(text)
    return float(values.mean()) if len(values) else 0.0


def token_fluency(text: str) -> Array:
    """For each token of `annotate(text)`, in order: how much its left neighbours favour it, in nats.

    It is the log-ratio of the token's probability there to its probability anywhere, averaged over a
    model of word pairs and one of tag triples. It lies between -6 (never seen so) and 2.
    """
    batch = shipped_analyzer()([sentences(text)])
    values: Array = np.mean(list(batch.expectedness.values()), axis=0)
    return values
