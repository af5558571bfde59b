"""Shows plugins, tasks and a resumed run's settings to Hydra as config groups. Only what is chosen is imported."""

import builtins
import pkgutil
from importlib import import_module
from pathlib import Path
from types import ModuleType

from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import DictConfig, OmegaConf, open_dict

from ccrl_zoo import registry, tasks
from ccrl_zoo.config import DEFAULT_ALGO, DEFAULT_LOGGERS, DEFAULT_METRICS, DEFAULT_REWARD, Config
from ccrl_zoo.hooks import KINDS
from ccrl_zoo.plugin import default_shapers

SINGLE = ("algo", "reward")
"""Kinds of which a run has exactly one. The others are chosen by list."""
SAVED = "saved"
"""The group that holds a resumed run's settings. Its option is the run's path in hexadecimal."""


def task_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(tasks.__path__)]


def task_module(name: str) -> ModuleType:
    return import_module(f"{tasks.__name__}.{name}")


class ZooSource(ConfigSource):
    @staticmethod
    def scheme() -> str:
        return "zoo"

    def available(self) -> bool:
        return True

    def is_group(self, config_path: str) -> bool:
        return config_path in ("", "task", SAVED, *KINDS)

    def is_config(self, config_path: str) -> bool:
        group, name = _split(config_path)
        if group == SAVED:
            return name.startswith("x")
        return name in options_of(group) if group else name == "schema"

    def list(self, config_path: str, results_filter: ObjectType | None) -> builtins.list[str]:
        if not config_path:
            return [] if results_filter is ObjectType.CONFIG else ["task", *KINDS]
        return [] if results_filter is ObjectType.GROUP else options_of(config_path)

    def load_config(self, config_path: str) -> ConfigResult:
        group, name = _split(config_path)
        package = "_global_"
        if group in KINDS:
            config, package = _plugin(group, name), group if group in SINGLE else f"{group}.{name}"
        else:
            config = {"": _schema, "task": _task, SAVED: _saved}[group](name)
        return ConfigResult(self.provider, self.full_path(), config, {"package": package})


class ZooSearchPath(SearchPathPlugin):
    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        search_path.append("ccrl_zoo", "zoo://")


def register() -> None:
    for plugin in (ZooSource, ZooSearchPath):
        Plugins.instance().register(plugin)


def _split(config_path: str) -> tuple[str, str]:
    group, _, name = config_path.removesuffix(".yaml").rpartition("/")
    return group, name


def options_of(group: str) -> list[str]:
    return task_names() if group == "task" else list(registry.installed(group)) if group in KINDS else []


def _schema(_: str) -> DictConfig:
    choices = {
        "task": "train",
        "algo": DEFAULT_ALGO,
        "shaper": [],  # before the reward, which may bring its own
        "reward": DEFAULT_REWARD,
        "metric": list(DEFAULT_METRICS),
        "decoder": [],
        "logger": list(DEFAULT_LOGGERS),
    }
    # The sections are typed; the root is not, so that plugins and tasks can add their own
    return OmegaConf.create({"defaults": ["_self_", *({k: v} for k, v in choices.items())], **vars(Config())})


def _task(name: str) -> DictConfig:
    module = task_module(name)
    options = {name: module.Options} if hasattr(module, "Options") else {}
    return OmegaConf.create({"task": name, **getattr(module, "DEFAULTS", {}), **options})


def _plugin(kind: str, name: str) -> DictConfig:
    config = registry.schema(kind, name)
    if kind == "reward":
        with open_dict(config):
            config.defaults = [
                "_self_",
                {"override /shaper@_global_.shaper": list(default_shapers(registry.load(kind, name)))},
            ]
    return config


def _saved(name: str) -> DictConfig:
    from ccrl_zoo import run_folder, settings

    stored = run_folder.read_settings(Path(bytes.fromhex(name.removeprefix("x")).decode()))
    defaults = ["_self_", *({f"override /{kind}": choice} for kind, choice in stored["choices"].items())]
    values = {key: value for key, value in stored.items() if key not in settings.RECORDS}
    return OmegaConf.create({"defaults": defaults, **registry.literal(values)})
