"""Fits the model: the components to real Coh-Metrix scores, and `ease` to teachers' ratings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.linear_model import Lasso

from ccrl_zoo.readability.analysis import Analyzer, Batch
from ccrl_zoo.readability.features import pools
from ccrl_zoo.readability.model import COMPONENTS, Features, Model
from ccrl_zoo.readability.rebuild.sources import POOLED_COLUMNS, Row
from ccrl_zoo.readability.store import Array
from ccrl_zoo.readability.text import sentences

_SPARSITY = 0.02
_RIDGES = (0.5, 1, 2, 4, 8, 16, 1e6)
_EASE_RIDGE = 0.3
_EASE_FEATURES = 0.1
# By pool: how much of a score may come from words' vectors, and from the words themselves.
_COMPONENT_POOLS = {"all": (0.2, 0.4), "content": (0.3, 0.3), "verbs": (0.3, 0.1)}
_EASE_POOLS = {"all": (0.03, 0.0), "content": (0.06, 0.0), "fresh": (0.1, 0.1)}
_WORD_STEPS = 100


@dataclass(frozen=True)
class Corpus:
    """Texts with known scores, analysed once for any number of fits."""

    rows: Sequence[Row]
    batch: Batch
    features: Features
    shares: dict[str, Any]  # By pool, sparse [texts, rows]: each word's share of the pool.

    @classmethod
    def of(cls, rows: Sequence[Row], analyzer: Analyzer) -> "Corpus":
        batch = analyzer([sentences(row["text"]) for row in rows])
        shares = {}
        for name, chosen in pools(batch).items():
            text = batch.text[chosen]
            entries = (1 / batch.total(chosen)[text], (text, batch.rows[chosen]))
            shares[name] = csr_matrix(entries, (len(rows), len(batch.lexicon.words)))
        return cls(rows, batch, Features.of(batch), shares)

    def column(self, name: str) -> Array:
        parts = POOLED_COLUMNS.get(name, (name,))
        return np.array([sum(row[part] for part in parts) for row in self.rows], float)


@dataclass(frozen=True)
class _Linear:
    """Weights for some of the model's outputs."""

    features: Array  # [features, outputs]
    words: Array  # [pools, rows, outputs]
    intercept: Array  # [outputs]


class _WordKernel:
    """Ridge regression on words' shares and mean vectors, solved over texts instead of words."""

    def __init__(self, corpus: Corpus, vectors: Array, mix: Mapping[str, tuple[float, float]]) -> None:
        self._shares, self._vectors = corpus.shares, vectors
        self._scales = {}
        self.gram = np.zeros((len(corpus.rows), len(corpus.rows)))
        for name, amounts in mix.items():
            shares = corpus.shares[name]
            means = shares @ vectors
            grams = (means @ means.T, (shares @ shares.T).toarray())
            self._scales[name] = [a / _centred(gram).diagonal().mean() for a, gram in zip(amounts, grams, strict=True)]
            self.gram += sum(scale * gram for scale, gram in zip(self._scales[name], grams, strict=True))

    def word_weights(self, train: Array, duals: Array) -> Array:
        weights = np.zeros((len(self._shares), len(self._vectors), duals.shape[1]))
        for pool, (name, shares) in enumerate(self._shares.items()):
            by_vector, by_word = self._scales.get(name, (0, 0))
            pull = (shares[train].T @ duals).astype(np.float32)
            weights[pool] = by_vector * self._vectors @ (self._vectors.T @ pull) + by_word * pull
        return weights


def _centred(gram: Array) -> Array:
    centred: Array = gram - gram.mean(0) - gram.mean(1, keepdims=True) + gram.mean()
    return centred


