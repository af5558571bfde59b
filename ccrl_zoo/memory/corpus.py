"""Sequences of items, as numbers: the words of texts, any tokens, or the paper's counting facts."""

import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count
from typing import Self

import numpy as np
import regex

from ccrl_zoo.memory.activation import Integers

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*+(?:'\p{L}[\p{L}\p{M}]*+)*+")
_PIECE = regex.compile(r"(?s).{1,100000}\S*")  # A long text is never held as one list of words.
_OPERANDS = 10


def words(text: str) -> Iterator[str]:
    """Lower-cased runs of letters, with their inner apostrophes."""
    return chain.from_iterable(_WORD.findall(_plain(piece[0])) for piece in _PIECE.finditer(text))


def symbols(text: str) -> Iterator[str]:
    """Whatever stands between spaces, as it is written."""
    return chain.from_iterable(piece[0].split() for piece in _PIECE.finditer(text))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'").replace("\u00ad", "")


@dataclass(frozen=True)
class Corpus:
    """Sequences laid end to end. No lag reaches from one into the next."""

    items: Integers
    """Each is a place in `names`."""
    lengths: Integers
    names: list[Hashable]

    @classmethod
    def of(cls, sequences: Iterable[Iterable[Hashable]]) -> Self:
        numbers: defaultdict[Hashable, int] = defaultdict(count().__next__)
        items, ends = array("q"), array("q")
        for sequence in sequences:
            items.extend(map(numbers.__getitem__, sequence))
            ends.append(len(items))
        return cls(np.asarray(items), np.diff(ends, prepend=0), list(numbers))

    @cached_property
    def frequencies(self) -> Integers:
        return np.bincount(self.items, minlength=len(self.names))

    def shuffled(self, seed: int) -> Self:
        """Each sequence in a random order: frequencies stay, and recency goes."""
        items, random = self.items.copy(), np.random.default_rng(seed)
        for end, length in zip(self.lengths.cumsum().tolist(), self.lengths.tolist(), strict=True):
            random.shuffle(items[end - length : end])
        return replace(self, items=items)


def counting_facts(problems: int = 100_000, seed: int = 0) -> Corpus:
    """The facts used in adding by counting on: a + b needs "a is followed by a + 1" and the b - 1 facts after it.

    The paper does not give its problems. Here operands run from 0 to 9, and 0 is twice as likely as 9.
    """
    weights = np.linspace(2, 1, _OPERANDS)
    pairs = np.random.default_rng(seed).choice(_OPERANDS, (problems, 2), p=weights / weights.sum())
    return Corpus.of([chain.from_iterable(range(first, first + second) for first, second in pairs.tolist())])
