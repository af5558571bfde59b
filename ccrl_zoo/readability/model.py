"""The fitted model: from a tagged batch to the nine indices and `ease`."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ccrl_zoo.readability.analysis import Batch
from ccrl_zoo.readability.cohesion import pair_features
from ccrl_zoo.readability.features import flesch, pools, word_features
from ccrl_zoo.readability.store import DATA, Array, load_arrays

COMPONENTS = ("PCNARz", "PCTEMPz", "PCCNCz", "PCDCz", "PCREFz", "PCCONNz", "PCSYNz")
FITTED = (*COMPONENTS, "ease")

# A text with less evidence is scored as if average text made up the difference.
_FULL_WORDS = 50
_FULL_PAIRS = 4


@dataclass(frozen=True)
class Features:
    names: list[str]
    values: Array  # [texts, features]; NaN where there is nothing to measure
    evidence: Array  # [texts, features], from 0 to 1

    @classmethod
    def of(cls, batch: Batch) -> "Features":
        with np.errstate(invalid="ignore", divide="ignore"):
            of_words, of_pairs = word_features(batch), pair_features(batch)
        values = np.array([*of_words.values(), *of_pairs.values()]).T
        evidence = np.ones_like(values)
        evidence[:, len(of_words) :] = ((batch.texts.lengths[:, None] - 1) / _FULL_PAIRS).clip(max=1)
        return cls([*of_words, *of_pairs], values, evidence)

    def deviations(self, low: Array, typical: Array, high: Array) -> Array:
        """Distances from the typical text, kept within the range that the fit saw."""
        deviations: Array = np.nan_to_num(self.values.clip(low, high) - typical) * self.evidence
        return deviations


@dataclass(frozen=True)
class Model:
    """Linear in the features and in the share of each word in each pool."""

    bounds: Array  # [3, features]: lowest, typical, highest
    feature_weights: Array  # [features, fitted]
    word_weights: Array  # [pools, rows, fitted], in `word_steps`
    word_steps: Array  # [fitted]
    typical_words: Array  # [fitted], in `word_steps`
    typical: Array  # [fitted]
    limits: Array  # [2, fitted]: lowest, highest

    @classmethod
    def load(cls, folder: Path) -> "Model":
        return cls(**load_arrays(folder / "model.npz"))

    def predict(self, batch: Batch, full_words: int = _FULL_WORDS) -> dict[str, Array]:
        """The nine indices and `ease`, by name, with a value for each text."""
        features = Features.of(batch)
        deviations = features.deviations(*self.bounds)
        # Not a matrix product, whose rounding would depend on the size of the batch.
        effect = (deviations[:, :, None] * self.feature_weights).sum(1) + self._word_effect(batch)
        evidence = (batch.words / full_words).clip(max=1)
        fitted = (self.typical + evidence[:, None] * effect).clip(*self.limits)
        column = features.names.index("CNCCaus")
        causal = evidence * features.values[:, column] + (1 - evidence) * self.bounds[1, column]
        return dict(zip(FITTED, fitted.T, strict=True)) | {"CNCCaus": causal, "RDFRE": flesch(batch)}

    def _word_effect(self, batch: Batch) -> Array:
        weights = self.word_weights.take(batch.rows, axis=1)
        by_token = sum(shares * pool.T for shares, pool in zip(pools(batch).values(), weights, strict=True))
        effect: Array = (batch.total(np.asarray(by_token)).T - self.typical_words) * self.word_steps
        return effect


@cache
def shipped_model() -> Model:
    return Model.load(DATA)
