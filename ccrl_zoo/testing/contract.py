"""Trains a tiny model a few ways that must all agree, and says which rule an algorithm breaks."""

import copy
import math
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from torch import Tensor
from torch.nn.functional import pad

from ccrl_zoo import api
from ccrl_zoo.batches import Needs, Outputs, Rollout, Targets
from ccrl_zoo.engine.assembly import needs_of
from ccrl_zoo.plugin import Plugin
from ccrl_zoo.testing.tiny import PROMPTS, goodness, save_tiny_model

STEPS = 3
EXTRA = 3
"""Columns of padding that must change nothing."""


def check_algorithm(algo: object) -> None:
    """Raises AssertionError, naming the cause, if `algo` breaks the contract. `algo` itself is left untouched."""
    plugin = Plugin("algo", type(algo).__name__, algo)
    completions = max(3, 12 // needs_of(plugin).group) * needs_of(plugin).group
    with TemporaryDirectory() as temporary:
        root = Path(temporary)
        model = {"name": save_tiny_model(root / "model"), "precision": "fp32"}

        def train(subject: object, name: str, *, resume: bool = False, **changes: Any) -> list[dict[str, Any]]:
            settings: dict[str, Any] = {
                "resume" if resume else "run_dir": root / name,
                "model": model,
                "train": {"steps": STEPS, "lr": 1e-4, **changes},
                "rollout": {"completions": completions, "max_new_tokens": 12},
                "eval": {"samples": 0},
            }
            return api.train(copy.deepcopy(subject), goodness, PROMPTS, metrics=[], loggers=[], **settings).metrics

        whole = train(algo, "whole")
        if not any(step["grad_norm"] > 0 for step in whole):
            raise AssertionError(f"The {plugin} never gives a gradient.")
        _require_same(
            whole,
            train(algo, "split", micro_batch_tokens=1),
            f"Micro-batches change the {plugin}. In loss(), a row must not depend on other rows or on how many there "
            "are: compute means and deviations in targets().",
        )
        _require_same(
            whole,
            train(_Padded(algo), "padded"),
            f"Padding changes the {plugin}. Use rollout.mask, not the width of a tensor or its last column.",
        )
        train(algo, "resumed", steps=1)
        _require_same(
            whole,
            train(algo, "resumed", resume=True),
            f"Resuming changes the {plugin}. Keep what it remembers in state_dict() and load_state_dict().",
        )


def _require_same(expected: list[dict[str, Any]], found: list[dict[str, Any]], cause: str) -> None:
    for one, other in zip(expected, found, strict=True):
        for key in ("loss", "grad_norm"):
            if not math.isclose(one[key], other[key], rel_tol=1e-3, abs_tol=1e-4):
                raise AssertionError(f"{cause}\nAt step {one['step']}, {key} is {other[key]:.6g}, not {one[key]:.6g}.")


@dataclass
class _Padded:
    """Shows an algorithm the same answers in wider tensors."""

    algo: object

    def needs(self) -> Needs:
        return needs_of(self._plugin())

    def targets(self, rollout: Rollout) -> Any:
        return self._plugin().hook.targets(rollout=_wider_rollout(rollout))

    def loss(self, rollout: Rollout, targets: Targets, now: Outputs) -> Any:
        return self._plugin().hook.loss(rollout=_wider_rollout(rollout), targets=targets, now=_wider_outputs(now))[
            :, :-EXTRA
        ]

    def _plugin(self) -> Plugin:
        return Plugin("algo", "padded", self.algo)


def _wider(tensor: Tensor) -> Tensor:
    return pad(tensor, (0, EXTRA))


def _wider_outputs(outputs: Outputs) -> Outputs:
    return Outputs(*map(_wider, vars(outputs).values()))


def _wider_rollout(rollout: Rollout) -> Rollout:
    tensors: dict[str, Any] = {name: _wider(getattr(rollout, name)) for name in ("mask", "rewards", "reference_logp")}
    return replace(rollout, old=_wider_outputs(rollout.old), **tensors)
