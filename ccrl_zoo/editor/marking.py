"""Picks out the sentences and words that an editor should look at first."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest

from ccrl_zoo.readability.difficulty import Sentence, annotate
from ccrl_zoo.readability.text import clean

MARKED_CHARACTERS = 1_000_000  # A long book.
_WORTH_MARKING = 0.5  # Sentence difficulty: about 0 is easy, 1 is average, 2 is hard.
_VERY_HARD = 2.0
_ONE_IN = 5
_FULL_SENTENCE = 15  # Words.
_LONG_SENTENCE = 20
_PER_EXTRA_WORD = 0.04
_HARDEST_SENTENCES = 3
_HARDEST_WORDS = 12


@dataclass(frozen=True)
class MarkedSentence:
    sentence: Sentence
    level: int
    """0 is unmarked, 1 is among the text's hardest fifth, 2 is hard by any standard."""

    @property
    def words(self) -> int:
        return len(self.sentence.words)

    @property
    def why(self) -> str:
        rare = sum(token.hard for token in self.sentence.tokens)
        return f"{self.words} words" + (f", {rare} of them rare" if rare else "")

    def pieces(self) -> Iterator[tuple[str, bool]]:
        """The sentence's text in order, with whether each piece is a hard word."""
        end = 0
        for token in self.sentence.tokens:
            if token.hard:
                yield self.sentence.text[end : token.start], False
                end = token.start + len(token.text)
                yield self.sentence.text[token.start : end], True
        yield self.sentence.text[end:], False


class Marking:
    def __init__(self, text: str) -> None:
        self.is_cut = len(text) > MARKED_CHARACTERS
        self._text = text[:MARKED_CHARACTERS]
        found = annotate(self._text)
        difficulties = [_burden(sentence) for sentence in found]
        bar = max([_WORTH_MARKING, *nlargest(max(len(found) // _ONE_IN, 1), difficulties)[-1:]])
        self.sentences = [
            MarkedSentence(sentence, 2 if difficulty >= _VERY_HARD else int(difficulty >= bar))
            for sentence, difficulty in zip(found, difficulties, strict=True)
        ]
        self.words = sum(sentence.words for sentence in self.sentences)

    @cached_property
    def hardest_sentences(self) -> list[MarkedSentence]:
        marked = (sentence for sentence in self.sentences if sentence.level)
        return nlargest(_HARDEST_SENTENCES, marked, key=lambda marked: _burden(marked.sentence))

    @cached_property
    def hardest_words(self) -> list[str]:
        """Rarest first."""
        tokens = (token for marked in self.sentences for token in marked.sentence.tokens if token.hard)
        rarity = {token.text.lower(): (token.zipf, -token.syllables) for token in tokens}
        return sorted(rarity, key=rarity.__getitem__)[:_HARDEST_WORDS]

    def paragraphs(self) -> Iterator[list[MarkedSentence]]:
        """The sentences, grouped as the writer's paragraphs, headings and list items."""
        cleaned, end = clean(self._text), 0
        paragraph: list[MarkedSentence] = []
        for marked in self.sentences:
            start = cleaned.index(marked.sentence.text, end)
            if paragraph and "\n" in cleaned[end:start]:
                yield paragraph
                paragraph = []
            paragraph.append(marked)
            end = start + len(marked.sentence.text)
        yield paragraph


def _burden(sentence: Sentence) -> float:
    """Its difficulty, which is per word, weighed by how long it holds a reader up."""
    words = len(sentence.words)
    return sentence.difficulty * min(words / _FULL_SENTENCE, 1) + _PER_EXTRA_WORD * max(words - _LONG_SENTENCE, 0)
