"""Samples and measures answers without training on them. Every evaluation of a seed draws the same random numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import torch

from ccrl_zoo import judging
from ccrl_zoo.answers import Prompt
from ccrl_zoo.config import Config
from ccrl_zoo.engine.answering import Answerer, Question, Stopwatch
from ccrl_zoo.engine.drawing import Request, Stream, entropy
from ccrl_zoo.engine.packing import Ids
from ccrl_zoo.engine.policy import Policy


@dataclass(frozen=True)
class Evaluation:
    figures: dict[str, Any]
    samples: list[dict[str, Any]]


def evaluate(
    step: int, config: Config, prompts: Sequence[tuple[Prompt, Ids]], answerer: Answerer, reference: Policy
) -> Evaluation:
    watch = Stopwatch()
    with watch("seconds"):
        answered = answerer.answer(_questions(config, prompts), Stopwatch(), training=False)
        start = torch.cat(answerer.logp(reference, answered.examples))
        now = torch.cat(answerer.logp(answerer.policy, answered.examples)) if step else start
        measured = answerer.team.from_main(lambda: judging.measure(answerer.plugins.metrics, answered.answers))
    answers, scores = answered.answers, answered.scores
    figures = {
        "step": step,
        "samples_per_prompt": config.eval.samples,
        "reward": fmean(scores.values),
        "kl": float((now - start).sum()) / len(answers),
        "entropy": entropy(answered.completions),
        "start_logp": float(start.mean()),
        "finished": fmean(answer.finished for answer in answers),
        "tokens": len(start) / len(answers),
        **measured,
        **watch.seconds,
    }
    return Evaluation(figures, [{"step": step, **row} for row in judging.records(answers, scores)])


def _questions(config: Config, prompts: Sequence[tuple[Prompt, Ids]]) -> list[Question]:
    # Each distinct prompt once, so that all have the same number of answers: diversity drifts with that number
    spread = judging.spread(list(dict(prompts).items()), config.eval.prompts)
    return [
        Question(
            prompt, [Request(ids, (config.seed, Stream.EVALUATION, number, i)) for i in range(config.eval.samples)]
        )
        for number, (prompt, ids) in enumerate(spread)
    ]
