"""The text side of a run: prompts, answers and their scores. Nothing here knows about tokens."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self


@dataclass(frozen=True)
class Prompt:
    text: str
    """What rewards see and records keep. For a chat, its last user message."""
    concept: str | None = None
    """What the answer should be about, where that is known."""
    messages: tuple[tuple[str, str], ...] = ()
    """A whole chat as (role, content) pairs. Empty when `text` is the only message."""
    held_out: bool = False
    """Never trained on. A run that has such prompts evaluates on them alone."""


@dataclass(frozen=True)
class Answer:
    prompt: str
    text: str
    concept: str | None = None
    finished: bool = True
    """False when the answer was cut off at the token limit."""
    surprise: float | None = field(default=None, compare=False)
    """The mean of -log p over its tokens, under the policy that sampled it. None for a text that was given."""
    room: float | None = field(default=None, compare=False)
    """The share of the token limit that it left unused. None for a text that was given."""


@dataclass(frozen=True)
class Scores:
    """One score an answer, and the named parts that explain it."""

    values: Sequence[float]
    parts: Mapping[str, Sequence[float | None]] = field(default_factory=dict)
    """Logged as means, and kept with evaluation answers. None where a part cannot be computed."""
    weights: Mapping[str, float] = field(default_factory=dict)
    """Where `values` is a weighted sum of parts, their weights: a shaper can then bound each term."""

    def adjusted(self, name: str, changes: Sequence[float]) -> Self:
        """These scores plus `changes`, which are kept as the part `name`."""
        values = [value + change for value, change in zip(self.values, changes, strict=True)]
        return replace(self, values=values, parts={**self.parts, name: changes})
