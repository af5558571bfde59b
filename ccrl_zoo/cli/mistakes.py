"""Rewrites Hydra's and OmegaConf's errors as a few lines that name the mistake and the valid choices."""

import re
from collections.abc import Iterator

from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, OmegaConfBaseException

from ccrl_zoo.cli.source import SAVED, options_of
from ccrl_zoo.errors import UserError, unknown
from ccrl_zoo.registry import unknown_key


def explain(error: HydraException | OmegaConfBaseException) -> UserError:
    causes = list(_chain(error))
    if ours := next((cause for cause in causes if isinstance(cause, UserError)), None):
        return ours
    message = str(error).strip()
    if isinstance(error, MissingConfigException) and error.missing_cfg_file:
        group, _, name = error.missing_cfg_file.partition("/")
        return unknown(group, name, error.options or options_of(group))
    if isinstance(error, OverrideParseException) or "Error parsing override" in message:
        return UserError(
            f"{message.splitlines()[0]}\nArguments are key=value, and lists are key=[a,b]. "
            """Text with spaces or signs needs quotes: "key=['Newton\\'s law','ATP (energy)']"."""
        )
    if f"In '{SAVED}/" in message:
        return UserError("The run was started with other plugins. A run that goes on may change only train.steps.")
    if "Ambiguous value for argument" in message:
        argument = message.splitlines()[0].partition("argument ")[2]
        return UserError(f"{argument} has several values.\nFor a sweep add -m; for a list write key=[a,b].")
    inner = next((cause for cause in causes if isinstance(cause, OmegaConfBaseException)), None)
    if isinstance(inner, ConfigAttributeError | ConfigKeyError) and inner.parent_node is not None:
        return unknown_key(inner)
    if inner is not None:
        return UserError(f"Bad value for {inner.full_key or _override(message)}: {str(inner).splitlines()[0]}")
    return UserError("\n".join(message.splitlines()[:4]))


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _override(message: str) -> str:
    return re.sub(r"^Error merging override ", "", message.splitlines()[0])
