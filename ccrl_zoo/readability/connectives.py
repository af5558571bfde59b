"""Counts of the five kinds of connective, from word lists inferred from Coh-Metrix's counts."""

import json
from functools import cache

import numpy as np

from ccrl_zoo.readability.analysis import Batch
from ccrl_zoo.readability.lexicon import word_hash
from ccrl_zoo.readability.store import DATA, Array

_STEP = np.uint64(0x100000001B3)


def _phrase_hash(phrase: str) -> int:
    words = reversed(phrase.split())
    return sum(word_hash(word) * int(_STEP) ** place for place, word in enumerate(words)) % 2**64


@cache
def _lists() -> tuple[list[str], Array, Array, int]:
    """The kinds, the sorted hashes of all phrases, each phrase's kinds, and the longest phrase."""
    lists: dict[str, list[str]] = json.loads((DATA / "connectives.json").read_bytes())
    phrases = sorted({phrase for kind in lists.values() for phrase in kind}, key=_phrase_hash)
    hashes = np.array([_phrase_hash(phrase) for phrase in phrases], np.uint64)
    kinds = np.array([[phrase in kind for kind in lists.values()] for phrase in phrases])
    return list(lists), hashes, kinds, max(len(phrase.split()) for phrase in phrases)


def connective_counts(batch: Batch) -> dict[str, Array]:
    """For each kind, how many connectives each text has."""
    names, hashes, kinds, longest = _lists()
    counts = np.zeros((len(batch.words), len(names)))
    word = batch.tokens["word"].astype(np.uint64)
    phrase = word
    for last in range(longest):
        nearest = hashes.searchsorted(phrase).clip(max=len(hashes) - 1)
        found = np.flatnonzero(hashes[nearest] == phrase)
        found = found[batch.layout.remaining[found] >= last]
        np.add.at(counts, batch.text[found], kinds[nearest[found]])
        phrase = phrase[:-1] * _STEP + word[last + 1 :]
    return dict(zip(names, counts.T, strict=True))
