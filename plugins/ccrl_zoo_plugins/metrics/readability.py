"""Mean readability scores of the answers that can be scored; length; and the share that name their concept."""

from collections.abc import Sequence
from dataclasses import dataclass

from ccrl_zoo.answers import Answer
from ccrl_zoo.concepts import names
from ccrl_zoo.judging import mean
from ccrl_zoo.readability import INDICES, score_many
from ccrl_zoo.readability.calibration import Calibration
from ccrl_zoo.readability.text import words


@dataclass
class Readability:
    calibration: str | None = None
    """For `soft` and `hard`: a file from task=calibrate. None is the shipped calibration."""

    def __post_init__(self) -> None:
        self._calibration = Calibration.load(self.calibration)

    def measure(self, answers: Sequence[Answer]) -> dict[str, float | None]:
        rows = list(score_many([answer.text for answer in answers], calibration=self._calibration))
        return {
            **{name: mean(row[name] for row in rows) for name in (*INDICES, "soft", "hard", "ease")},
            "scorable": mean(row["soft"] is not None for row in rows),
            "words": mean(len(words(answer.text)) for answer in answers),
            "names_concept": mean(names(answer.text, answer.concept) for answer in answers if answer.concept),
        }
