"""What an editor needs beyond the scores: which sentences and words are hard, and what a score means."""

import json
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cache

from ccrl_zoo.errors import unknown
from ccrl_zoo.readability.analysis import Batch, shipped_analyzer
from ccrl_zoo.readability.lexicon import LOWER, TITLE, UNKNOWN, units
from ccrl_zoo.readability.model import shipped_model
from ccrl_zoo.readability.store import DATA, Array
from ccrl_zoo.readability.tagger import TAGS
from ccrl_zoo.readability.text import sentences

_RARE = 3.3  # Zipf: under two in a million words.
_UNCOMMON = 4.0  # Zipf: under ten in a million, which is hard if the word is also long.
_LONG = 3  # Syllables.
_FULL_SENTENCE = 12  # Words; a shorter sentence is drawn towards the average.
_SENTENCES_AT_ONCE = 2000


@dataclass(frozen=True, slots=True)
class Token:
    """A word, a punctuation mark, or the second half of a contraction."""

    text: str
    start: int  # Its offset in the sentence's text.
    tag: str  # One of `tagger.TAGS`.
    zipf: float  # Log10 of its frequency per billion words; 0 if the table lacks it.
    syllables: int
    is_word: bool
    hard: bool  # Rare, or both uncommon and long. Names and numbers are never hard.


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    tokens: list[Token]
    difficulty: float  # Minus its `ease`: under 0 is easy, 0.6 is average, over 2 is hard.

    @property
    def words(self) -> list[Token]:
        return [token for token in self.tokens if token.is_word]


def annotate(text: str) -> list[Sentence]:
    """The text's `sentences`, with the difficulty of each and the tag and frequency of every token."""
    found = sentences(text)
    groups = (found[start : start + _SENTENCES_AT_ONCE] for start in range(0, len(found), _SENTENCES_AT_ONCE))
    return [sentence for group in groups for sentence in _annotate(group)]


def zipf(word: str) -> float:
    """Log10 of the word's frequency per billion words: "the" 7.7, "dog" 5.1; 0 if the table lacks it."""
    lexicon = shipped_analyzer().lexicon
    row = lexicon.row(word.lower())
    return 0.0 if row == UNKNOWN else round(float(lexicon.zipf[row]), 2)


def percentile(name: str, value: float) -> float:
    """The percentage of the reference passages (CLEAR, grades 3 to 12) that score below `value`."""
    cuts = reference_percentiles().get(name)
    if cuts is None:
        raise unknown("score", name, reference_percentiles())
    return (bisect_left(cuts, value) + bisect_right(cuts, value)) / 2 * 100 / len(cuts)


@cache
def reference_percentiles() -> dict[str, list[float]]:
    """For the nine indices and `ease`: the reference passages' percentiles 0 to 100."""
    percentiles: dict[str, list[float]] = json.loads((DATA / "reference.json").read_bytes())["percentiles"]
    return percentiles


def _hard_words(batch: Batch) -> Array:
    lexicon, shape = batch.lexicon, batch.tokens["shape"]
    # "Puddles" is no harder than "puddle".
    frequency = lexicon.zipf[batch.rows].clip(min=lexicon.zipf[lexicon.lemmas[batch.rows]])
    hard = (frequency < _RARE) | ((frequency < _UNCOMMON) & (batch.tokens["syllables"] >= _LONG))
    opens = (shape == TITLE) & (batch.layout.count_before(batch.is_word) == 0) & (batch.tags != TAGS.index("NNP"))
    marked: Array = hard & ((shape == LOWER) | opens) & (batch.tokens["letters"] > 2)
    return marked


def _annotate(texts: list[str]) -> list[Sentence]:
    batch = shipped_analyzer()([[text] for text in texts])
    difficulties = -shipped_model().predict(batch, _FULL_SENTENCE)["ease"]
    frequencies = (batch.lexicon.zipf[batch.rows].astype(float) * (batch.rows != UNKNOWN)).round(2)
    columns = (batch.tags, frequencies, batch.tokens["syllables"], batch.is_word, _hard_words(batch))
    facts = zip(*(column.tolist() for column in columns), strict=True)
    annotated = []
    for text, difficulty in zip(texts, difficulties.tolist(), strict=True):
        tokens, end = [], 0
        for unit, (tag, *rest) in zip(units(text), facts, strict=False):
            start = max(text.find(unit, end), end)
            end = start + len(unit)
            tokens.append(Token(unit, start, TAGS[tag], *rest))
        annotated.append(Sentence(text, tokens, difficulty))
    return annotated
