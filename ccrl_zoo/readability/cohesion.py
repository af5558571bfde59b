"""Features of how a text's sentences relate: shared words, similar structure, steady tense."""

import numpy as np

from ccrl_zoo.readability.analysis import NOUN, VERB, Batch
from ccrl_zoo.readability.store import Array
from ccrl_zoo.readability.tagger import FINITE, TAGS, tag_set

_WINDOW = 10  # Sentences further apart are not compared, which keeps the time linear.
_GAPS = np.arange(1, _WINDOW + 1)
_OPENING = 4  # Tokens that stand for a sentence's structure.
_PRONOUN = tag_set("PRP")
_PARTICIPLE = tag_set("VBN VBD")  # The tagger confuses them.
_ANY_VERB = VERB | FINITE
_NO_TENSE, _PAST, _PRESENT, _MODAL = range(4)
_TENSE = _PAST * tag_set("VBD") + _PRESENT * tag_set("VBP VBZ") + _MODAL * tag_set("MD")
_SIMPLE, _PERFECT, _PROGRESSIVE = range(3)
_COARSE_TAG = np.array([[tag[:2] for tag in TAGS].index(tag[:2]) for tag in TAGS])


def pair_features(batch: Batch) -> dict[str, Array]:
    """Means over pairs of sentences. They are NaN for a text of one sentence."""
    return _overlap(batch) | _temporality(batch)


def _shared(batch: Batch, keys: Array, chosen: Array) -> tuple[Array, Array]:
    """[sentences, gap]: the distinct keys shared with a later sentence; and each one's own count."""
    count = len(batch.layout.lengths)
    entries = (keys[chosen].astype(np.uint64) << np.uint64(32)) | batch.layout.sentence[chosen].astype(np.uint64)
    entries.sort()
    entries = entries[np.diff(entries, append=np.uint64(2**64 - 1)) > 0]
    sentence = (entries & np.uint64(0xFFFFFFFF)).astype(np.intp)
    later = entries.searchsorted(entries + np.uint64(_WINDOW), "right") - np.arange(len(entries)) - 1
    first = np.arange(len(entries)).repeat(later)
    second = first + 1 + np.arange(len(first)) - (later.cumsum() - later)[first]
    cells = sentence[first] * (_WINDOW - 1) + sentence[second] - 1
    shared = np.bincount(cells, minlength=count * _WINDOW).reshape(count, _WINDOW)
    return shared, np.bincount(sentence, minlength=count)


def _overlap(batch: Batch) -> dict[str, Array]:
    tokens, layout = batch.tokens, batch.layout
    noun = NOUN[batch.tags]
    pronoun = _PRONOUN[batch.tags]
    opening = layout.position < _OPENING
    structure = _COARSE_TAG[batch.tags] * _OPENING + layout.position
    partner = (np.arange(len(layout.lengths))[:, None] + _GAPS).clip(max=len(layout.lengths) - 1)

    def dice(keys: Array, chosen: Array) -> Array:
        shared, sizes = _shared(batch, keys, chosen)
        share: Array = 2 * shared / (sizes[:, None] + sizes[partner]).clip(min=1)
        return share

    lengths = layout.lengths
    measures = {
        "noun overlap": _shared(batch, tokens["word"], noun)[0] > 0,
        "argument overlap": _shared(batch, tokens["lemma"], noun | pronoun)[0] > 0,
        "content overlap": dice(tokens["word"], batch.is_content | pronoun),
        "word overlap": dice(tokens["word"], batch.is_word),
        "same opening": dice(structure, opening),
        "brevity of pair": 1 / (lengths[:, None] + lengths[partner]),
    }
    in_text = batch.texts.remaining[:, None] >= _GAPS
    values = np.array(list(measures.values())) * in_text
    adjacent = batch.texts.total(values[:, :, 0]) / batch.texts.total(in_text[:, 0])
    near = batch.texts.total(values.sum(2)) / batch.texts.total(in_text.sum(1))
    return {f"{name}, adjacent": row for name, row in zip(measures, adjacent, strict=True)} | {
        f"{name}, near": row for name, row in zip(measures, near, strict=True)
    }


def _aspects(batch: Batch) -> Array:
    """[tokens]: the aspect of the verb group that would start at each token."""
    next_tag = batch.tags[batch.next_but_adverb]
    perfect = batch.has_lemma("have", "'ve", "'s", "'d") & _PARTICIPLE[next_tag]
    progressive = batch.has_lemma("be") & (next_tag == TAGS.index("VBG"))
    aspects: Array = _PERFECT * perfect + _PROGRESSIVE * progressive
    return np.where(_TENSE[batch.tags] == _MODAL, aspects[batch.next_but_adverb], aspects)


def _temporality(batch: Batch) -> dict[str, Array]:
    """Rates of change between adjacent sentences. One without a verb agrees with any other."""
    verbs = np.flatnonzero(_ANY_VERB[batch.tags])
    aspects = _aspects(batch)
    changes: dict[str, Array] = {}
    for name, verb in {"main": batch.main_verb, "first": batch.layout.best(verbs, -verbs)}.items():
        tense, aspect, found = sentence = np.array([_TENSE[batch.tags[verb]], aspects[verb], verb >= 0]) * (verb >= 0)
        next_tense, next_aspect, next_found = batch.texts.neighbour(sentence, 1)
        tense_shifts = (tense != next_tense) & (tense * next_tense != _NO_TENSE)
        aspect_shifts = (aspect != next_aspect) & (found == next_found)
        changes |= {
            f"{name} verb: tense shifts": tense_shifts,
            f"{name} verb: aspect shifts": aspect_shifts,
            f"{name} verb: both shift": tense_shifts & aspect_shifts,
            f"{name} verb: either shifts": tense_shifts | aspect_shifts,
            f"{name} verb: perfect comes or goes": (aspect == _PERFECT) != (next_aspect == _PERFECT),
        }
    paired = batch.texts.remaining > 0
    rates = batch.texts.total(np.array(list(changes.values())) & paired) / (batch.texts.lengths - 1)
    return dict(zip(changes, rates, strict=True))
