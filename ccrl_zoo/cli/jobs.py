"""From Hydra's composed config to a task's typed job."""

from collections.abc import Mapping
from typing import Any, cast

from omegaconf import DictConfig, OmegaConf

from ccrl_zoo import registry
from ccrl_zoo.cli.source import SINGLE, task_module
from ccrl_zoo.config import Config
from ccrl_zoo.hooks import KINDS
from ccrl_zoo.plugin import Plugin, Plugins
from ccrl_zoo.tasks import Job


def build(composed: DictConfig, choices: Mapping[str, Any]) -> Job[Any]:
    values = cast(dict[str, Any], OmegaConf.to_container(composed, resolve=True, enum_to_str=True))
    task = values.pop("task")
    schema = getattr(task_module(task), "Options", None)
    options = registry.instantiate(schema, values.pop(task), f"task '{task}'") if schema else None
    sections = {kind: values.pop(kind, {}) for kind in KINDS}
    config = registry.instantiate(Config, values, "the settings")
    algo, reward = (Plugin.named(kind, choices[kind], sections.pop(kind)) for kind in SINGLE)
    listed = {f"{kind}s": [Plugin.named(kind, *item) for item in chosen.items()] for kind, chosen in sections.items()}
    return Job(config, Plugins(algo, reward, **listed), options)
