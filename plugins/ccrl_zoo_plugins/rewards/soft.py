"""The soft reward (Cai et al., Eq. 3): every index's z-score, weighted by its correlation with Flesch."""

from collections.abc import Mapping
from dataclasses import dataclass

from ccrl_zoo_plugins.rewards.weighted_indices import WeightedIndices


@dataclass
class Soft(WeightedIndices):
    def _weigh(self, correlations: Mapping[str, float]) -> Mapping[str, float]:
        return correlations