class Fitter:
    """Fits on any subset of the two corpora, so that cross-validation runs the very same code."""

    def __init__(self, cohmetrix: Corpus, clear: Corpus, recipes: Mapping[str, Any], vectors: Array) -> None:
        self.cohmetrix, self.clear = cohmetrix, clear
        self._recipes = recipes
        self._component_words = _WordKernel(cohmetrix, vectors, _COMPONENT_POOLS)
        self._ease_words = _WordKernel(clear, vectors, _EASE_POOLS)
        values = np.vstack([cohmetrix.features.values, clear.features.values])
        low, high = np.nanpercentile(values, [0.02, 99.98], axis=0)
        self._bounds = np.array([low, np.nanmean(clear.features.values, 0), high])

    def fit(self, cohmetrix_texts: Array, clear_texts: Array) -> Model:
        parts = (self._components(cohmetrix_texts), self._ease(clear_texts))
        words = np.concatenate([part.words for part in parts], axis=2)
        steps = np.abs(words).max((0, 1)).clip(min=0.1) / _WORD_STEPS
        word_weights = (words / steps).round().astype(np.int8)
        shares = [np.asarray(pool.mean(0))[0] for pool in self.clear.shares.values()]
        typical_pools = np.einsum("pr,pro->po", shares, word_weights)
        intercept = np.concatenate([part.intercept for part in parts])
        return Model(
            names=np.array(self.clear.features.names),
            bounds=self._bounds,
            feature_weights=np.hstack([part.features for part in parts]),
            word_weights=word_weights,
            word_steps=steps,
            typical_pools=typical_pools,
            typical=intercept + np.einsum("pr,pro->o", shares, words),
        )

    def _components(self, train: Array) -> _Linear:
        """Estimate each of Coh-Metrix's sub-indices from few features, and sum them as it does.

        That carries over to other kinds of text better than a direct fit. Words' weights mend the rest.
        """
        corpus = self.cohmetrix
        train = train[corpus.column("SYNMEDwrd")[train] > 0]  # At 0, Coh-Metrix itself has failed on the text.
        inputs = corpus.features.deviations(*self._bounds)[train]
        names = list(self._recipes[COMPONENTS[0]]["weights"])
        parts = np.column_stack([corpus.column(name)[train] for name in names])
        recipes = np.array([[self._recipes[component]["weights"][name] for component in COMPONENTS] for name in names])
        spread = inputs.std(0).clip(min=1e-9)
        lasso = Lasso(_SPARSITY, precompute=True, tol=1e-3, max_iter=10_000).fit(inputs / spread, parts / parts.std(0))
        weights = (lasso.coef_.T / spread[:, None] * parts.std(0)) @ recipes
        left = np.column_stack([corpus.column(component)[train] for component in COMPONENTS]) - inputs @ weights
        gram = self._component_words.gram[np.ix_(train, train)]
        duals = _best_ridge(_centred(gram), left - left.mean(0))
        return _Linear(weights, self._component_words.word_weights(train, duals), (left - gram @ duals).mean(0))

    def _ease(self, train: Array) -> _Linear:
        inputs = self.clear.features.deviations(*self._bounds)[train]
        # The rated passages are all about as long, so what grows with length cannot be learnt from them.
        usable = np.array(["at all" not in name for name in self.clear.features.names])
        scale = _EASE_FEATURES * usable / usable.sum() / inputs.var(0).clip(min=1e-9)
        gram = (inputs * scale) @ inputs.T + self._ease_words.gram[np.ix_(train, train)]
        ratings = self.clear.column("BT_easiness")[train, None]
        duals = np.linalg.solve(_centred(gram) + _EASE_RIDGE * np.eye(len(train)), ratings - ratings.mean())
        words = self._ease_words.word_weights(train, duals)
        return _Linear((inputs * scale).T @ duals, words, (ratings - gram @ duals).mean(0))


def _best_ridge(gram: Array, targets: Array) -> Array:
    """Dual weights, with the penalty for each target that has the least leave-one-out error."""
    inverses = np.array([np.linalg.inv(gram + ridge * np.eye(len(gram))) for ridge in _RIDGES])
    duals = inverses @ targets
    errors = ((duals / inverses.diagonal(axis1=1, axis2=2)[:, :, None]) ** 2).mean(1)
    best: Array = duals[errors.argmin(0), :, np.arange(targets.shape[1])].T
    return best
