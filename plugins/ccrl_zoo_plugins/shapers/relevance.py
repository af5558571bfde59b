"""Charges an answer for leaving its subject: the concept where that is known, else the prompt's topic.

The encoder sees the answer's content words, once each and without the subject's name, so neither dropping the name
into a story nor repeating a keyword earns anything. Naming the subject is paid for apart.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

from ccrl_zoo.answers import Answer, Scores
from ccrl_zoo.concepts import content_without, names, share_named, topic_of
from ccrl_zoo.config import require_between
from ccrl_zoo_plugins.shapers.scale import keeping

if TYPE_CHECKING:
    from torch import Tensor

_WIDTH = 0.03  # Of the step at `threshold`.
_SLOPE = 0.2  # From the step up to `enough`, where ordinary answers lie.


@dataclass
class Relevance:
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    """A sentence encoder: a hub id or a folder."""
    threshold: float = 0.16
    """The similarity that parts other subjects from this one: an answer here keeps about half of its reward."""
    enough: float = 0.33
    """Similarity beyond this earns nothing more. Most untrained answers reach it; more would pay for jargon."""
    unnamed: float = 0.3
    """The share of its reward that an answer loses for not naming the subject."""

    def __post_init__(self) -> None:
        require_between("The relevance shaper's threshold", self.threshold, -1, 1)
        require_between("The relevance shaper's enough", self.enough, self.threshold, 1)
        require_between("The relevance shaper's unnamed", self.unnamed, 0, 1)

    def shape(self, answers: Sequence[Answer], scores: Scores) -> Scores:
        similarities = [self._similarity(answer) for answer in answers]
        shares = [
            self._rise(similarity) / self._rise(self.enough) * (1 - self.unnamed * (1 - _naming(answer)))
            for answer, similarity in zip(answers, similarities, strict=True)
        ]
        return keeping(replace(scores, parts={**scores.parts, "similarity": similarities}), "relevance", shares)

    def _similarity(self, answer: Answer) -> float:
        subject = answer.concept or topic_of(answer.prompt)
        target = _embed(self.model, f"Explain how {subject} works.")  # Parts stories off better than the bare name.
        content = " ".join(content_without(answer.text, subject))
        return float(_embed(self.model, content) @ target) if content else 0.0

    def _rise(self, similarity: float) -> float:
        capped = min(similarity, self.enough)
        return (1 - _SLOPE * (self.enough - capped)) / (1 + math.exp((self.threshold - capped) / _WIDTH))


@lru_cache(maxsize=512)
def _embed(model: str, text: str) -> Tensor:
    from ccrl_zoo.embedding import load_embedder

    return load_embedder(model, "shaper.relevance.model").embed([text])[0]


def _naming(answer: Answer) -> float:
    if answer.concept is None:
        return share_named(answer.text, topic_of(answer.prompt))
    return 1.0 if names(answer.text, answer.concept) else share_named(answer.text, answer.concept) / 2
