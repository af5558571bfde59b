"""Text as people see it."""

from rich.console import Console
from rich.text import Text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def inert(text: str, console: Console) -> Text:
    """A user's or a model's text with its lines, and with nothing that the terminal would obey or could not show."""
    shown = "".join(character if character.isprintable() or character == "\n" else " " for character in text)
    return Text(shown.encode(console.encoding, "replace").decode(console.encoding))
