"""Fits the model: the components to real Coh-Metrix scores, and `ease` to teachers' ratings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.linear_model import Lasso

from ccrl_zoo.readability.analysis import Analyzer, Batch
from ccrl_zoo.readability.features import LENGTH_BOUND, pools
from ccrl_zoo.readability.model import COMPONENTS, FITTED, Features, Model
from ccrl_zoo.readability.rebuild.sources import POOLED_COLUMNS, Row
from ccrl_zoo.readability.store import Array
from ccrl_zoo.readability.text import sentences


@dataclass(frozen=True)
class _Mix:
    """The prior: how much of a score's variance may come from each source."""

    features: float
    pools: Mapping[str, tuple[float, float]]  # From the words' vectors, and from the words themselves.


_COMPONENT_MIX = _Mix(0.15, {"all": (0.2, 0.8), "content": (0.2, 0.2), "actions": (0.3, 0.2), "fresh": (0.3, 0.1)})
_COMPONENT_RIDGES = (2, 4, 8, 16, 1e6)  # Weaker penalties gain little here, and lose on other kinds of text.
_EASE_MIX = _Mix(0.1, {"all": (0.06, 0.02), "content": (0.02, 0.0), "fresh": (0.1, 0.05)})
_EASE_RIDGES = (0.3,)
_SPARSITY = 0.045
_WORD_STEPS = 100
_MARGIN = 0.5  # How far a score may lie beyond those of all the reference texts.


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
        shape = (len(rows), len(batch.lexicon.words))
        shares = {name: csr_matrix((pool, (batch.text, batch.rows)), shape) for name, pool in pools(batch).items()}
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


class _Kernel:
    """Ridge regression on features, words' shares and their mean vectors, solved over texts instead of words."""

    def __init__(self, corpus: Corpus, inputs: Array, vectors: Array, mix: _Mix) -> None:
        self.inputs, self._shares, self._vectors = inputs, corpus.shares, vectors
        variances = inputs.var(0)
        self._feature_scales = mix.features / inputs.shape[1] / np.where(variances > 0, variances, np.inf)
        self.gram = (inputs * self._feature_scales) @ inputs.T
        self._pool_scales = {}
        for name, amounts in mix.pools.items():
            shares = corpus.shares[name]
            means = shares @ vectors
            grams = np.array([means @ means.T, (shares @ shares.T).toarray()])
            self._pool_scales[name] = np.array(amounts) / [_centred(gram).diagonal().mean() for gram in grams]
            self.gram += np.tensordot(self._pool_scales[name], grams, 1)

    def fit(self, train: Array, targets: Array, ridges: Sequence[float]) -> _Linear:
        gram = self.gram[np.ix_(train, train)]
        duals = _duals(_centred(gram), targets - targets.mean(0), ridges)
        words = np.zeros((len(self._shares), len(self._vectors), duals.shape[1]))
        for pool, (name, shares) in enumerate(self._shares.items()):
            by_vector, by_word = self._pool_scales.get(name, (0, 0))
            pull = (shares[train].T @ duals).astype(np.float32)
            words[pool] = by_vector * (self._vectors @ (self._vectors.T @ pull)) + by_word * pull
        features = (self.inputs[train] * self._feature_scales).T @ duals
        return _Linear(features, words, (targets - gram @ duals).mean(0))


def _centred(gram: Array) -> Array:
    centred: Array = gram - gram.mean(0) - gram.mean(1, keepdims=True) + gram.mean()
    return centred


def _duals(gram: Array, targets: Array, ridges: Sequence[float]) -> Array:
    """Dual weights, with the penalty for each target that has the least leave-one-out error."""
    inverses = np.array([np.linalg.inv(gram + ridge * np.eye(len(gram))) for ridge in ridges])
    duals = inverses @ targets
    errors = ((duals / inverses.diagonal(axis1=1, axis2=2)[:, :, None]) ** 2).mean(1)
    best: Array = duals[errors.argmin(0), :, np.arange(targets.shape[1])].T
    return best


class Fitter:
    """Fits on any subset of the two corpora, so that cross-validation runs the very same code."""

    def __init__(self, cohmetrix: Corpus, clear: Corpus, recipes: Row, vectors: Array) -> None:
        self.cohmetrix, self.clear = cohmetrix, clear
        self._recipes = recipes
        values = np.vstack([cohmetrix.features.values, clear.features.values])
        low, high = np.nanpercentile(values, [0.02, 99.98], axis=0)
        self._bounds = np.array([low, np.nanmean(clear.features.values, 0), high])
        # The rated passages are all about as long, so what grows with length cannot be learnt from them.
        usable = np.array([LENGTH_BOUND not in name for name in clear.features.names])
        self._ease_kernel = _Kernel(clear, clear.features.deviations(*self._bounds) * usable, vectors, _EASE_MIX)
        inputs = cohmetrix.features.deviations(*self._bounds)
        self._component_kernel = _Kernel(cohmetrix, inputs, vectors, _COMPONENT_MIX)

    def fit(self, cohmetrix_texts: Array, clear_texts: Array) -> Model:
        ratings = self.clear.column("BT_easiness")[clear_texts, None]
        parts = (self._components(cohmetrix_texts), self._ease_kernel.fit(clear_texts, ratings, _EASE_RIDGES))
        words = np.concatenate([part.words for part in parts], axis=2)
        steps = np.abs(words).max((0, 1)).clip(min=0.1) / _WORD_STEPS
        word_weights = (words / steps).round().astype(np.int8)
        shares = [np.asarray(pool.mean(0))[0] for pool in self.clear.shares.values()]
        unlimited = Model(
            bounds=self._bounds,
            feature_weights=np.hstack([part.features for part in parts]),
            word_weights=word_weights,
            word_steps=steps,
            typical_words=np.einsum("pr,pro->o", shares, word_weights),
            typical=np.concatenate([part.intercept for part in parts]) + np.einsum("pr,pro->o", shares, words),
            limits=np.array([-np.inf, np.inf]),
        )
        scores = [unlimited.predict(corpus.batch) for corpus in (self.cohmetrix, self.clear)]
        seen = np.hstack([[columns[name] for name in FITTED] for columns in scores])
        return replace(unlimited, limits=np.array([seen.min(1) - _MARGIN, seen.max(1) + _MARGIN]))

    def _components(self, train: Array) -> _Linear:
        """Estimate each of Coh-Metrix's sub-indices from few features, and sum them as it does.

        That carries over to other kinds of text better than a direct fit. The kernel mends the rest.
        """
        corpus = self.cohmetrix
        train = train[corpus.column("SYNMEDwrd")[train] > 0]  # At 0, Coh-Metrix itself has failed on the text.
        inputs = self._component_kernel.inputs[train]
        names = list(self._recipes[COMPONENTS[0]]["weights"])
        parts = np.column_stack([corpus.column(name)[train] for name in names])
        recipes = np.array([[self._recipes[component]["weights"][name] for component in COMPONENTS] for name in names])
        spread = inputs.std(0).clip(min=1e-9)
        reliability = corpus.batch.texts.lengths[train].clip(max=40)  # Few sentences give noisy scores.
        lasso = Lasso(_SPARSITY, precompute=True, tol=1e-3, max_iter=10_000)
        lasso.fit(inputs / spread, parts / parts.std(0), reliability)
        weights = (np.atleast_2d(lasso.coef_).T / spread[:, None] * parts.std(0)) @ recipes
        real = np.column_stack([corpus.column(component)[train] for component in COMPONENTS])
        rest = self._component_kernel.fit(train, real - inputs @ weights, _COMPONENT_RIDGES)
        return replace(rest, features=weights + rest.features)
