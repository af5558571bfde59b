"""Open estimates of nine Coh-Metrix indices, and of how easy teachers would find a text."""

from ccrl_zoo.readability.calibration import INDICES, Calibration
from ccrl_zoo.readability.scorer import SCORES, score, score_many
from ccrl_zoo.readability.store import SCORER_VERSION

__all__ = ["INDICES", "SCORER_VERSION", "SCORES", "Calibration", "score", "score_many"]
