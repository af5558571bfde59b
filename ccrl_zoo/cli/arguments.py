"""Lets users type text as it is. Hydra's grammar would refuse `Newton's law`, or split `inflation, simply`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from ccrl_zoo.cli.source import SAVED
from ccrl_zoo.registry import literal

OVERRIDE = re.compile(r"(\+{0,2}[\w./@-]+)=(.*)", re.DOTALL)
TEXT_KEYS = re.compile(
    r"input|output|run_dir|resume|hydra\.sweep\.dir|.*\.(name|model|text|file|\w*concept|prompt|path|calibration|column)"
)
"""Keys whose value is one text or path, whatever characters it has."""
VERBATIM_KEYS = re.compile(r"resume|.*\.(text|prompt)")
"""Of those, the keys in which `${...}` is not an interpolation."""
CONCEPT_KEYS = ("prompts.concepts", "prompts.held_out")


def is_sweep(arguments: Sequence[str]) -> bool:
    return bool({"-m", "--multirun", "hydra.mode=MULTIRUN"} & set(arguments))


def for_hydra(arguments: Sequence[str]) -> list[str]:
    sweep = is_sweep(arguments)
    prepared = []
    for argument in arguments:
        match = None if argument.startswith("-") else OVERRIDE.fullmatch(argument)
        if match is None:
            prepared.append(argument)
            continue
        key, value = match.groups()
        prepared.append(f"{key}={_value(key, value, sweep)}")
        if key == "train.steps" and _parsed(argument) is _SWEEP:
            prepared.append("hydra.job.config.override_dirname.exclude_keys=[]")
        if key == "resume" and value != "null":
            path = Path(_unquoted(value)).expanduser()
            prepared.append(f"{SAVED}=x{str(path).encode().hex()}")
    return prepared


def _value(key: str, value: str, sweep: bool) -> str:
    parsed = _parsed(f"{key}={value}")
    if key in CONCEPT_KEYS and not (sweep and parsed is _SWEEP):
        bracketed = value.startswith("[") and value.endswith("]")
        typed = [item.strip() for item in value[1:-1].split(",")] if bracketed else [_unquoted(value)]
        return f"[{','.join(_quoted(str(item)) for item in (parsed if isinstance(parsed, list) else typed))}]"
    if TEXT_KEYS.fullmatch(key):
        hydras_own = value == "null" or (sweep and parsed is _SWEEP and key != "hydra.sweep.dir")
        interpolates = "${" in value and parsed is not None and not VERBATIM_KEYS.fullmatch(key)
        return value if hydras_own or interpolates else _quoted(_unquoted(value))
    return _quoted(value) if parsed is None and value != "null" and not value.startswith(("[", "{")) else value


_SWEEP = object()


def _parsed(override: str) -> Any:
    """The value as Hydra would read it: `_SWEEP` for a sweep, and None if it would refuse it."""
    try:
        parsed = OverridesParser.create().parse_override(override)
    except HydraException:
        return None
    return _SWEEP if parsed.is_sweep_override() else parsed.value()


def _unquoted(value: str) -> str:
    """Takes off quotes that the user put on for Hydra."""
    parsed = _parsed(f"key={value}") if value[:1] in ("'", '"') else None
    return parsed if isinstance(parsed, str) else value


def _quoted(text: str) -> str:
    return QuotedString(literal(text), Quote.single).with_quotes()
