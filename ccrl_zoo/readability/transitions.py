"""A small table of what follows what in English: pairs of common words, and triples of tags."""

import numpy as np

from ccrl_zoo.readability.store import Array
from ccrl_zoo.readability.tagger import TAGS, Layout

STEPS_PER_NAT = 16
_COMMON_WORDS = 400  # These stand for themselves in a pair; a rarer word is just its tag.

# Each axis has one more place, the first, for "before the sentence".
SHAPES = {"word pairs": (1 + len(TAGS) + _COMMON_WORDS,) * 2, "tag triples": (1 + len(TAGS),) * 3}


def places(rows: Array, tags: Array, layout: Layout) -> dict[str, tuple[Array, ...]]:
    """For each table, the place of every token in it."""
    tag = 1 + tags
    word = np.where((rows > 0) & (rows <= _COMMON_WORDS), len(TAGS) + rows, tag)
    back = layout.neighbour
    return {"word pairs": (back(word, -1), word), "tag triples": (back(tag, -2), back(tag, -1), tag)}
