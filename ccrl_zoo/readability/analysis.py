"""From sentences to a tagged batch: flat arrays that hold many texts at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from ccrl_zoo.readability.lexicon import CLITIC, Lexicon
from ccrl_zoo.readability.store import DATA, Array, load_arrays
from ccrl_zoo.readability.tagger import Layout, class_scores, tag_features, tag_set, verb_features
from ccrl_zoo.readability.transitions import SHAPES, STEPS_PER_NAT, places

NOUN = tag_set("NN NNS NNP")
VERB = tag_set("VB VBD VBG VBN VBP VBZ")
CONTENT = NOUN | VERB | tag_set("JJ JJR JJS RB RBR")
_ADVERB = tag_set("RB")
_MODAL = tag_set("MD")
_AUXILIARIES = ("be", "have")
_LONGEST_AUXILIARY_CHAIN = 3


@dataclass(frozen=True)
class Batch:
    lexicon: Lexicon
    tokens: Array  # [tokens] of TOKEN
    tags: Array  # [tokens]
    layout: Layout
    main_verb: Array  # [sentences], a token's index or -1
    expectedness: dict[str, Array]  # By table of transitions, [tokens]: the log-ratio of the token in its place.
    texts: Layout  # Sentences within texts, as `layout` is tokens within sentences.

    @cached_property
    def rows(self) -> Array:
        return self.tokens["row"].astype(np.intp)

    @cached_property
    def text(self) -> Array:
        """[tokens]: the text that each token belongs to."""
        return self.texts.sentence.take(self.layout.sentence)

    @cached_property
    def is_word(self) -> Array:
        word: Array = self.tokens["shape"] < CLITIC
        return word

    @cached_property
    def is_content(self) -> Array:
        content: Array = CONTENT[self.tags] & self.is_word & ~self.has_lemma(*_AUXILIARIES)
        return content

    @cached_property
    def is_action(self) -> Array:
        """[tokens]: the verb that ends a main verb group, as in "has not been *seen*", unless it is be or have."""
        helper = self.has_lemma(*_AUXILIARIES, "do", "'s", "'ve") | _MODAL[self.tags]
        following = self.next_but_adverb
        verbs = self.main_verb[self.main_verb >= 0]
        for _ in range(_LONGEST_AUXILIARY_CHAIN):
            verbs = np.where(helper[verbs] & VERB[self.tags[following[verbs]]], following[verbs], verbs)
        action = np.zeros(len(self.tags), bool)
        action[verbs] = self.is_content[verbs]
        return action

    @cached_property
    def next_but_adverb(self) -> Array:
        """[tokens]: the index of the next token, past one adverb; at a sentence's end, of its last token."""
        step = 1 + _ADVERB[self.layout.neighbour(self.tags, 1)]
        places: Array = np.arange(len(self.tags)) + np.minimum(step, self.layout.remaining)
        return places

    @cached_property
    def words(self) -> Array:
        """[texts]: how many words each has."""
        return self.total(self.is_word)

    @cached_property
    def last_seen(self) -> Array:
        """[tokens]: how many words ago the text last had this word; infinite if never."""
        words = np.flatnonzero(self.is_word)
        keys = self.text[words] << 32 | self.tokens["word"][words]
        order = keys.argsort(kind="stable")
        again = np.flatnonzero(np.diff(keys[order]) == 0)
        distance = np.full(len(self.tags), np.inf)
        distance[words[order[again + 1]]] = order[again + 1] - order[again]
        return distance

    def total(self, values: Array) -> Array:
        """The sum over each text's tokens, which are the last axis."""
        starts = self.layout.starts[self.texts.starts]
        return np.add.reduceat(values, starts, axis=-1, dtype=np.float64)

    def has_lemma(self, *lemmas: str) -> Array:
        found: Array = self.lexicon.forms_of(lemmas)[self.rows]
        return found


class Analyzer:
    def __init__(self, folder: Path) -> None:
        self.lexicon = Lexicon(folder)
        weights = load_arrays(folder / "grammar.npz")
        self._tag_weights = weights["tags"]
        self._verb_weights = weights["main_verb"]
        self._transitions = {name: weights[name] for name in SHAPES}

    def __call__(self, texts: Sequence[Sequence[str]]) -> Batch:
        """Tag texts, each given as a list of one or more `sentences`."""
        tokens, lengths = self.lexicon.encode(chain.from_iterable(texts))
        layout = Layout.of(lengths)
        tags = class_scores(self._tag_weights, tag_features(self.lexicon, tokens, layout)).argmax(1)
        verbs, features = verb_features(tokens, tags, layout)
        main_verb = layout.best(verbs, class_scores(self._verb_weights, features)[:, 0])
        sizes = np.array([len(text) for text in texts], np.intp)
        located = places(tokens["row"], tags, layout)
        expectedness = {name: table[located[name]] / STEPS_PER_NAT for name, table in self._transitions.items()}
        return Batch(self.lexicon, tokens, tags, layout, main_verb, expectedness, Layout.of(sizes))


@cache
def shipped_analyzer() -> Analyzer:
    return Analyzer(DATA)
