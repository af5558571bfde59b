"""Reads the user's own prompts."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ccrl_zoo.answers import Prompt
from ccrl_zoo.errors import UserError
from ccrl_zoo.records.lines import Lines, open_lines
from ccrl_zoo.records.reading import Format, format_of, read_rows
from ccrl_zoo.records.record import Record

MAX_PROMPTS = 2_000_000
MAX_FILE_CHARACTERS = 1_000_000_000
_COLUMNS = ("messages", "prompt", "text")  # In a file of answers, `prompt` is the prompt and `text` is not.
_MESSAGES_MEND = 'Messages look like [{"role": "user", "content": "..."}].'


def read_prompts(path: Path) -> list[Prompt]:
    """A text file's lines, exactly as written; or rows with `prompt`, `messages` or `text`, and perhaps `concept`."""
    kind = format_of(path)
    prompts: list[Prompt] = []
    with open_lines(path) as lines:
        for prompt in _read(lines, kind):
            if len(prompts) == MAX_PROMPTS or lines.characters > MAX_FILE_CHARACTERS:
                raise lines.error(
                    f"a file may have at most {MAX_PROMPTS:,} prompts and {MAX_FILE_CHARACTERS:,} characters. "
                    "Train on a sample of it."
                )
            prompts.append(prompt)
    if not prompts:
        raise UserError(f"There are no prompts in {path}.")
    return prompts


def _read(lines: Lines, kind: Format) -> Iterator[Prompt]:
    if kind is Format.txt:
        return (Prompt(line.removesuffix("\n")) for line in lines if not line.isspace())
    return map(_prompt, read_rows(lines, kind, _COLUMNS))


def _prompt(record: Record) -> Prompt:
    concept = record.string("concept")
    concept = concept and concept.strip()
    for column in _COLUMNS:
        value = record.get(column)
        if isinstance(value, list) or (column == "messages" and value):
            messages = _messages(record, value)
            return Prompt(messages[-1][1], concept, messages if len(messages) > 1 else ())
        if text := record.string(column):
            return Prompt(text, concept)
    raise record.error("the row needs a 'prompt', 'messages' or 'text' that is not empty.")


def _messages(record: Record, value: Any) -> tuple[tuple[str, str], ...]:
    try:
        chat = json.loads(value) if isinstance(value, str) else value  # A table's cell holds them as JSON.
        messages = tuple((message["role"], message["content"]) for message in chat)
    except (ValueError, RecursionError, TypeError, KeyError) as error:
        raise record.error(f"these are not chat messages.\n{_MESSAGES_MEND}") from error
    if not all(isinstance(role, str) and isinstance(content, str) for role, content in messages):
        raise record.error(f"a message's role and content must be text.\n{_MESSAGES_MEND}")
    if not messages or messages[-1][0] != "user" or not messages[-1][1].strip():
        raise record.error("a chat must end with a message from the 'user', for the model to answer.")
    return messages
