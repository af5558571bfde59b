"""The one exception that means "the user can mend this"."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """A mistake in a command, config, file or plugin. The command line shows it without a traceback."""


def unknown(what: str, name: str, choices: Iterable[str]) -> UserError:
    """The error for a mistyped name: what was typed, the nearest match and every valid choice."""
    valid = sorted(choices)
    nearest = get_close_matches(name, valid, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return UserError(f"Unknown {what} '{name}'.{hint}\nValid choices: {', '.join(valid) or 'none'}")


class Interrupted(KeyboardInterrupt):
    """Work stopped on request. The message says how to go on."""
