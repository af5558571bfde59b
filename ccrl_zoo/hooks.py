"""The plugin contract. A plugin is a dataclass with methods of these names; it needs no base class or decorator.

A method may leave out arguments that it does not use. Hooks that a kind does not list as `required` are optional.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy

from ccrl_zoo.answers import Answer, Scores
from ccrl_zoo.batches import Needs, Outputs, Rollout, Targets

if TYPE_CHECKING:
    from torch import Tensor

PROJECT = "ccrl_zoo"
hook = pluggy.HookspecMarker(PROJECT)(firstresult=True)


class Stateful:
    """Optional for every kind: what a plugin remembers between steps."""

    @hook
    def state_dict(self) -> Mapping[str, Any] | None:
        """What a checkpoint must keep: JSON values, or tensors at the top level."""

    @hook
    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Take back what `state_dict` gave."""


class Algo(Stateful):
    required = ("needs", "targets", "loss")

    @hook
    def needs(self) -> Needs | None:
        """What to sample and compute. The engine does nothing that is not asked for here."""

    @hook
    def targets(self, rollout: Rollout) -> Targets | None:
        """Advantages, returns and the like. Called once a rollout, on all processes' answers, with no gradient."""

    @hook
    def loss(self, rollout: Rollout, targets: Targets, now: Outputs) -> Tensor | None:
        """The [N, T] loss of each token of some of the answers, unreduced.

        The engine masks it, sums over tokens and divides by the step's number of trained answers. A row must depend
        on no other row, so that micro-batches and processes do not change the gradient.
        """


class Reward(Stateful):
    """A class attribute `shapers` may name the shapers that are on by default with this reward."""

    required = ("score",)

    @hook
    def score(self, prompts: Sequence[str], texts: Sequence[str]) -> Scores | Sequence[float] | None:
        """One finite number for each text."""


class Shaper(Stateful):
    required = ("shape",)

    @hook
    def shape(self, answers: Sequence[Answer], scores: Scores, training: bool) -> Scores | None:
        """The scores, adjusted. Shapers run in the order listed, each on all of a step's answers.

        `training` is False in evaluation and scoring, which must leave the shaper's state as it was.
        """


class Metric(Stateful):
    required = ("measure",)

    @hook
    def measure(
        self, groups: Mapping[str, Sequence[str]], answers: Sequence[Answer]
    ) -> Mapping[str, float | None] | None:
        """Named figures for a set of answers; None where one is undefined. `groups` maps a prompt to its texts."""


class Decoder(Stateful):
    required = ("adjust",)

    @hook
    def adjust(self, context: Tensor, logits: Tensor) -> Tensor | None:
        """The [rows, vocabulary] logits of the next token, adjusted. Used in generation, never in training.

        `context` is [rows, length]: each row's prompt and answer so far, padded on the left with -1.
        `logits` may be changed in place.
        """


class Logger(Stateful):
    """Loggers run on the main process only. The run folder's JSON Lines files are written without them."""

    required = ()

    @hook
    def on_start(self, run_dir: Path, config: Mapping[str, Any], step: int) -> None:
        """Training starts, or resumes after `step`."""

    @hook
    def on_step(self, metrics: Mapping[str, Any]) -> None:
        """A step ended; `metrics` is its line of metrics.jsonl."""

    @hook
    def on_evaluation(self, metrics: Mapping[str, Any], samples: Sequence[Mapping[str, Any]]) -> None:
        """An evaluation ended; the arguments are its lines of evaluations.jsonl and samples.jsonl."""

    @hook
    def on_end(self, summary: Mapping[str, Any] | None) -> None:
        """The run is over. `summary` is summary.json, or None if it stopped early."""


KINDS: Mapping[str, type[Algo | Reward | Shaper | Metric | Decoder | Logger]] = {
    "algo": Algo,
    "reward": Reward,
    "shaper": Shaper,
    "metric": Metric,
    "decoder": Decoder,
    "logger": Logger,
}
