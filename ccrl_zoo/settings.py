"""A run's settings as config.yaml stores them, and what a resumed run may change."""

import hashlib
import json
import logging
import platform
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, astuple
from enum import Enum
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ccrl_zoo.answers import Prompt
from ccrl_zoo.config import Config
from ccrl_zoo.errors import UserError
from ccrl_zoo.plugin import Plugins
from ccrl_zoo.readability import SCORER_VERSION

log = logging.getLogger(__name__)

SECTIONS = ("seed", "model", "prompts", "train", "rollout", "eval", "checkpoint")
RECORDS = ("format", "choices", "prompts_sha256", "versions", "hardware")
"""Keys of config.yaml that are facts about the run, not settings."""
LIBRARIES = ("ccrl-zoo", "torch", "transformers", "accelerate", "peft", "hydra-core", "numpy")


def describe(config: Config, plugins: Plugins, prompts: Sequence[Prompt]) -> dict[str, Any]:
    single = {"algo": plugins.algo, "reward": plugins.reward}
    listed = {"shaper": plugins.shapers, "metric": plugins.metrics, "logger": plugins.loggers}
    settings = {
        "choices": {kind: plugin.name for kind, plugin in single.items()}
        | {kind: [plugin.name for plugin in chosen] for kind, chosen in listed.items()},
        **{kind: plugin.options for kind, plugin in single.items()},
        **{kind: {plugin.name: plugin.options for plugin in chosen} for kind, chosen in listed.items()},
        **{key: value for key, value in asdict(config).items() if key in SECTIONS},
        "prompts_sha256": hashlib.sha256(json.dumps([astuple(prompt) for prompt in prompts]).encode()).hexdigest(),
        "versions": {"python": platform.python_version(), "scorer": SCORER_VERSION}
        | {name: version(name) for name in LIBRARIES},
    }
    plain: dict[str, Any] = json.loads(json.dumps(settings, default=_plain))
    return plain


def require_same(stored: Mapping[str, Any], wanted: Mapping[str, Any], path: Path) -> None:
    """Refuses to go on with a run under other settings. Only the number of steps may change."""
    known, now = dict(flattened(stored)), dict(flattened(wanted))
    changes = {key: (was, now[key]) for key, was in known.items() if key in now and was != now[key]}
    lines = {key: f"{key.removeprefix('choices.')} was {was}, now {new}" for key, (was, new) in changes.items()}
    if versions := [line for key, line in lines.items() if key.startswith("versions.")]:
        log.warning("Results may differ from an unbroken run: %s.", "; ".join(versions))
    if "prompts_sha256" in lines:
        lines["prompts_sha256"] = "the prompts are not the same"
    refused = [
        line for key, line in lines.items() if key not in ("train.steps", "format") and not key.startswith("versions.")
    ]
    if refused:
        raise UserError(
            f"{path} holds a run with other settings: {'; '.join(refused)}.\n"
            "A run that goes on may change only train.steps. For new settings, use a new folder."
        )
    if added := [f"{key}={value}" for key, value in now.items() if key not in known]:
        log.warning("Results may differ from an unbroken run, which began without %s.", ", ".join(added))


def flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value under its dotted key."""
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _plain(value: object) -> str:
    if isinstance(value, Enum):
        return value.name
    return str(value) if isinstance(value, Path) else getattr(value, "__qualname__", type(value).__qualname__)
