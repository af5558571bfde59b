"""The z-score of one index: the paper's baseline."""

from collections.abc import Mapping
from dataclasses import dataclass

from ccrl_zoo.errors import unknown
from ccrl_zoo_plugins.rewards.weighted_indices import WeightedIndices


@dataclass
class Single(WeightedIndices):
    index: str = "RDFRE"
    """Any of the nine."""

    def _weigh(self, correlations: Mapping[str, float]) -> Mapping[str, float]:
        if self.index not in correlations:
            raise unknown("reward.index", self.index, correlations)
        return {self.index: 1.0}
