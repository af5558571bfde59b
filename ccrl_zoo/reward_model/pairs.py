"""Eq. 5 of Cai et al.: each prompt's k best answers against its k worst. And a split that shares no text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from ccrl_zoo.answers import Answer
from ccrl_zoo.errors import UserError, unknown


@dataclass(frozen=True)
class Rated:
    answer: Answer
    score: float

    @property
    def identity(self) -> str:
        """Texts that differ only in spacing or case are one text."""
        return " ".join(self.answer.text.casefold().split())


@dataclass(frozen=True)
class Group:
    """Answers to one prompt. Each of `chosen` is paired with each of `rejected` that scores lower."""

    chosen: Sequence[Rated]
    rejected: Sequence[Rated]

    @property
    def members(self) -> list[Rated]:
        return [*self.chosen, *self.rejected]

    def pairs(self) -> Iterator[tuple[Rated, Rated]]:
        return ((good, bad) for good in self.chosen for bad in self.rejected if good.score > bad.score)


@dataclass(frozen=True)
class Part:
    """One side of a split."""

    answers: Sequence[Rated]
    groups: Sequence[Group]

    def pairs(self) -> Iterator[tuple[Rated, Rated]]:
        return (pair for group in self.groups for pair in group.pairs())


@dataclass(frozen=True)
class Split:
    training: Part
    held_out: Part
    unseen: Part


def extremes(answers: Sequence[Rated], k: int) -> Group:
    """With under 2k answers, the better half against the worse."""
    ranked = sorted(answers, key=lambda rated: rated.score, reverse=True)
    k = min(k, len(ranked) // 2)
    return Group(ranked[:k], ranked[len(ranked) - k :])


def split(answers: Sequence[Rated], k: int, holdout: float, unseen_concept: str | None, seed: int) -> Split:
    """Answers are parted first, at random, and paired afterwards.

    A test set has another number of answers to a prompt, so its k is scaled to take the same share of them.
    """
    unseen = _of_concept(answers, unseen_concept)
    for_testing = dict.fromkeys((rated.identity for rated in unseen), True)
    prompts = _by_prompt(rated for rated in answers if rated.identity not in for_testing)
    random, training, held_out = Random(seed), [], []
    for number, group in enumerate(random.sample(prompts, len(prompts))):
        quota = round(holdout * len(group))
        if quota < 2:  # Too few for a pair, so whole prompts are held out.
            quota = len(group) * (int(holdout * (number + 1)) - int(holdout * number))
        for place, rated in enumerate(random.sample(group, len(group))):
            for_testing.setdefault(rated.identity, place < quota)
        training.append([rated for rated in group if not for_testing[rated.identity]])
        held_out.append([rated for rated in group if for_testing[rated.identity]])
    trained = _part(training, [k] * len(training))
    if not trained.groups:
        raise UserError(
            "There are no pairs to learn from: no prompt has two training answers with different scores.\n"
            "Give many answers to each prompt, as task=generate does with generate.samples=40."
        )
    share = sum(len(group.chosen) for group in trained.groups) / len(trained.answers)
    tests = [
        _part(groups, [max(round(share * len(group)), 1) for group in groups])
        for groups in (held_out, _by_prompt(unseen))
    ]
    return Split(trained, *tests)


def _part(prompts: Sequence[Sequence[Rated]], ks: Sequence[int]) -> Part:
    groups = [group for group in map(extremes, prompts, ks) if any(group.pairs())]
    return Part([rated for answers in prompts for rated in answers], groups)


def _by_prompt(answers: Iterable[Rated]) -> list[list[Rated]]:
    """A text that was given twice to one prompt counts once."""
    prompts: dict[str, dict[str, Rated]] = defaultdict(dict)
    for rated in answers:
        prompts[rated.answer.prompt].setdefault(rated.identity, rated)
    return [list(texts.values()) for texts in prompts.values()]


def _of_concept(answers: Sequence[Rated], concept: str | None) -> list[Rated]:
    if concept is None:
        return []
    concepts = {rated.answer.concept for rated in answers if rated.answer.concept}
    if concept not in concepts:
        raise unknown("train_reward.unseen_concept", concept, sorted(concepts)[:50])
    return [rated for rated in answers if rated.answer.concept == concept]
