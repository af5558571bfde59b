"""Z-scores of the nine indices, and the paper's two ways to sum them (Cai et al., Eq. 3 and 4)."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from ccrl_zoo.errors import UserError
from ccrl_zoo.readability.store import DATA, SCORER_VERSION

INDICES = ("PCNARz", "PCTEMPz", "PCCNCz", "PCDCz", "PCREFz", "PCCONNz", "PCSYNz", "CNCCaus", "RDFRE")

_FORMAT = 1
_FEWEST_TEXTS = 3
_REMAKE = "Make a calibration with `ccrl-zoo task=calibrate input=FILE`."


@dataclass(frozen=True)
class IndexStatistics:
    mean: float
    std: float
    correlation: float  # With Flesch reading ease: the index's weight in `soft`.


@dataclass(frozen=True)
class Calibration:
    """How each index is distributed over a set of texts."""

    indices: Mapping[str, IndexStatistics]

    @classmethod
    def load(cls, path: str | Path | None = None) -> "Calibration":
        """Read a saved calibration, or the shipped one if `path` is None."""
        if path is None:
            return _shipped()
        try:
            saved = json.loads(Path(path).expanduser().read_bytes())
        except OSError as error:
            raise UserError(f"Cannot read the calibration {path}: {error.strerror}.\n{_REMAKE}") from error
        except ValueError as error:
            raise UserError(f"The calibration {path} is not JSON: {error}.\n{_REMAKE}") from error
        if not isinstance(saved, dict) or saved.get("version") != _FORMAT:
            raise UserError(f'{path} is not a calibration with "version": {_FORMAT}.\n{_REMAKE}')
        return cls({index: _statistics(saved.get(index), index, path) for index in INDICES})

    def save(self, path: str | Path) -> None:
        indices = {index: asdict(statistics) for index, statistics in self.indices.items()}
        saved = {"version": _FORMAT, "scorer_version": SCORER_VERSION, **indices}
        Path(path).write_text(json.dumps(saved, indent=2) + "\n")

    @classmethod
    def fit(cls, rows: Iterable[Mapping[str, float | None]]) -> "Calibration":
        """Means, sample deviations and Pearson's r with RDFRE, over the rows that have all nine."""
        scores = np.fromiter(([row[index] for index in INDICES] for row in rows), (float, len(INDICES)))
        scores = scores[np.isfinite(scores).all(1)]
        if len(scores) < _FEWEST_TEXTS:
            raise UserError(
                f"A calibration needs at least {_FEWEST_TEXTS} texts that can be scored, and got {len(scores)}.\n"
                "Give it English texts like those it will be used on; a few hundred are best."
            )
        if constant := [index for index, spread in zip(INDICES, np.ptp(scores, axis=0), strict=True) if not spread]:
            raise UserError(
                f"Cannot calibrate {', '.join(constant)}: the same value in all {len(scores)} texts.\n"
                "Give it more texts, or more varied ones."
            )
        correlations = np.corrcoef(scores.T)[INDICES.index("RDFRE")]
        columns = np.column_stack([scores.mean(0), scores.std(0, ddof=1), correlations]).tolist()
        return cls({index: IndexStatistics(*column) for index, column in zip(INDICES, columns, strict=True)})

    def z(self, scores: Mapping[str, float | None]) -> dict[str, float]:
        """The nine indices of a scored text, in deviations from the mean."""
        z = {}
        for index, statistics in self.indices.items():
            value = scores[index]
            if value is None:
                raise ValueError(f"{index} is None: a text that could not be scored has no z-scores")
            z[index] = (value - statistics.mean) / statistics.std
        return z

    def soft(self, z: Mapping[str, float]) -> float:
        """Eq. 3: the z-scores, each weighted by its correlation with Flesch."""
        return sum(statistics.correlation * z[index] for index, statistics in self.indices.items())

    def hard(self, z: Mapping[str, float], threshold: float = 0.0) -> float:
        """Eq. 4: the sum of the z-scores whose correlation with Flesch exceeds `threshold`."""
        return sum((z[index] for index, stats in self.indices.items() if stats.correlation > threshold), 0.0)


@cache
def _shipped() -> Calibration:
    return Calibration.load(DATA / "calibration.json")


def _statistics(entry: object, index: str, path: str | Path) -> IndexStatistics:
    names = [field.name for field in fields(IndexStatistics)]
    values = [entry.get(name) if isinstance(entry, dict) else None for name in names]
    numbers = [value for value in values if isinstance(value, int | float) and math.isfinite(value)]
    if len(numbers) < len(names):
        raise UserError(f"In the calibration {path}, {index} needs a number for each of {', '.join(names)}.\n{_REMAKE}")
    statistics = IndexStatistics(*numbers)
    if statistics.std <= 0:
        raise UserError(f"In the calibration {path}, the std of {index} is {statistics.std}; it must be above 0.")
    return statistics
