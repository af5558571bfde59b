"""Keeps users' text as text in Markdown and LaTeX."""

import re

_MARKDOWN = re.compile(r"[\\`*\[\]|$~#]|(?<!\w)_+|_+(?!\w)")  # an underscore inside a word means nothing
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # or they would be options of the \\ before them
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "†": r"$\dagger$",
        "·": r"$\cdot$",
        "\N{EN DASH}": "--",
    }
)


def markdown(text: str) -> str:
    escaped = _MARKDOWN.sub(lambda found: "".join(f"\\{mark}" for mark in found[0]), one_line(text))
    return escaped.translate(_ENTITIES)


def latex(text: str) -> str:
    return one_line(text).translate(_LATEX)


def one_line(text: str) -> str:
    """Without line breaks, and without the control characters that a terminal or TeX would act on."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())
