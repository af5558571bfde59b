"""Whether an answer still shows what it is about once the concept's name is hidden. No reward uses this encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from ccrl_zoo.answers import Answer
from ccrl_zoo.concepts import masked
from ccrl_zoo.config import require_between
from ccrl_zoo.judging import spread


@dataclass
class Recognition:
    model: str = "sentence-transformers/all-mpnet-base-v2"
    """A sentence encoder: a hub id or a folder."""
    answers: int = 256
    """At most this many are judged, evenly spread: the encoder is slow."""

    def __post_init__(self) -> None:
        require_between("The recognition metric's answers", self.answers, 1)

    def measure(self, answers: Sequence[Answer]) -> dict[str, float | None]:
        """The share of masked answers that lie nearer to their own concept than to any other of these answers'."""
        known = [(answer.text, answer.concept) for answer in answers if answer.concept]
        concepts = list(dict.fromkeys(concept for _, concept in known))
        if len(concepts) < 2:
            return {"recognised": None}
        from ccrl_zoo.embedding import load_embedder

        known = spread(known, self.answers)
        embedder = load_embedder(self.model, "metric.recognition.model")
        similarities = embedder.embed([masked(text, concept) for text, concept in known]) @ embedder.embed(concepts).T
        nearest = similarities.argmax(1).tolist()
        return {"recognised": fmean(concepts[row] == own for row, (_, own) in zip(nearest, known, strict=True))}
