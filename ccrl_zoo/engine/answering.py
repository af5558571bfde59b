"""Samples answers and scores them, with the work shared between processes and the result known to all."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from torch import Tensor

from ccrl_zoo import judging
from ccrl_zoo.answers import Answer, Prompt, Scores
from ccrl_zoo.engine.drawing import Completion, Request
from ccrl_zoo.engine.encoding import Codec
from ccrl_zoo.engine.packing import Example
from ccrl_zoo.engine.policy import Policy
from ccrl_zoo.engine.team import Team
from ccrl_zoo.plugin import Plugins


@dataclass(frozen=True)
class Question:
    """One prompt's requests. They stay on one process."""

    prompt: Prompt
    requests: Sequence[Request]


@dataclass(frozen=True)
class Answered:
    """In the order of the questions' requests."""

    answers: list[Answer]
    completions: list[Completion]
    examples: list[Example]
    scores: Scores


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name] = self.seconds.get(name, 0.0) + time.perf_counter() - start


@dataclass(frozen=True)
class Answerer:
    policy: Policy
    codec: Codec
    plugins: Plugins
    team: Team

    def answer(self, questions: Sequence[Question], watch: Stopwatch, *, training: bool) -> Answered:
        def work() -> tuple[list[Completion], list[Answer], Scores]:
            asked = [(each.prompt, request) for each in self.team.share(questions) for request in each.requests]
            with watch("seconds_sampling"):
                completions = self.policy.sample([request for _, request in asked])
                answers = [
                    self.codec.answer(prompt, done, self.policy.sampling.max_new_tokens)
                    for (prompt, _), done in zip(asked, completions, strict=True)
                ]
            with watch("seconds_reward"):
                return completions, answers, judging.score(self.plugins.reward, answers) if answers else Scores([])

        shares = self.team.each(work)
        completions = [completion for share in shares for completion in share[0]]
        answers = [answer for share in shares for answer in share[1]]
        with watch("seconds_reward"):
            # Every process shapes every answer, so a shaper's memory is the same in all of them
            scores = judging.shape(self.plugins.shapers, answers, _joined([s[2] for s in shares]), training=training)
        prompts = [request.prompt for question in questions for request in question.requests]
        examples = [Example(prompt, done.tokens) for prompt, done in zip(prompts, completions, strict=True)]
        return Answered(answers, completions, examples, scores)

    def logp(self, policy: Policy, examples: Sequence[Example], group: int = 1) -> list[Tensor]:
        """Each example's token log-probabilities under `policy`."""
        return self.team.joined(lambda: policy.logp(self.team.share(examples, group)))


def _joined(shares: Sequence[Scores]) -> Scores:
    names = dict.fromkeys(name for share in shares for name in share.parts)
    parts = {
        name: [value for share in shares for value in share.parts.get(name, [None] * len(share.values))]
        for name in names
    }
    weights = {name: weight for share in shares for name, weight in share.weights.items()}
    return Scores([value for share in shares for value in share.values], parts, weights)
