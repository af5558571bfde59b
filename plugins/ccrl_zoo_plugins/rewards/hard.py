"""The hard reward (Cai et al., Eq. 4): the sum of the z-scores whose correlation with Flesch exceeds a threshold."""

from collections.abc import Mapping
from dataclasses import dataclass

from ccrl_zoo.errors import UserError
from ccrl_zoo_plugins.rewards.weighted_indices import WeightedIndices


@dataclass
class Hard(WeightedIndices):
    threshold: float = 0.0

    def _weigh(self, correlations: Mapping[str, float]) -> Mapping[str, float]:
        weights = {index: 1.0 for index, correlation in correlations.items() if correlation > self.threshold}
        if not weights:
            raise UserError(f"No index has a correlation above reward.threshold={self.threshold}. Choose one below 1.")
        return weights
