"""What the readability rewards share: each is a weighted sum of z-scores, and brings the guards."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from ccrl_zoo.answers import Scores
from ccrl_zoo.readability import INDICES, score_many
from ccrl_zoo.readability.calibration import Calibration
from ccrl_zoo_plugins.shapers.scale import total

GUARDS = ("clip", "contrast", "relevance", "finish", "headroom", "length", "prose", "variety", "entropy")
Row = Mapping[str, float | None]


def weighted(rows: Sequence[Row], terms: Sequence[Row], weights: Mapping[str, float]) -> Scores:
    """Each text's weighted terms as its reward, with its readability scores and its terms as the parts."""
    merged = [{**row, **term} for row, term in zip(rows, terms, strict=True)]
    parts = {name: [row[name] for row in merged] for name in (merged[0] if merged else weights)}
    return Scores([total(weights, term) for term in terms], parts, weights)


@dataclass
class WeightedIndices(ABC):
    calibration: str | None = None
    """A file from task=calibrate. None is the shipped calibration."""

    shapers: ClassVar[tuple[str, ...]] = GUARDS

    def __post_init__(self) -> None:
        self._calibration = Calibration.load(self.calibration)
        correlations = {index: statistics.correlation for index, statistics in self._calibration.indices.items()}
        self._weights = self._weigh(correlations)

    @abstractmethod
    def _weigh(self, correlations: Mapping[str, float]) -> Mapping[str, float]:
        """The weight of each index that counts, given every index's correlation with Flesch."""

    def score(self, texts: Sequence[str]) -> Scores:
        rows = list(score_many(texts, calibration=self._calibration))
        weights = {f"z_{index}": weight for index, weight in self._weights.items()}
        return weighted(rows, [self._terms(row) for row in rows], weights)

    def _terms(self, row: Row) -> Row:
        z = {} if any(row[index] is None for index in INDICES) else self._calibration.z(row)
        return {f"z_{index}": z.get(index) for index in self._weights}
