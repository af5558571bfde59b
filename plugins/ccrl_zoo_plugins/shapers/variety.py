"""Moves reward away from answers made of stock phrases, such as "X is like a" and "That's what".

A policy collapses onto short phrases long before it repeats whole answers. So this counts runs of three tokens
that the step's other answers have too. Charging for pairs as well drowned the reward in noise.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import fmean

from ccrl_zoo.answers import Answer, Scores
from ccrl_zoo.concepts import masked, topic_of
from ccrl_zoo.config import require_between
from ccrl_zoo.readability.text import tokens
from ccrl_zoo_plugins.metrics.ngrams import ngrams
from ccrl_zoo_plugins.shapers.scale import sharing

_RUN = 3
_STOPS = frozenset(".!?")  # A run may only begin with one. If ending a sentence cost more, sentences would run on.
_NEIGHBOURS = 7  # A phrase costs the chance that one of this many other answers has it, whatever the step's size.


@dataclass
class Variety:
    strength: float = 9.0
    """An answer's share goes with exp(-strength * its phrases' cost / the usual number of phrases)."""

    def __post_init__(self) -> None:
        require_between("The variety shaper's strength", self.strength, 0, 100)

    def shape(self, answers: Sequence[Answer], scores: Scores, training: bool) -> Scores:
        if not training or len(answers) < 2:
            return scores  # so that an answer's score outside training is its own
        phrases = [_phrases(answer) for answer in answers]
        users = Counter(phrase for own in phrases for phrase in own)
        others = len(answers) - 1
        costs = {phrase: 1 - (1 - (count - 1) / others) ** _NEIGHBOURS for phrase, count in users.items()}
        usual = fmean(map(len, phrases))  # Over its own length, an answer could dilute its cost by never finishing.
        stock = [math.fsum(map(costs.__getitem__, own)) / usual for own in phrases]
        measured = replace(scores, parts={**scores.parts, "stock_phrases": stock})
        return sharing(measured, "variety", [math.exp(-self.strength * cost) for cost in stock])


def _phrases(answer: Answer) -> set[tuple[str, ...]]:
    """With one "it" for the subject's name, so that "X is like" and "Y is like" are the same opening."""
    text = masked(answer.text, answer.concept or topic_of(answer.prompt))
    template = [token for token, _ in groupby(tokens(text.lower()))]
    runs = ngrams(["<start>"] * (_RUN - 1) + template, _RUN)
    return {run for run in runs if _STOPS.isdisjoint(run[1:])} or {()}
