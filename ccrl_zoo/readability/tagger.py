"""Part-of-speech tags and main verbs, from linear models over hashed features of nearby tokens.

No decision depends on an earlier one, so a whole batch is tagged in a few array operations.
"""

# ruff: noqa: SIM905 (lists of words read best as text)

from dataclasses import dataclass

import numpy as np

from ccrl_zoo.readability.lexicon import NUMBER, Lexicon, word_hash
from ccrl_zoo.readability.store import Array

# Penn Treebank tags. SUB is a subordinating conjunction, which the Treebank files under IN.
TAGS = tuple(
    """X NN NNS NNP JJ JJR JJS RB RBR RP VB VBD VBG VBN VBP VBZ MD PRP PRP$ DT CD IN SUB CC TO POS EX WDT WP WRB UH SYM
    . , : QUOTE BRACKET""".split()
)
TAG_BUCKETS = 65_521
VERB_BUCKETS = 16_381


def tag_set(names: str) -> Array:
    """A look-up table: `tag_set("NN NNS")[tags]` marks the common nouns."""
    table = np.zeros(len(TAGS), bool)
    table[[TAGS.index(name) for name in names.split()]] = True
    return table


FINITE = tag_set("VBD VBP VBZ MD")
_CLAUSE_OPENER = tag_set("SUB WDT WP WRB")
_CLAUSE_CUE = _CLAUSE_OPENER | FINITE | tag_set("CC , : QUOTE")
_DOUBLE_QUOTE = word_hash('"')


@dataclass(frozen=True)
class Layout:
    """Where each sentence lies in a flat array of tokens."""

    lengths: Array  # [sentences]
    starts: Array  # [sentences]
    sentence: Array  # [tokens]
    position: Array  # [tokens], within the sentence
    remaining: Array  # [tokens], after this one in the sentence

    @classmethod
    def of(cls, lengths: Array) -> "Layout":
        starts = lengths.cumsum() - lengths
        sentence = np.arange(len(lengths)).repeat(lengths)
        position = np.arange(len(sentence)) - starts[sentence]
        return cls(lengths, starts, sentence, position, lengths[sentence] - position - 1)

    def neighbour(self, values: Array, offset: int) -> Array:
        """The value `offset` tokens on, or 0 beyond the sentence. Tokens are the last axis."""
        shifted = np.zeros_like(values)
        if offset > 0:
            shifted[..., :-offset] = values[..., offset:] * (self.remaining[:-offset] >= offset)
        else:
            shifted[..., -offset:] = values[..., :offset] * (self.position[-offset:] >= -offset)
        return shifted

    def count_before(self, marks: Array) -> Array:
        """How many earlier tokens of the same sentence are marked."""
        before: Array = marks.cumsum() - marks
        return before - before[self.starts][self.sentence]

    def total(self, values: Array) -> Array:
        """The sum over each sentence."""
        return np.add.reduceat(values, self.starts, axis=-1, dtype=np.float64)

    def best(self, candidates: Array, merit: Array) -> Array:
        """Each sentence's candidate token of greatest merit, or -1 if it has no candidate."""
        ranked = candidates[np.lexsort((-merit, self.sentence[candidates]))]
        owner = self.sentence[ranked]
        leads = np.ones(len(ranked), bool)
        leads[1:] = owner[1:] != owner[:-1]
        chosen = np.full(len(self.lengths), -1)
        chosen[owner[leads]] = ranked[leads]
        return chosen


def _buckets(templates: list[tuple[Array, Array]], size: int) -> Array:
    """[templates, tokens]: the weight row of each pair of values."""
    left, right = (np.array(side, np.uint32) for side in zip(*templates, strict=True))
    salt = np.arange(1, len(templates) + 1, dtype=np.uint32)[:, None] * np.uint32(0x27D4EB2F)
    hashed: Array = (left + salt) * np.uint32(0x9E3779B1) + right * np.uint32(0x85EBCA6B)
    return hashed % np.uint32(size)


def tag_features(lexicon: Lexicon, tokens: Array, layout: Layout) -> Array:
    rows, shape = tokens["row"], tokens["shape"].astype(np.uint32)
    usual = np.where(shape == NUMBER, TAGS.index("CD"), lexicon.usual_tag[rows])
    kind = 1 + shape + 8 * (usual + len(TAGS) * lexicon.other_tag[rows].astype(np.uint32))
    common = np.where((rows > 0) & (rows < 2000), tokens["word"], kind)
    grammar = np.where((rows > 0) & (rows < 200), tokens["word"], 1 + shape + 8 * usual)
    facts = np.array([kind, common, grammar], np.uint32)
    (kind_1, word_1, gram_1), (kind1, word1, gram1), (_, _, gram_2), (_, _, gram2) = (
        layout.neighbour(facts, offset) for offset in (-1, 1, -2, 2)
    )
    opening = (layout.position == 0) + 2 * shape
    templates = [
        *[(common, opening), (kind, opening), (tokens["suffix"], shape)],
        *[(word_1, shape), (word1, shape), (kind_1, tokens["hyphens"]), (kind1, shape)],
        *[(gram_1, kind), (gram1, kind), (gram_2, usual), (gram2, usual)],
        *[(gram_2, gram_1), (gram1, gram2), (gram_1, gram1)],
    ]
    return _buckets(templates, TAG_BUCKETS)


def verb_features(tokens: Array, tags: Array, layout: Layout) -> tuple[Array, Array]:
    """The finite verbs, and the features by which one of them is chosen as the main verb."""
    finite = FINITE[tags]
    verbs = np.flatnonzero(finite)
    sentence = layout.sentence[verbs]
    start = layout.starts[sentence]
    before = layout.count_before(finite)[verbs]
    after = layout.total(finite)[sentence].astype(np.intp) - before - 1
    rank = before.clip(max=3) * 4 + after.clip(max=2)
    depth = (layout.count_before(_CLAUSE_OPENER[tags])[verbs] - before).clip(-2, 2) + 2
    quoted = layout.count_before(tokens["word"] == _DOUBLE_QUOTE)[verbs].clip(max=4)
    cues = np.flatnonzero(_CLAUSE_CUE[tags])
    nearby = np.searchsorted(cues, verbs) + np.array([[-2], [-1], [1]])
    places = cues.take(nearby, mode="clip")
    exists = (nearby >= 0) & (nearby < len(cues)) & (layout.sentence[places] == sentence)
    earlier_cue, cue, next_cue = (tags[places] + 1) * exists
    previous, following = (layout.neighbour(tags + 1, offset)[verbs] for offset in (-1, 1))
    lemma = tokens["lemma"][verbs]
    templates = [
        *[(rank, depth), (rank, tags[start]), (rank, quoted), (rank, cue), (rank, next_cue)],
        *[(cue, earlier_cue), (cue, previous), (previous, following), (cue, depth)],
        *[(lemma, after == 0), (lemma, cue), (tokens["word"][start], before == 0)],
    ]
    return verbs, _buckets(templates, VERB_BUCKETS)


def class_scores(weights: Array, features: Array) -> Array:
    """[tokens, classes]: the sum of each token's weight rows."""
    scores = np.zeros((features.shape[1], weights.shape[1]), np.int16)
    for rows in features:
        scores += weights.take(rows, axis=0)
    return scores
