"""Training from Python, with objects and functions in place of entry points."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from typing import Any

from ccrl_zoo import registry
from ccrl_zoo.answers import Prompt, Scores
from ccrl_zoo.config import DEFAULT_ALGO, DEFAULT_LOGGERS, DEFAULT_METRICS, DEFAULT_REWARD, Config
from ccrl_zoo.errors import UserError
from ccrl_zoo.messages import show_messages
from ccrl_zoo.plugin import Plugin, Plugins, default_shapers
from ccrl_zoo.prompts import with_held_out
from ccrl_zoo.training import Run, run_training

__all__ = ["Run", "train"]


def train(
    algo: object = DEFAULT_ALGO,
    reward: object = DEFAULT_REWARD,
    prompts: Sequence[str | Prompt] | Mapping[str, Any] | None = None,
    *,
    shapers: Sequence[object] | None = None,
    metrics: Sequence[object] = DEFAULT_METRICS,
    loggers: Sequence[object] = DEFAULT_LOGGERS,
    **settings: Any,
) -> Run:
    """Trains a model as the command line does, and returns the finished run.

    A plugin is an installed name or an object with the hooks; a reward may also be a function of (prompts, texts).
    `prompts` is a list of texts, or the `prompts.*` settings. `shapers` defaults to the reward's own.
    `settings` are the command line's keys, with a dict for each section: `seed=1, train={"steps": 20}`.
    `model` may be just a name.
    """
    show_messages()
    settings = {key: fspath(value) if isinstance(value, PathLike) else value for key, value in settings.items()}
    if isinstance(settings.get("model"), str):
        settings["model"] = {"name": settings["model"]}
    if isinstance(prompts, Mapping):
        settings["prompts"] = prompts
    config = registry.instantiate(Config, settings, "the settings")
    rewarder = _plugin("reward", reward)
    plugins = Plugins(
        algo=_plugin("algo", algo),
        reward=rewarder,
        shapers=_plugins("shaper", default_shapers(rewarder.implementation) if shapers is None else shapers),
        metrics=_plugins("metric", metrics),
        loggers=_plugins("logger", loggers),
    )
    own = None if prompts is None or isinstance(prompts, Mapping) else _prompts(prompts)
    return run_training(config, plugins, with_held_out(config.prompts, own))


@dataclass
class _Function:
    function: Callable[[list[str], list[str]], Scores | Sequence[float]]

    def score(self, prompts: list[str], texts: list[str]) -> Scores | Sequence[float]:
        return self.function(prompts, texts)


def _plugin(kind: str, choice: object) -> Plugin:
    if isinstance(choice, str):
        return Plugin.named(kind, choice)
    if isinstance(choice, type):
        raise UserError(f"The {kind} must be an instance: write {choice.__name__}().")
    if kind == "reward" and callable(choice) and not hasattr(choice, "score"):
        return Plugin(kind, getattr(choice, "__name__", "function").strip("<>"), _Function(choice))
    return Plugin(kind, type(choice).__name__.lower(), choice)


def _plugins(kind: str, choices: Sequence[object]) -> list[Plugin]:
    plugins: dict[str, Plugin] = {}
    for number, choice in enumerate([choices] if isinstance(choices, str) else choices):
        plugin = _plugin(kind, choice)
        if plugin.name in plugins:  # saved settings and state are found by name
            plugin.name += f"_{number}"
        plugins[plugin.name] = plugin
    return list(plugins.values())


def _prompts(prompts: Sequence[str | Prompt]) -> list[Prompt]:
    if isinstance(prompts, str) or not len(prompts) or not all(isinstance(each, str | Prompt) for each in prompts):
        raise UserError("prompts must be a list of at least one text or Prompt.")
    return [Prompt(each) if isinstance(each, str) else each for each in prompts]
