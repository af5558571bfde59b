"""How grammatical a sequence of words is, from a small table of what follows what in English."""

from functools import cache

import numpy as np

from ccrl_zoo.readability.analysis import Batch, shipped_analyzer
from ccrl_zoo.readability.store import DATA, Array, load_arrays
from ccrl_zoo.readability.tagger import TAGS
from ccrl_zoo.readability.text import sentences

STEPS_PER_NAT = 16
_COMMON_WORDS = 400  # These stand for themselves in a pair; a rarer word is just its tag.

# Each axis has one more place, the first, for "before the sentence".
SHAPES = {"pairs": (1 + len(TAGS) + _COMMON_WORDS,) * 2, "tag_triples": (1 + len(TAGS),) * 3}


def fluency(text: str) -> float:
    """The mean of `token_fluency`: about 0.9 for prose, 0 or less for shuffled words, 0 for no words."""
    values = token_fluency(text)
    return float(values.mean()) if len(values) else 0.0


def token_fluency(text: str) -> Array:
    """For each token of `annotate(text)`, in order: how much its left neighbours favour it, in nats.

    It is the log-ratio of the token's probability there to its probability anywhere, averaged over a
    model of word pairs and one of tag triples. It lies between -6 (never seen so) and 2.
    """
    batch = shipped_analyzer()([sentences(text)])
    ratios = [_tables()[name][places] for name, places in sequences(batch).items()]
    values: Array = np.mean(ratios, axis=0) / STEPS_PER_NAT
    return values


def sequences(batch: Batch) -> dict[str, tuple[Array, ...]]:
    """For each table, the place of every token in it."""
    tag = 1 + batch.tags
    word = np.where((batch.rows > 0) & (batch.rows <= _COMMON_WORDS), len(TAGS) + batch.rows, tag)
    back = batch.layout.neighbour
    return {"pairs": (back(word, -1), word), "tag_triples": (back(tag, -2), back(tag, -1), tag)}


@cache
def _tables() -> dict[str, Array]:
    return load_arrays(DATA / "fluency.npz")
