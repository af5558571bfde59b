"""A weighted sum of installed rewards and Python functions: `reward=sum 'reward.terms=[soft,0.5*mine:brevity]'`."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from omegaconf import MISSING

from ccrl_zoo import judging
from ccrl_zoo.answers import Answer, Scores
from ccrl_zoo.errors import UserError, unknown
from ccrl_zoo.plugin import Plugin


@dataclass
class WeightedSum:
    terms: list[str] = MISSING
    """Each is a reward's name or a function's import path, with `WEIGHT*` in front unless the weight is 1."""
    options: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For the named rewards: +reward.options.single.index=PCNARz"""

    def __post_init__(self) -> None:
        weights = dict(map(_parse, self.terms))
        if not weights or len(weights) < len(self.terms):
            raise UserError("reward.terms must name each of its rewards once: 'reward.terms=[soft,0.5*ease]'")
        for name in self.options.keys() - weights.keys():
            raise unknown("term in reward.options", name, weights)
        self._terms = [(weight, self._create(name)) for name, weight in weights.items()]

    def _create(self, name: str) -> Plugin:
        if ":" in name or "." in name:
            return Plugin("reward", name, Plugin.named("reward", "function", {"path": name}).implementation)
        return Plugin.named("reward", name, self.options.get(name))

    def score(self, prompts: Sequence[str], texts: Sequence[str]) -> Scores:
        answers = [Answer(prompt, text) for prompt, text in zip(prompts, texts, strict=True)]
        values = [0.0] * len(answers)
        parts: dict[str, Sequence[float | None]] = {}
        weights: dict[str, float] = defaultdict(float)
        for weight, reward in self._terms:
            scores = judging.score(reward, answers)
            values = [value + weight * term for value, term in zip(values, scores.values, strict=True)]
            parts[f"term_{reward.name}"] = scores.values
            for name, column in scores.parts.items():
                key = name if parts.get(name, column) == column else f"{reward.name}_{name}"
                parts[key] = column
                if name in scores.weights:
                    weights[key] += weight * scores.weights[name]
        return Scores(values, parts, dict(weights))

    def state_dict(self) -> dict[str, Any]:
        """Flat, because tensors must stay at the top level."""
        return {
            f"{place}/{key}": value
            for place, (_, reward) in enumerate(self._terms)
            for key, value in (reward.hook.state_dict() or {}).items()
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        for place, (_, reward) in enumerate(self._terms):
            prefix = f"{place}/"
            if own := {key.removeprefix(prefix): value for key, value in state.items() if key.startswith(prefix)}:
                reward.hook.load_state_dict(state=own)


def _parse(term: str) -> tuple[str, float]:
    factor, star, name = term.rpartition("*")
    try:
        weight = float(factor) if star else 1.0
    except ValueError:
        weight = math.nan
    if not math.isfinite(weight):
        raise UserError(f"In reward.terms, '{term}' must be a name or WEIGHT*NAME, such as 0.5*soft.")
    return name.strip(), weight
