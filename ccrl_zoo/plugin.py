"""Plugins as a run holds them: checked against their hooks, and called through pluggy."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from difflib import get_close_matches
from enum import Enum
from typing import Any

import pluggy

from ccrl_zoo import registry
from ccrl_zoo.errors import UserError
from ccrl_zoo.hooks import KINDS, PROJECT


class _ByName(pluggy.PluginManager):
    """Matches hooks by name, so that a forgotten decorator cannot switch one off."""

    def parse_hookimpl_opts(self, plugin: object, name: str) -> Any:
        return {} if name in vars(self.hook) else None


class Plugin:
    """One plugin object under its name. Each has a manager of its own, so runs share no state."""

    def __init__(self, kind: str, name: str, implementation: object) -> None:
        self.kind, self.name, self.implementation = kind, name, implementation
        manager = _ByName(PROJECT)
        manager.add_hookspecs(KINDS[kind])
        self.hook = manager.hook
        self._check_names()
        try:
            manager.register(implementation, name)
        except pluggy.PluginValidationError as error:
            raise UserError(f"The {self} has a hook with a wrong signature.\n{error}") from error

    @classmethod
    def named(cls, kind: str, name: str, options: Mapping[str, Any] | None = None) -> "Plugin":
        return cls(kind, name, registry.create(kind, name, options))

    def __str__(self) -> str:
        return f"{self.kind} '{self.name}'"

    @property
    def options(self) -> dict[str, Any]:
        """The plugin's dataclass fields, as a saved config holds them."""
        if not is_dataclass(self.implementation):
            return {}
        values = {field.name: getattr(self.implementation, field.name) for field in fields(self.implementation)}
        return {name: value.name if isinstance(value, Enum) else value for name, value in values.items()}

    def _check_names(self) -> None:
        methods = [name for name, _ in inspect.getmembers(type(self.implementation), inspect.isroutine)]
        absent = [name for name in vars(self.hook) if name not in methods]
        for name in methods:
            if name in vars(self.hook) or name.startswith("_"):
                continue
            if near := get_close_matches(name, absent, n=1, cutoff=0.8):
                raise UserError(f"The {self} has a method '{name}'. Did you mean the hook '{near[0]}'?")
        if missing := [name for name in KINDS[self.kind].required if name in absent]:
            raise UserError(f"The {self} lacks the hook{'s' * (len(missing) > 1)} {', '.join(missing)}.")


@dataclass(frozen=True)
class Plugins:
    """Everything that one command chose."""

    algo: Plugin
    reward: Plugin
    shapers: Sequence[Plugin] = ()
    metrics: Sequence[Plugin] = ()
    decoders: Sequence[Plugin] = ()
    loggers: Sequence[Plugin] = ()

    def __iter__(self) -> Iterator[Plugin]:
        return iter((self.algo, self.reward, *self.shapers, *self.metrics, *self.decoders, *self.loggers))


def default_shapers(reward: object) -> tuple[str, ...]:
    """The shapers that a reward class or object brings."""
    return tuple(getattr(reward, "shapers", ()))
