"""Charges an answer for leaving its subject: the concept where that is known, else the prompt's topic.

The subject's name is hidden from the encoder, so dropping it into a story earns nothing. Naming it is paid for apart.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ccrl_zoo.answers import Answer, Scores
from ccrl_zoo.concepts import content_without, names, share_named, topic_of
from ccrl_zoo.config import require_between
from ccrl_zoo_plugins.shapers.scale import keeping


@dataclass
class Relevance:
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    """A sentence encoder: a hub id or a folder."""
    enough: float = 0.4
    """Similarity beyond this earns nothing more."""
    unnamed: float = 0.15
    """The share of its reward that an answer loses for not naming the subject."""

    def __post_init__(self) -> None:
        require_between("The relevance shaper's enough", self.enough, 0.01, 1)
        require_between("The relevance shaper's unnamed", self.unnamed, 0, 1)

    def shape(self, answers: Sequence[Answer], scores: Scores) -> Scores:
        similarities = self._similarities(answers)
        shares = [
            self._on_subject(similarity) * (1 - self.unnamed * (1 - _naming(answer)))
            for answer, similarity in zip(answers, similarities, strict=True)
        ]
        return keeping(replace(scores, parts={**scores.parts, "similarity": similarities}), "relevance", shares)

    def _similarities(self, answers: Sequence[Answer]) -> list[float]:
        from ccrl_zoo.embedding import load_embedder

        embedder = load_embedder(self.model)
        subjects = [answer.concept or topic_of(answer.prompt) for answer in answers]
        distinct = list(dict.fromkeys(subjects))
        targets = dict(zip(distinct, embedder.embed(distinct), strict=True))
        contents = [" ".join(content_without(a.text, subject)) for a, subject in zip(answers, subjects, strict=True)]
        return [
            float(embedder.embed([content])[0] @ targets[subject]) if content else 0.0
            for content, subject in zip(contents, subjects, strict=True)
        ]

    def _on_subject(self, similarity: float) -> float:
        """Gentle just under `enough`, where ordinary answers lie, and steep near zero."""
        shortfall = max(1 - similarity / self.enough, 0.0)
        return math.exp(-0.3 * shortfall - 2.5 * shortfall**4)


def _naming(answer: Answer) -> float:
    if answer.concept is None:
        return share_named(answer.text, topic_of(answer.prompt))
    return 1.0 if names(answer.text, answer.concept) else share_named(answer.text, answer.concept) / 2
