"""Finds plugins by their entry points. Only a plugin that is asked for is imported."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from omegaconf import DictConfig, MissingMandatoryValue, OmegaConf
from omegaconf.errors import ConfigKeyError, OmegaConfBaseException

from ccrl_zoo.errors import UserError, unknown
from ccrl_zoo.hooks import PROJECT

_entry_points = cache(entry_points)  # Hydra asks hundreds of times; each scan reads every installed package


@cache
def installed(kind: str) -> dict[str, list[EntryPoint]]:
    """Every name of this kind, with the entry points that claim it."""
    claims = defaultdict(list)
    for point in _entry_points().select(group=f"{PROJECT}.{kind}"):
        claims[point.name].append(point)
    return dict(sorted(claims.items()))


def package_of(point: EntryPoint) -> str:
    return f"{point.dist.name} {point.dist.version}" if point.dist else point.module


def load(kind: str, name: str) -> type:
    """The dataclass behind `kind=name`."""
    claims = installed(kind)
    if name not in claims:
        raise unknown(kind, name, claims)
    point, *rivals = claims[name]
    if rivals:
        packages = " and ".join(sorted(package_of(claim) for claim in claims[name]))
        raise UserError(f"The {kind} '{name}' is claimed by {packages}.\nUninstall one, or rename its entry point.")
    label = f"The {kind} '{name}' from {package_of(point)}"
    try:
        plugin = point.load()
    except Exception as error:
        raise UserError(f"{label} cannot be imported: {type(error).__name__}: {error}") from error
    if not (isinstance(plugin, type) and is_dataclass(plugin)):
        raise UserError(f"{label} must be a dataclass: its fields are its options.")
    return plugin


def literal(value: Any) -> Any:
    """`value` with every `${` escaped, so that OmegaConf takes text as text."""
    if isinstance(value, dict):
        return {key: literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [literal(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def schema(kind: str, name: str) -> DictConfig:
    """The options of `kind=name`, typed and with their defaults."""
    try:
        config: DictConfig = OmegaConf.structured(load(kind, name))
    except OmegaConfBaseException as error:
        raise UserError(
            f"The {kind} '{name}' has a field that Hydra cannot hold: {str(error).splitlines()[0]}\n"
            "Use numbers, strings, booleans, Enums, lists and dicts, in a dataclass that is not frozen."
        ) from error
    return config


def create(kind: str, name: str, options: Mapping[str, Any] | None = None) -> Any:
    """An instance of `kind=name` with type-checked `options`."""
    return instantiate(load(kind, name), options or {}, f"{kind} '{name}'")


def instantiate(dataclass: type, values: Mapping[str, Any], label: str) -> Any:
    """An instance of `dataclass`. A wrong key, type or value is a UserError about `label`."""
    names = [field.name for field in fields(dataclass)]
    for key in values:
        if key not in names:
            raise unknown(f"option of {label}", key, names)
    with _explained(label):
        return OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(dataclass), literal(dict(values))))


def unknown_key(error: OmegaConfBaseException) -> UserError:
    section = str(error.full_key).removesuffix(str(error.key))
    return unknown("key", str(error.full_key), (f"{section}{key}" for key in error.parent_node))


@contextmanager
def _explained(label: str) -> Iterator[None]:
    try:
        yield
    except MissingMandatoryValue as error:
        raise UserError(f"The {label} needs a value for '{error.full_key}'.") from error
    except ConfigKeyError as error:
        raise unknown_key(error) from error
    except OmegaConfBaseException as error:
        raise UserError(f"Bad value for '{error.full_key}' in {label}: {str(error).splitlines()[0]}") from error
    except ValueError as error:
        raise UserError(f"Bad value in {label}: {error}") from error
