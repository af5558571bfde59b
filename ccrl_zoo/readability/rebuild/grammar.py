"""Trains the tagger and the main-verb finder on the teacher's labels, and counts what follows what."""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import softmax

from ccrl_zoo.readability.lexicon import Lexicon
from ccrl_zoo.readability.rebuild.teacher import Label, Parses
from ccrl_zoo.readability.store import Array
from ccrl_zoo.readability.tagger import (
    TAG_BUCKETS,
    TAGS,
    VERB_BUCKETS,
    Layout,
    class_scores,
    tag_features,
    verb_features,
)
from ccrl_zoo.readability.transitions import SHAPES, STEPS_PER_NAT, places

_HELD_OUT = 20  # One sentence in this many measures accuracy and is not trained on.


def train_grammar(lexicon: Lexicon, parses: Parses) -> tuple[dict[str, Array], dict[str, float]]:
    """The tables, and how often the taggers agree with the teacher on held-out sentences."""
    tokens, lengths = lexicon.encode(parses)
    layout = Layout.of(lengths)
    taught = layout.sentence % _HELD_OUT > 0
    gold = np.array([label.tag_id for labels in parses.values() for label in labels])
    features = tag_features(lexicon, tokens, layout)
    tag_weights = _quantised(_fit(features[:, taught], gold[taught], TAG_BUCKETS, len(TAGS)), 4)
    tags = class_scores(tag_weights, features).argmax(1)

    is_main = np.array([mark for labels in parses.values() for mark in _main_verb_group(labels)])
    verbs, features = verb_features(tokens, tags, layout)
    odds = _fit(features[:, taught[verbs]], is_main[verbs][taught[verbs]] * 1, VERB_BUCKETS, 2)
    verb_weights = _quantised(odds[:, 1:] - odds[:, :1], 16)
    chosen = layout.best(verbs, class_scores(verb_weights, features)[:, 0])[::_HELD_OUT]
    accuracy = {
        "tags": float((tags == gold)[~taught].mean()),
        "main verbs": float(is_main[chosen[chosen >= 0]].mean()),
    }
    transitions = _transitions(places(tokens["row"], tags, layout))
    return {"tags": tag_weights, "main_verb": verb_weights, **transitions}, accuracy


def _main_verb_group(labels: list[Label]) -> list[bool]:
    return [
        label.dependency == "ROOT" or (label.dependency.startswith("aux") and labels[label.head].dependency == "ROOT")
        for label in labels
    ]


def _fit(features: Array, gold: Array, buckets: int, classes: int) -> Array:
    """Softmax regression by AdaGrad, whose damping leaves the weights of rare features near 0."""
    weights = np.zeros((buckets, classes), np.float32)
    squares = np.ones_like(weights)
    random = np.random.default_rng(0)
    for _ in range(4):
        for batch in np.array_split(random.permutation(len(gold)), 100):
            columns = features[:, batch].T.ravel()
            offsets = np.arange(len(batch) + 1) * len(features)
            inputs = csr_matrix((np.ones(len(columns), np.float32), columns, offsets), (len(batch), buckets))
            errors = softmax(inputs @ weights, axis=1)
            errors[np.arange(len(batch)), gold[batch]] -= 1
            gradient = inputs.T @ errors
            squares += gradient**2
            weights -= 0.4 * gradient / np.sqrt(squares)
    return weights


def _quantised(weights: Array, steps_per_nat: int) -> Array:
    return (weights * steps_per_nat).round().clip(-127, 127).astype(np.int8)


def _transitions(located: dict[str, tuple[Array, ...]]) -> dict[str, Array]:
    """The log-ratio of each token's probability after its context to its probability anywhere."""
    tables = {}
    for name, cells in located.items():
        counts = np.zeros(SHAPES[name])
        np.add.at(counts, cells, 1)
        anywhere = counts.reshape(-1, counts.shape[-1]).sum(0) + 1
        expected = counts.sum(-1, keepdims=True) * anywhere / anywhere.sum()
        # The added count keeps a sequence near 0 until the corpus is large enough to have shown it.
        ratios = np.log((counts + 0.5) / (expected + 0.5))
        tables[name] = _quantised(ratios.clip(-6, 2), STEPS_PER_NAT)
    return tables
