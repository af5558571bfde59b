"""The features that scores are computed from: an array per feature, with a value per text."""

import numpy as np

from ccrl_zoo.readability.analysis import NOUN, VERB, Batch
from ccrl_zoo.readability.connectives import connective_counts
from ccrl_zoo.readability.lexicon import MARK, UNKNOWN
from ccrl_zoo.readability.store import Array
from ccrl_zoo.readability.tagger import FINITE, TAGS, tag_set

_PROPER = tag_set("NNP")
_PERSON = tag_set("NNP PRP")
_MODIFIER = tag_set("JJ JJR JJS NN NNP CD")
_INFLECTED = tag_set("NNS VBD VBG VBN VBZ")
_LEMMA_GROUPS = {
    "first person": ("i", "me", "my", "mine", "myself", "we", "us", "our", "ourselves"),
    "second person": ("you", "your", "yours", "yourself"),
    "third person": ("he", "him", "his", "himself", "she", "her", "herself"),
    "third person plural": ("they", "them", "their", "themselves"),
    "negation": ("not", "n't", "no", "never", "neither", "nor", "without"),
    "be": ("be",),
    "have": ("have",),
    "the": ("the",),
}
_REPEAT_WINDOWS = (15, 50, 150)
LENGTH_BOUND = "repeated at all"  # The features so named grow with a text's length.


def flesch(batch: Batch) -> Array:
    syllables = batch.total(batch.tokens["syllables"])
    words = batch.words.clip(min=1)
    ease: Array = 206.835 - 1.015 * words / batch.texts.lengths - 84.6 * syllables / words
    return ease


def word_features(batch: Batch) -> dict[str, Array]:
    """Everything but `pair_features`. A mean over no words is NaN."""
    return _incidences(batch) | _vocabulary(batch) | _sentence_shape(batch) | _repetition(batch)


def _means(batch: Batch, chosen: Array, values: dict[str, Array]) -> dict[str, Array]:
    """The mean of each of `values` over each text's chosen tokens."""
    sums = batch.total(np.array(list(values.values()), np.float32) * chosen)
    return dict(zip(values, sums / batch.total(chosen), strict=True))


def _incidences(batch: Batch) -> dict[str, Array]:
    """Counts per 1,000 words. As in Coh-Metrix, "don't" is two words here."""
    tags, layout = batch.tags, batch.layout
    tag_counts = np.bincount(batch.text * len(TAGS) + tags, minlength=len(batch.words) * len(TAGS))
    marks = {name: batch.has_lemma(*lemmas) for name, lemmas in _LEMMA_GROUPS.items()}
    marks["passive"] = layout.neighbour(marks["be"], -1) & (tags == TAGS.index("VBN"))
    marks["noun modifier"] = _MODIFIER[tags] & layout.neighbour(NOUN[tags], 1)
    marks["action"] = batch.is_action
    marks["action but saying"] = batch.is_action & ~batch.has_lemma("say")
    subject = _PERSON[tags] & (layout.count_before(FINITE[tags]) == 0)
    marks["action of a person"] = batch.is_action & (layout.total(subject) > 0)[layout.sentence]
    marks["hyphenated"] = (batch.tokens["hyphens"] > 0) & batch.is_word
    counts = {
        **dict(zip(TAGS, tag_counts.reshape(-1, len(TAGS)).T, strict=True)),
        **dict(zip(marks, batch.total(np.array(list(marks.values()))), strict=True)),
        **connective_counts(batch),
    }
    # How a sentence is closed or quoted must not move a score.
    for tag in (".", "QUOTE", "X"):
        del counts[tag]
    rates = 1000 * np.array(list(counts.values())) / batch.total(batch.tokens["shape"] != MARK)
    return dict(zip(counts, rates, strict=True))


def _vocabulary(batch: Batch) -> dict[str, Array]:
    zipf = batch.lexicon.zipf[batch.rows]
    concreteness = batch.lexicon.concreteness[batch.rows]
    syllables = batch.tokens["syllables"]
    common = batch.is_content & ~_PROPER[batch.tags]
    basic = common & (zipf > 3.7) & ~_INFLECTED[batch.tags]
    every = {
        "syllables": syllables,
        "letters": batch.tokens["letters"],
        "long words": syllables > 2,
        "frequency": zipf,
        "unknown words": batch.rows == UNKNOWN,
        **batch.expectedness,
    }
    content = {
        "content frequency": zipf,
        "content concreteness": concreteness,
        "rare content": zipf < 3,
        "uncommon content": zipf < 4,
        "everyday content": zipf > 5,
    }
    noun = common & NOUN[batch.tags]
    verb = common & VERB[batch.tags]
    rarest = np.minimum.reduceat(np.where(common, zipf, 6), batch.layout.starts)
    return {
        **_means(batch, batch.is_word, every),
        **_means(batch, common, content),
        **_means(batch, basic, {"basic frequency": zipf, "basic concreteness": concreteness}),
        **_means(batch, noun, {"noun frequency": zipf, "noun concreteness": concreteness}),
        **_means(batch, verb, {"verb frequency": zipf, "verb concreteness": concreteness}),
        "rarest word of a sentence": batch.texts.total(rarest) / batch.texts.lengths,
    }


def _sentence_shape(batch: Batch) -> dict[str, Array]:
    layout, count = batch.layout, batch.texts.lengths
    lengths = layout.total(batch.is_word)
    before_verb = (batch.main_verb - layout.starts).clip(min=0)
    values = {
        "sentence length": lengths,
        "log sentence length": np.log1p(lengths),
        "short sentences": lengths < 8,
        "words before the main verb": before_verb.clip(max=30),
        "clauses": layout.total(FINITE[batch.tags]),
    }
    means = batch.texts.total(np.array(list(values.values()))) / count
    return dict(zip(values, means, strict=True)) | {"sentences per word": count / batch.words}


def _repetition(batch: Batch) -> dict[str, Array]:
    """How often a word has occurred before: lately, and at all."""
    repeated = {f"repeated within {window}": batch.last_seen <= window for window in _REPEAT_WINDOWS}
    repeated[LENGTH_BOUND] = np.isfinite(batch.last_seen)
    content = {f"content {name}": marks for name, marks in repeated.items()}
    return _means(batch, batch.is_word, repeated) | _means(batch, batch.is_content, content)


def pools(batch: Batch) -> dict[str, Array]:
    """By pool, each token's share in its text. A score adds up the shares times a learnt weight per word."""
    fresh = batch.is_content & (batch.last_seen > _REPEAT_WINDOWS[-1])
    members = {"all": batch.is_word, "content": batch.is_content, "fresh": fresh}
    shares = {name: chosen / batch.total(chosen).clip(min=1)[batch.text] for name, chosen in members.items()}
    return shares | {"actions": batch.is_action * shares["all"]}
