"""One training step: rollout, reward, update."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from statistics import fmean
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ccrl_zoo import judging
from ccrl_zoo.answers import Prompt
from ccrl_zoo.batches import Needs, Outputs, Rollout, Targets
from ccrl_zoo.config import Config
from ccrl_zoo.engine import assembly
from ccrl_zoo.engine.answering import Answered, Answerer, Question, Stopwatch
from ccrl_zoo.engine.drawing import Request, Stream, entropy
from ccrl_zoo.engine.learner import Learner
from ccrl_zoo.engine.packing import Example, Ids
from ccrl_zoo.engine.policy import answer_mask


@lru_cache(maxsize=2)
def _shuffled(count: int, seed: int, epoch: int) -> NDArray[np.int64]:
    return np.random.default_rng((seed, Stream.PROMPT_ORDER, epoch)).permutation(count)


def prompts_of_step(count: int, groups: int, step: int, seed: int) -> list[int]:
    """Prompts come in shuffled passes. The step alone says where we are, so there is no position to save."""
    positions = range((step - 1) * groups, step * groups)
    return sorted(int(_shuffled(count, seed, position // count)[position % count]) for position in positions)


@dataclass(frozen=True)
class Experience:
    rollout: Rollout
    trained: list[Example]
    figures: dict[str, Any]


@dataclass(frozen=True)
class Stepper:
    config: Config
    needs: Needs
    prompts: Sequence[tuple[Prompt, Ids]]
    learner: Learner
    answerer: Answerer

    def step(self, step: int) -> dict[str, Any]:
        """Trains one step, and returns its line of metrics.jsonl."""
        watch = Stopwatch()
        with watch("seconds"):
            experience = self.experience(step, watch)
            with watch("seconds_update"):
                figures = self._update(experience, step)
        return {"step": step, **experience.figures, **figures, **watch.seconds}

    def experience(self, step: int, watch: Stopwatch) -> Experience:
        questions = self._questions(step)
        answered = self.answerer.answer(questions, watch, training=True)
        requests = [request for question in questions for request in question.requests]
        sampled = [row for row, request in enumerate(requests) if request.seed is not None]
        greedy = {r.prompt: score for r, score in zip(requests, answered.scores.values, strict=True) if r.seed is None}
        examples = [answered.examples[row] for row in sampled]
        trained = assembly.trained_rows(self.needs, len(examples))
        device = self.answerer.team.device
        figures = pad_sequence([torch.from_numpy(answered.completions[row].figures) for row in sampled], True)
        logp, values, q_values = figures.to(device).unbind(-1)
        with watch("seconds_reference"):
            reference = self._reference_logp(examples, trained).to(device) if self._reads_reference else logp
        groups = assembly.Groups(
            mask=answer_mask(examples, logp.shape[1], device),
            scores=logp.new_tensor([answered.scores.values[row] for row in sampled]),
            old=Outputs(logp, values, q_values, torch.zeros_like(logp)),
            reference_logp=reference,
            greedy_scores=logp.new_tensor([greedy.get(question.requests[0].prompt, 0.0) for question in questions]),
        )
        rollout = assembly.assemble(groups, self.needs, self.config.train.kl)
        return Experience(rollout, [examples[row] for row in trained], _describe(answered, sampled))

    def backward(self, experience: Experience, targets: Targets, *, first: bool) -> float:
        """Adds the gradient of this process's share of the answers, and returns its share of the loss."""
        rollout, team = experience.rollout, self.answerer.team
        own = team.share(range(len(experience.trained)), self.needs.samples)
        examples = [experience.trained[row] for row in own]
        total = rollout.scores.new_zeros(())
        for batch, now in self.learner.policy.read(examples, rollout.mask.shape[1], entropy=self.needs.entropy):
            rows = torch.tensor([own[row] for row in batch], device=team.device)
            if first:
                self._take_as_old(rollout, now, rows)
            loss = assembly.loss_of(self.answerer.plugins.algo, rollout, targets, now, rows)
            self.learner.weights.backward(loss)
            total += loss.detach()
        return float(total)

    @property
    def _reads_reference(self) -> bool:
        return self.needs.reads_reference(self.config.train.kl)

    def _questions(self, step: int) -> list[Question]:
        config, size = self.config, self.needs.group
        numbers = prompts_of_step(len(self.prompts), config.rollout.completions // size, step, config.seed)
        questions, decoded = [], set()
        for group, number in enumerate(numbers):
            prompt, ids = self.prompts[number]
            requests = [Request(ids, (config.seed, Stream.TRAINING, step, group * size + i)) for i in range(size)]
            if self.needs.greedy and ids not in decoded:
                decoded.add(ids)
                requests.append(Request(ids, None))
            questions.append(Question(prompt, requests))
        return questions

    def _reference_logp(self, examples: Sequence[Example], trained: Sequence[int]) -> Tensor:
        # Trained answers are packed exactly as the update will pack them, so that equal weights give a KL of exactly 0
        opponents = sorted(set(range(len(examples))) - set(trained))
        found: dict[int, Tensor] = {}
        for rows, group in ((trained, self.needs.samples), (opponents, self.needs.opponents)):
            if rows:
                logps = self.answerer.logp(self.learner.reference, [examples[row] for row in rows], group)
                found.update(zip(rows, logps, strict=True))
        return pad_sequence([found[row] for row in range(len(examples))], True)

    def _take_as_old(self, rollout: Rollout, now: Outputs, rows: Tensor) -> None:
        """The first pass has the sampler's weights, so it is `old` from here on: the first ratio is exactly 1."""
        for name, column in vars(now).items():
            getattr(rollout.old, name)[rows] = column.detach()
        if not self._reads_reference:
            rollout.reference_logp[rows] = now.logp.detach()

    def _update(self, experience: Experience, step: int) -> dict[str, Any]:
        rollout, team = experience.rollout, self.answerer.team
        targets = {
            name: target.clone() for name, target in assembly.targets_of(self.answerer.plugins.algo, rollout).items()
        }
        sampler_logp = rollout.old.logp.clone()
        losses, norms = [], []
        for epoch in range(self.needs.epochs):
            losses.append(sum(team.each(partial(self.backward, experience, targets, first=epoch == 0))))
            norms.append(self.learner.weights.update(step))
        own = list(team.share(range(len(sampler_logp)), self.needs.samples))
        logp = rollout.old.logp[own]
        sums = torch.stack([(logp - rollout.reference_logp[own]).sum(), (logp - sampler_logp[own]).abs().sum()])
        team.sum_in_place([sums])
        return {
            "kl": float(sums[0]) / len(sampler_logp) if self._reads_reference else None,
            "sampler_gap": float(sums[1] / rollout.mask.sum()),
            "loss": fmean(losses),
            "grad_norm": fmean(norms),
        }


def _describe(answered: Answered, sampled: Sequence[int]) -> dict[str, Any]:
    scores = answered.scores
    parts = {f"reward/{name}": judging.mean(column[row] for row in sampled) for name, column in scores.parts.items()}
    completions = [answered.completions[row] for row in sampled]
    return {
        "reward": fmean(scores.values[row] for row in sampled),
        "completions": len(completions),
        "generated_tokens": sum(len(completion.tokens) for completion in completions),
        "cut_off": fmean(not completion.finished for completion in completions),
        "entropy": entropy(completions),
        **parts,
    }
